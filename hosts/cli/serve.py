"""The `serve` and `mcp` commands."""

import sys
from contextlib import AsyncExitStack, redirect_stdout
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.hosts.cli.commands import command
from phasegate.hosts.cli.invocation import Invocation

if TYPE_CHECKING:
    from phasegate.engine.engine import Engine

Customer = Annotated[str, Option(metavar="ID", help="Whose runs these are.")]


@command()
async def serve(
    cli: Invocation,
    port: Annotated[int, Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")] = 8000,
    caller: Customer = "cust-1",
    approver: Annotated[str, Option("--as", metavar="ID", help="Who decides approvals.")] = "staff-1",
) -> None:
    """Try the workflows in a browser. It has pages for a customer and a supervisor."""
    if find_spec("fastapi") is None:
        raise InvalidInput("`serve` needs FastAPI. Run `pip install '.[http]'` in your checkout of phasegate.")
    from phasegate.hosts import local_server
    from phasegate.hosts.http.demo import demo_app
    from phasegate.hosts.worker import Worker

    async with AsyncExitStack() as stack:
        listener = stack.enter_context(local_server.listen(port))
        engine = await _open(cli, stack)
        async with Worker(engine):
            staff = Caller(approver, tenant=cli.tenant)
            tokens, url = local_server.Tokens(), local_server.address(listener)
            # Browsers do not send a URL's fragment, so the token cannot reach a log or a Referer header.
            customer = f"{url}/chat#token={tokens.issue(Caller(caller, tenant=cli.tenant))}"
            supervisor = f"{url}/inbox#token={tokens.issue(staff)}"
            server = local_server.Server(demo_app(engine, tokens, staff))
            with server.stopping_on_signals():
                cli.out.line(("Customer    ", "bold"), customer)
                cli.out.line(("Supervisor  ", "bold"), supervisor)
                cli.out.line("\nThe links work on this machine alone, until you stop this with Ctrl-C.")
                cli.out.line("In production, mount phasegate.http.router behind your own authentication.")
                _announce(cli, {"url": url, "customer": customer, "supervisor": supervisor})
                await server.serve([listener])


@command()
async def mcp(
    cli: Invocation,
    workflow: Annotated[str, Argument(metavar="WORKFLOW", help="The workflow to offer as a tool.")] = "gifts",
    port: Annotated[int | None, Option(min=0, max=65_535, metavar="N", help="Use streamable HTTP, not stdio.")] = None,
    caller: Customer = "cust-1",
    image_origin: Annotated[list[str] | None, Option(metavar="URL", help="The widget may show its pictures.")] = None,
) -> None:
    """Serve a workflow to an MCP client."""
    if cli.json and port is None:
        raise InvalidInput("On stdio, standard output carries the protocol. Leave out `--json`, or give `--port`.")
    from phasegate.hosts import local_server
    from phasegate.hosts.mcp.server import server
    from phasegate.hosts.mcp.token_verifier import Verifier
    from phasegate.hosts.shipped import mcp_options

    customer = Caller(caller, tenant=cli.tenant)
    options: dict[str, Any] = mcp_options(workflow) | {"image_origins": image_origin or ()}
    async with AsyncExitStack() as stack:
        engine = await _open(cli, stack, [workflow])
        if port is None:
            return await server(engine, workflow, caller=customer, **options).run_stdio_async()
        listener = stack.enter_context(local_server.listen(port))
        tokens, url = local_server.Tokens(), local_server.address(listener)
        offered = server(engine, workflow, **options, **Verifier(tokens).options(url))
        http, token = local_server.Server(offered.streamable_http_app()), tokens.issue(customer)
        with http.stopping_on_signals():
            cli.out.line(f"{url}/mcp\nAuthorization: Bearer {token}")
            cli.out.line("\nIn production, give phasegate.mcp.server your own token verifier.")
            _announce(cli, {"url": f"{url}/mcp", "token": token})
            return await http.serve([listener])


async def _open(cli: Invocation, stack: AsyncExitStack, only: list[str] | None = None) -> "Engine":
    from phasegate.hosts.app import open_engine
    from phasegate.hosts.cli.progress import Indexing

    with redirect_stdout(sys.stderr), Indexing(cli.err) as progress:  # The user's module may print when it is imported.
        return await stack.enter_async_context(open_engine(cli.settings, only, progress=progress))


def _announce(cli: Invocation, result: object) -> None:
    """Print the JSON result now, since a script needs it while the server runs, and do not repeat it at the end."""
    cli.result = result
    cli.print_result()
    cli.json = False
