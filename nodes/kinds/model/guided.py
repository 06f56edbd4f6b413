"""Guided mode, for small models: one request picks a tool or a reply, and the next fills in that tool's arguments.

A server may enforce a schema without showing it to the model, so each request lists its choices in words too.
"""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from phasegate.core.context import MAX_CHOICE_CHARS
from phasegate.core.text import listed
from phasegate.gating.calls import Call, read_call
from phasegate.gating.grounding import QUOTED
from phasegate.gating.offers import Offer
from phasegate.gating.quoting import find_quotation, normal
from phasegate.gating.schemas import Schema
from phasegate.gating.tool_values import as_text
from phasegate.nodes.chat.messages import Answer
from phasegate.nodes.chat.schema_mode import find_object

UNCLEAR, NONE = "unclear", "none"
MOST_CHOICES = 10

_LENGTHS = ("minLength", "maxLength")
_NUMBER = re.compile(r"(?<![\d#])(?<![a-z]-)\d")  # but not that of an id, such as A-101
_NUMBER_WITH_UNIT = re.compile(r"[$€£¥]? ?(\d[\d.,]*) ?([^\d\s]*)")

Ask = Callable[[str, Schema | None, str | None], Awaitable[Answer]]
"""Sends the conversation with an instruction, the form of the answer, and the request's purpose."""


@dataclass
class Guide:
    ask: Ask
    offers: Mapping[str, Offer]
    talks: bool
    heard: str
    """The caller's messages."""
    just_made: Sequence[Call]
    """The calls whose results are the latest thing that the model sees."""

    async def next_move(self) -> Answer:
        names = [*self.offers, *[self._reply] * self.talks]
        if len(names) < 2:
            return await self._go_on(names[0]) if names else Answer(fault="No tool can be used now.")
        answer = await self.ask(self._menu(), _object({"kind": {"type": "string", "enum": names}}), "pick")
        if answer.calls or answer.fault:
            return answer
        found = find_object(answer.text) or {"kind": answer.text.strip("\"'`. ")}
        if (picked := next((each for each in found.values() if each in names), None)) is None:
            return Answer(fault=f"Your answer could not be read. Choose one of: {listed(names)}.")
        return await self._go_on(picked)

    @cached_property
    def _heard(self) -> str:
        """In the form in which quotations are compared."""
        return normal(self.heard)

    @property
    def _reply(self) -> str:
        """The name of the choice to reply, which no tool has."""
        return next(
            name for name in ("reply" + "_" * n for n in range(len(self.offers) + 1)) if name not in self.offers
        )

    def _menu(self) -> str:
        lines = [f"- {name}: {' '.join(each.tool.description.split())}" for name, each in self.offers.items()]
        way_out = "The user thanks, chats, or wants none of these; or a result already answers them."
        lines += [f"- {self._reply}: {way_out}"] * self.talks
        # Asked what to do next, a small model takes every question for a request. It is better at naming a kind.
        return "\n".join(['Classify the user\'s last message. Answer in JSON: {"kind": ...}, one of these.', *lines])

    async def _go_on(self, picked: str) -> Answer:
        if picked in self.offers:
            move = await self._fill(self.offers[picked])
            # The message is still of the same kind once its result is in, so a repeat means that it is time to answer.
            if not (self.talks and move.calls and all(each in self.just_made for each in move.calls)):
                return move
        return await self.ask("", None, None)

    async def _fill(self, offer: Offer) -> Answer:
        name, rules = offer.tool.name, offer.parameters.get("properties", {})
        if not rules:
            return Answer(calls=[read_call(name, "")])
        required = [*offer.parameters.get("required", ())]
        form = {each: self._with_way_out(rule, each in required) for each, rule in rules.items()}
        kept = {key: part for key, part in offer.parameters.items() if key in ("$defs", "definitions")}
        answer = await self.ask(self._questions(offer, required), _object(form) | kept, "fill")
        if answer.calls or answer.fault:
            return answer
        if (given := find_object(answer.text)) is None:
            return Answer(fault=f"Your answer could not be read. Give the arguments of {name} as one JSON object.")
        given = {each: self._as_written(offer, each, value) for each, value in given.items()}
        unsaid = [each for each, value in given.items() if each in rules and _is_way_out(value, rules[each])]
        unsaid += [
            each for each, value in given.items() if each not in required and self._is_made_up(offer, each, value)
        ]
        if self.talks and (missing := [each for each in unsaid if each in required]):
            return await self._question(offer, missing)
        arguments = {each: value for each, value in given.items() if each not in unsaid or each in required}
        return Answer(calls=[read_call(name, json.dumps(arguments))])

    def _as_written(self, offer: Offer, name: str, value: object) -> object:
        """A small model translates a unit, as in "15 dollars" for "15 bucks". The number alone is still a quotation."""
        found = _NUMBER_WITH_UNIT.fullmatch(normal(str(value))) if self._misquotes(offer, name, value) else None
        if found is None or (found[2] and found[2] in self._heard):  # such as "12 Ringweg" for "Ringweg 12"
            return value
        return value if find_quotation(found[1], self._heard) is None else found[1]

    def _is_made_up(self, offer: Offer, name: str, value: object) -> bool:
        """Whether this should be a quotation, and the caller has said nothing of the kind.

        A small model fills in every field that it is shown, and does the same again when the gate refuses the call. But
        if the caller wrote a number, a wrong one is left to the gate: leaving it out could turn "$15" into "all of it".
        """
        is_number = any(map(str.isdigit, normal(str(value)))) and _NUMBER.search(self._heard)
        return self._misquotes(offer, name, value) and not is_number

    def _misquotes(self, offer: Offer, name: str, value: object) -> bool:
        rule = (offer.tool.parameters or {}).get("properties", {}).get(name)
        if not (isinstance(rule, dict) and rule.get(QUOTED) and isinstance(value, str)):
            return False
        return find_quotation(normal(value), self._heard) is None

    def _with_way_out(self, rule: Any, is_required: bool) -> Any:
        """With no way to say that it does not know, a model makes a value up."""
        if not isinstance(rule, dict):
            return rule
        # The gate checks lengths. llama.cpp would spell one out in its grammar, and fails if it is long.
        rule = {key: part for key, part in rule.items() if key not in _LENGTHS}
        if is_required and not self.talks:
            return rule
        word = UNCLEAR if is_required else NONE
        options = [rule, {"type": "string", "enum": [word]}]
        if rule.get("type") == "string" and "enum" in rule:
            options = [rule | {"enum": [*dict.fromkeys([*rule["enum"], word])]}]
        elif rule.get("type") == "string" and not rule.keys() & {"pattern", "format", "const"}:
            options = [rule]
        options = [{"type": "null"}] * (not is_required) + options
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _questions(self, offer: Offer, required: list[str]) -> str:
        lines = [f"{offer.tool.name}: {' '.join(offer.tool.description.split())}", "Answer in JSON, with:"]
        for name, rule in offer.parameters["properties"].items():
            rule = rule if isinstance(rule, dict) else {}
            shown = {key: part for key, part in rule.items() if key not in ("description", *_LENGTHS)}
            if name in offer.options and any(label for _, label in offer.options[name]):
                shown.pop("enum", None)  # the description has the values, with their labels
            kind = _in_words(shown)
            way_out = NONE if name not in required else UNCLEAR if self.talks else None
            when = "does not say which" if name in offer.options and name in required else "names none"
            words = [rule.get("description"), way_out and f'Or "{way_out}", if the user {when}.']
            lines.append(f"- {name}{'' if kind == 'string' else f' ({kind})'}: {' '.join(filter(None, words))}")
        if self.talks and offer.options.keys() & required:  # a list tempts a model to pick from it
            lines.append(f'Never guess: if the message does not say, answer "{UNCLEAR}".')
        return "\n".join(lines)

    async def _question(self, offer: Offer, missing: list[str]) -> Answer:
        wanted = listed(name.replace("_", " ") for name in missing)
        answer = await self.ask(
            f"Nothing has been done yet. Ask the user one short question, to learn: {wanted}.", None, None
        )
        options = offer.options.get(missing[0], [])[: MOST_CHOICES + 1]
        labels = [label or as_text(value) for value, label in options]
        # Two records may have one label, and a choice must tell them apart.
        choices = [
            f"{label} ({value})" if labels.count(label) > 1 else label
            for label, (value, _) in zip(labels, options, strict=True)
        ]
        is_short = len(choices) <= MOST_CHOICES and all(0 < len(each) <= MAX_CHOICE_CHARS for each in choices)
        return replace(answer, choices=choices if is_short else [])


def _in_words(rule: dict[str, Any]) -> str:
    """A small model that is shown a schema tends to copy it, so the simple ones are put in words."""
    match rule:
        case {"type": str(kind), **rest} if not rest:
            return kind
        case {"type": "array", "items": {"type": str(kind), **inner}, **rest} if not (inner or rest):
            return f"list of {kind}s"
    return json.dumps(rule, ensure_ascii=False)


def _is_way_out(value: object, rule: Any) -> bool:
    if isinstance(value, list) and len(value) == 1 and isinstance(rule, dict):
        return _is_way_out(value[0], rule.get("items"))
    allowed = rule.get("enum", ()) if isinstance(rule, dict) else ()
    return isinstance(value, str) and value.strip().lower() in (UNCLEAR, NONE, "null") and value not in allowed


def _object(properties: dict[str, Any]) -> Schema:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
