"""Explains how to install an optional part of phasegate that is missing."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import find_spec

from phasegate.core.errors import InvalidInput

_MODULES = {
    "http": ("fastapi", "uvicorn"),
    "agui": ("fastapi", "ag_ui"),
    "notices": ("apprise", "standardwebhooks"),
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require_extra(extra: str, needed_by: str) -> None:
    if not has_extra(extra):
        raise InvalidInput(f"{needed_by} needs the extra `{extra}`. Run: pip install '{requirement(extra)}'")


def requirement(extras: str) -> str:
    """What to give pip to install phasegate, with these extras, from where this copy came. It is on no index."""
    try:
        origin = json.loads(distribution("phasegate").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    url = re.sub(r"^(https?://)[^/]*@", r"\1", origin.get("url", "git+URL"))  # It may have held a token.
    if vcs := origin.get("vcs_info"):
        # The pip that comes with Python 3.11 rejects a git URL with no host.
        url = f"{vcs['vcs']}+{url.replace('file:///', 'file://localhost/')}@{vcs['commit_id']}"
    return f"phasegate[{extras}] @ {url}"
