"""Finding, reading and checking a file of cases."""

from collections import Counter
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from phasegate.core.errors import InvalidInput
from phasegate.core.text import did_you_mean, encodable, listed
from phasegate.hosts.cases.format import (
    Address,
    Case,
    Expect,
    ExpectedCall,
    ExpectedOperation,
    Fault,
    Gifts,
    Part,
    Refund,
    Suite,
    Turn,
)
from phasegate.hosts.settings_file import read_yaml
from phasegate.hosts.shipped import SHIPPED

_KEYS: dict[str, type[Part]] = {
    "cases": Case,
    "turns": Turn,
    "expect": Expect,
    "faults": Fault,
    "calls": ExpectedCall,
    "operations": ExpectedOperation,
    "refunds": Refund,
    "addresses": Address,
    "gifts": Gifts,
}


def locate(name: str) -> Path:
    """Find a file of cases. A shipped workflow's name, or the source path of its cases, gives the bundled file."""
    path = Path(name)
    for workflow, shipped in SHIPPED.items():
        if path in (Path(workflow), Path("graphs", workflow, "cases.yaml")) and not path.is_file():
            return shipped.cases_file()
    return path


def read_suite(path: Path) -> Suite:
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise InvalidInput(f"{path} must hold `workflow: NAME` and a list of `cases`.")
    try:
        suite = Suite.model_validate(data)
    except ValidationError as error:
        # A misspelt key is reported as both unknown and missing. The first of those is more helpful.
        fault = min(error.errors(include_url=False), key=lambda each: each["type"] != "extra_forbidden")
        raise InvalidInput(encodable(f"{path}{_explain(fault, data)}")) from None
    for name, count in Counter(case.id.lower() for case in suite.cases).items():
        if count > 1:
            raise InvalidInput(f"{path}: {count} cases have the id {name!r}. Give each its own.")
    for case in suite.cases:
        for workflow, shipped in SHIPPED.items():
            if workflow != suite.workflow and (misplaced := case.keys & shipped.case_keys):
                raise InvalidInput(f"{path}, case {case.id!r}: `{min(misplaced)}` is for {workflow}. Remove it.")
    return suite


def select(suite: Suite, patterns: Collection[str]) -> Suite:
    """The cases whose ids match any of the patterns, in which `*` stands for anything. With none, all of them."""
    ids = [case.id for case in suite.cases]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in ids):
            hint = did_you_mean(pattern, ids) or f" The first of them: {listed(ids[:20])}."
            raise InvalidInput(f"No case matches {pattern[:80]!r}.{hint}")
    chosen = [case for case in suite.cases if not patterns or any(fnmatchcase(case.id, each) for each in patterns)]
    return suite.model_copy(update={"cases": chosen})


def _explain(fault: Mapping[str, Any], data: dict[str, Any]) -> str:
    place, where = [*fault["loc"]], ""
    section = next((part for part in reversed(place[:-1]) if part in _KEYS), None)
    if place[:1] == ["cases"] and place[1:] and isinstance(cases := data["cases"], list):
        name = case.get("id") if isinstance(case := cases[place[1]], dict) else None
        where, place = f", case {name[:80]!r}" if isinstance(name, str) else f", case {place[1] + 1}", place[2:]
    key = ".".join(str(part + 1) if isinstance(part, int) else part[:80] for part in place)
    keys = _KEYS.get(section or "", Suite).model_fields
    return f"{where}: {f'`{key}`' if key else 'it'} {_rule(fault, keys)}"


def _rule(fault: Mapping[str, Any], keys: Collection[str]) -> str:
    match fault["type"]:
        case "extra_forbidden" | "invalid_key":
            hint = did_you_mean(str(fault["loc"][-1]), keys) or f" The keys here are {listed(keys)}."
            return f"is not a key.{hint}"
        case "missing":
            return "is missing. Add it."
        case "model_type" | "dict_type":
            return "should be a section. Indent `key: value` lines under it."
        case "list_type":
            return "should be a list. Put `- ` before each item."
        case "too_long":
            return f"has over {fault['ctx']['max_length']:,} items. Remove some."
        case "string_type":
            return "should be text. Put it in quotes."
        case "string_pattern_mismatch" if fault["loc"][-1] == "id":
            return "should be up to 80 letters, digits, `-`, `_` and `.`. Rename the case."
        case "string_pattern_mismatch":
            return "should be one line of text. Remove its control characters."
        case "value_error":
            return f"is not valid: {fault['msg'].removeprefix('Value error, ')}."
    return f"is not valid ({fault['msg']}). Correct it."
