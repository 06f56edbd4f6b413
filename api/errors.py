"""The errors that phasegate raises."""

from phasegate.core.errors import Busy as Busy
from phasegate.core.errors import Conflict as Conflict
from phasegate.core.errors import DatabaseError as DatabaseError
from phasegate.core.errors import Incompatible as Incompatible
from phasegate.core.errors import InvalidInput as InvalidInput
from phasegate.core.errors import NotAllowed as NotAllowed
from phasegate.core.errors import NotFound as NotFound
from phasegate.core.errors import PhasegateError as PhasegateError
from phasegate.core.errors import Refused as Refused
from phasegate.core.errors import SetupError as SetupError
from phasegate.core.errors import WorkflowError as WorkflowError

__all__ = [name for name in dir() if not name.startswith("_")]
