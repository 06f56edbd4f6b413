"""A workflow engine for LLM agents: fixed phases, gated tools, and writes that happen once.

The public names are those in `__init__.pyi`, and those of the modules errors, testing, http, mcp, worker,
notices and graphs.
"""

import lazy_loader

# Each name is imported when it is first used, which keeps `import phasegate` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
