"""The `serve` and `mcp` commands."""

from contextlib import AsyncExitStack
from typing import Annotated, Any

from typer import Argument, Option

from phasegate.core.caller import Caller
from phasegate.core.errors import InvalidInput
from phasegate.hosts.cli.commands import command, wait
from phasegate.hosts.cli.invocation import Invocation

Customer = Annotated[str, Option(metavar="ID", help="Whose runs these are.")]


@command()
def serve(
    cli: Invocation,
    port: Annotated[int, Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")] = 8000,
    caller: Customer = "cust-1",
    approver: Annotated[str, Option("--as", metavar="ID", help="The supervisor and operator.")] = "staff-1",
    reload: Annotated[bool, Option(help="Whether to load the app again when its files change.")] = True,
    renew_tokens: Annotated[bool, Option("--renew-tokens", help="Make new links, and end the old ones.")] = False,
) -> None:
    """Try the workflows in a browser. It has pages for a customer, a supervisor and an operator."""
    from phasegate.core.extras import require_extra

    require_extra("http", "`serve`")
    from phasegate.hosts import local_server
    from phasegate.hosts.cli.demo_server import Demo
    from phasegate.hosts.cli.reloading import Reloader
    from phasegate.hosts.cli.saved_links import SavedLinks
    from phasegate.hosts.settings import DEFAULT_FILE

    def announce() -> None:
        url = local_server.address(listener)
        # Browsers do not send a URL's fragment, so the token cannot reach a log or a Referer header.
        links = {
            "customer": f"{url}/chat#token={demo.customer_token}",
            "supervisor": f"{url}/inbox#token={demo.approver_token}",
            "operator": f"{url}/console#token={demo.operator_token}",
        }
        saved.save()
        for name, link in links.items():
            cli.out.line((f"{name.title():<12}", "bold"), link)
        cli.out.line("\nThe links work on this machine alone, and after a restart too. `--renew-tokens` replaces them.")
        cli.out.line("In production, mount phasegate.http.router behind your own authentication.")
        _announce(cli, {"url": url, **links})

    async def serve_here() -> None:
        async with demo.server(cli) as server:
            with server.stopping_on_signals():
                announce()
                await server.serve([listener])

    who, saved = (
        Caller(caller, tenant=cli.tenant),
        SavedLinks((cli.config or DEFAULT_FILE).parent, cli.err, renew=renew_tokens),
    )
    staff_tokens = [saved.token(page, approver, cli.tenant) for page in ("inbox", "console")]
    with saved.listen(port) as listener:
        demo = Demo(listener, cli.config, who, saved.token("chat", caller, cli.tenant), approver, *staff_tokens)
        if reload and cli.settings.app:
            Reloader(demo.run_as_child, cli.config or DEFAULT_FILE, cli.err).run(announce)
        else:
            wait(serve_here())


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
    from phasegate.hosts.cli.demo_server import open_quietly
    from phasegate.hosts.mcp.server import server
    from phasegate.hosts.mcp.token_verifier import Verifier
    from phasegate.hosts.shipped import mcp_options

    customer = Caller(caller, tenant=cli.tenant)
    options: dict[str, Any] = mcp_options(workflow) | {"image_origins": image_origin or ()}
    async with AsyncExitStack() as stack:
        engine = await open_quietly(cli, stack, [workflow])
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


def _announce(cli: Invocation, result: object) -> None:
    """Print the JSON result now, since a script needs it while the server runs, and do not repeat it at the end."""
    cli.result = result
    cli.print_result()
    cli.json = False
