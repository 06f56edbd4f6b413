"""Reports tool calls to LangChain's callbacks, which is how LangSmith and Langfuse learn of them."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from phasegate.core.errors import ToolError
from phasegate.gating.calls import Result
from phasegate.gating.gate import Admitted
from phasegate.gating.tool_values import as_text

Finished = tuple[Result, str | None]
"""A call's result, and the cause of its failure if the model is not told that."""


async def reported(admitted: Admitted, run: Callable[[], Coroutine[Any, Any, Finished]]) -> Finished:
    """Run a call as a tool run of the current trace. Whatever the tool itself invokes is traced beneath it."""
    from langchain_core.runnables.config import (
        ensure_config,
        get_async_callback_manager_for_config,
        patch_config,
        set_config_context,
    )

    tool, arguments, config = admitted.tool, admitted.call.arguments, ensure_config()
    if tool.reports_to_callbacks:
        return await run()
    manager = get_async_callback_manager_for_config(config)
    # What the tool invokes still inherits the handlers. `ignore_agent` is LangChain's switch for tool events.
    if all(handler.ignore_agent for handler in manager.handlers):
        return await run()
    about = {"name": tool.name, "description": tool.description}
    traced = await manager.on_tool_start(about, as_text(arguments), name=tool.name, inputs=dict(arguments))
    try:
        with set_config_context(patch_config(config, callbacks=traced.get_child())) as context:
            result, cause = await asyncio.create_task(run(), context=context)
    except BaseException as error:
        await traced.on_tool_error(error)
        raise
    if result.outcome == "ok":
        await traced.on_tool_end(result.text, name=tool.name)
    else:  # The tool's own exception is not passed on, because its text may hold a secret.
        await traced.on_tool_error(ToolError(cause or result.text))
    return result, cause
