"""Imports the user's own code, which is named as `module:name`."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from phasegate.core.errors import InvalidInput, PhasegateError
from phasegate.core.text import did_you_mean, explain


def import_object(target: str) -> object:
    """Import `module:name`. The working folder is searched first, as it is by `python -m`."""
    module, _, attributes = target.partition(":")
    if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", target) or module.endswith(".py"):
        raise InvalidInput(f"{target[:200]!r} must be written as module:name, such as myservice.flows:engine.")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    with explained(f"Importing {module}"):
        try:
            found: object = import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            raise InvalidInput(
                f"There is no module {module!r} in {folder} or among the installed packages. Check the name, and "
                "which folder you are in."
            ) from None
        for name in attributes.split("."):
            if not hasattr(found, name):
                raise InvalidInput(f"{module} has no {name!r}.{did_you_mean(name, dir(found)) or ' Check the name.'}")
            found = getattr(found, name)
    return found


@contextmanager
def explained(doing: str) -> Iterator[None]:
    """Turn an exception in the user's code into a one-line error that gives the file and line."""
    try:
        yield
    except PhasegateError:
        raise
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
        own = [frame for frame in frames if Path(frame.filename).parent.is_relative_to(Path.cwd())]
        own = [frame for frame in own if "site-packages" not in frame.filename] or frames
        where = "" if isinstance(error, SyntaxError) else f" at {own[-1].filename}, line {own[-1].lineno}"
        raise InvalidInput(f"{doing} failed{where}: {explain(error)}") from None
