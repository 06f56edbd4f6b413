import sysconfig
import traceback
from pathlib import Path

from phasegate.core.errors import PhasegateError

_NOT_THE_WORKFLOW = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), str(Path(__file__).parent))


def where(error: BaseException) -> str:
    """The last line of the workflow's own code that an error passed through. A whole traceback could hold secrets."""
    frames = [] if isinstance(error, PhasegateError) else traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_WORKFLOW)] or frames
    return f" (in {own[-1].name}, {Path(own[-1].filename).name} line {own[-1].lineno})" if own else ""
