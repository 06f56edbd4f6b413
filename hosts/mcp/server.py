"""An MCP server for one workflow."""

import re
from collections.abc import Sequence
from typing import Any

from mcp.server.apps import Apps, ResourceCsp
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

from phasegate.core.errors import InvalidInput
from phasegate.core.text import listed
from phasegate.core.version import VERSION
from phasegate.engine import setup
from phasegate.engine.engine import Engine
from phasegate.engine.workflow import Workflow, blueprint_of
from phasegate.hosts.mcp.results import result_type
from phasegate.hosts.mcp.tools import Identity, Tools
from phasegate.hosts.mcp.widget import widget_html

STATUS_TOOL = "get_run_status"
WIDGET = "ui://phasegate/widget.html"

_HOW_TO_GO_ON = (
    "If the status is `needs_input`, put the reply to the user, then call again with their answer and the `runId`."
)


def server(
    engine: Engine,
    workflow: Workflow[Any, Any] | str,
    *,
    caller: Identity,
    description: str,
    tool: str | None = None,
    output: type[BaseModel] | None = None,
    image_origins: Sequence[str] = (),
    **options: Any,
) -> MCPServer[Engine]:
    """Build an MCP server with a tool that starts and continues runs of one workflow.

    Args:
        engine: The Engine that has the workflow. The server keeps it open while it runs.
        workflow: The workflow, or its name.
        caller: On stdio, the Caller who owns the runs. Over HTTP, a function from the verified token to a Caller.
        description: Tells the client's model what the tool is for.
        tool: The tool's name. The default is `run_NAME_workflow`.
        output: A model of the workflow's output, whose fields are added to the tool's result.
        image_origins: The origins from which the widget may load pictures.
        options: Other arguments for MCPServer, such as `token_verifier` and `auth`.

    Raises:
        InvalidInput: If the workflow has a confirm phase, or if a field of `output` has no default or a reserved name.
        NotAllowed: If only a parent may start the workflow.
    """
    flow = setup.startable(engine.workflows, workflow)
    consents = {name: phase.describe().facts.consent for name, phase in blueprint_of(flow).phases.items()}
    if confirmations := [repr(name) for name, consent in consents.items() if consent and consent.is_from_caller]:
        raise InvalidInput(
            f"{flow.name} cannot be an MCP tool: it asks its caller to confirm, in {listed(confirmations)}, and the "
            "caller of a tool is a model. Serve it over HTTP, or guard the write with an approval."
        )
    tools, apps, writes = Tools(engine, flow, caller, result_type(output)), Apps(), bool(blueprint_of(flow).writes)
    apps.add_html_resource(
        WIDGET,
        widget_html(STATUS_TOOL),
        name="progress",
        csp=ResourceCsp(resource_domains=list(image_origins)),
        prefers_border=True,
    )
    apps.tool(
        resource_uri=WIDGET,
        name=tool or f"run_{re.sub('[^A-Za-z0-9_-]', '_', flow.name)[:50]}_workflow",
        description=f"{description} {_HOW_TO_GO_ON}",
        # Every call starts or moves a run, so it is never read-only. A workflow's own code may reach anything.
        annotations=ToolAnnotations(
            read_only_hint=False, destructive_hint=writes, idempotent_hint=False, open_world_hint=True
        ),
    )(tools.runner())
    apps.tool(
        resource_uri=WIDGET,
        visibility=["app"],
        name=STATUS_TOOL,
        description="How far a run has got. It is for the widget.",
        annotations=ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False),
    )(tools.status)
    defaults: dict[str, Any] = {"name": flow.name, "version": VERSION, "log_level": None}
    return MCPServer(extensions=[apps], lifespan=lambda _: engine, **defaults | options)
