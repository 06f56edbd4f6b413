"""A workflow as one node of the host's own LangGraph graph."""

import base64
import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig

from phasegate.checkpoints import runs
from phasegate.checkpoints.database import Database
from phasegate.core.caller import Caller
from phasegate.core.errors import Conflict, InvalidInput
from phasegate.core.files import File
from phasegate.core.jsontext import digest
from phasegate.core.run import FINISHED, Run
from phasegate.nodes.calling import Function, invoke


class Inputs(Protocol):
    """The methods of Engine that a node uses."""

    @property
    def start(self) -> Callable[..., Awaitable[Run]]: ...
    @property
    def send(self) -> Callable[..., Awaitable[Run]]: ...


def make_node(
    engine: Inputs,
    db: Database,
    workflow: str,
    caller: Caller | Function,
    read: Function | None,
    write: Function | None,
) -> Callable[..., Awaitable[Any]]:
    async def node(state: Any, config: RunnableConfig) -> Any:
        who = await invoke(caller, config) if callable(caller) else caller
        if not isinstance(who, Caller):
            raise InvalidInput(f"The node of {workflow} needs `caller` to be a Caller, or a function that returns one.")
        heard = _human_messages(state)
        if read is None and not heard:
            raise InvalidInput(
                f"The node of {workflow} found no human message in `messages`. Add one, or give `input`."
            )
        # The ids come from the thread and the message, so that a node which the graph runs again repeats nothing.
        thread = config.get("configurable", {}).get("thread_id") or (heard and heard[0].id) or secrets.token_hex(8)
        task = config.get("metadata", {}).get("langgraph_checkpoint_ns")
        request_id = digest((heard[-1].id if read is None else task) or secrets.token_hex(8))[:16]
        prefix = f"graph-{digest(workflow, who.id, str(thread))[:16]}-"
        given, files = (str(heard[-1].text), _files(heard[-1])) if read is None else (await invoke(read, state), [])
        common = {"caller": who, "files": files}
        latest = await runs.latest_with_prefix(db, who, prefix) if isinstance(given, str) else None
        run = None
        if latest is not None and latest.id != prefix + request_id:
            try:
                run = await engine.send(latest.id, given, request_id=request_id, **common)
            except Conflict:
                if latest.status not in FINISHED:
                    raise
        if run is None:
            first = {"text": given} if isinstance(given, str) else {"state": given}
            run = await engine.start(workflow, id=prefix + request_id, **first, **common)
        return _reply(run, request_id) if write is None else await invoke(write, run)

    node.__name__ = workflow
    return node


def _human_messages(state: Any) -> list[BaseMessage]:
    found = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", state)
    return [
        each for each in convert_to_messages(found if isinstance(found, list) else []) if isinstance(each, HumanMessage)
    ]


def _files(message: BaseMessage) -> list[File]:
    blocks: list[Any] = [each for each in message.content_blocks if each["type"] != "text"]
    try:
        return [File(base64.b64decode(each["base64"]), each["mime_type"]) for each in blocks]
    except (KeyError, ValueError):
        raise InvalidInput(
            "A message can carry text and files only. Give each file as base64, not as a link."
        ) from None


def _reply(run: Run, request_id: str) -> dict[str, list[BaseMessage]]:
    about = {"run_id": run.id, "status": run.status.value, "phase": run.phase}
    return {"messages": [AIMessage(run.reply, id=f"{run.id}-{request_id}", response_metadata=about)]}
