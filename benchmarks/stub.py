"""A model on loopback that costs almost no CPU: it calls the next tool that it is shown, or with none left, chats."""

import asyncio
import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

ARGUMENTS = json.dumps({"order_id": "A-1001", "amount_cents": 4200, "note": "The teapot arrived cracked."})
ORDER = ["find_order", "read_policy", "propose_refund", "draft_reply"]


def answer(request: dict[str, Any]) -> dict[str, Any]:
    shown = {tool["function"]["name"] for tool in request.get("tools", ())}
    name = ORDER[sum(message["role"] == "tool" for message in request["messages"]) % len(ORDER)]
    message: dict[str, Any] = {"role": "assistant", "content": None if name in shown else "Please go on."}
    if name in shown:
        function = {"name": name, "arguments": ARGUMENTS}
        message["tool_calls"] = [{"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}]
    return {
        "id": f"chatcmpl-{secrets.token_hex(14)}",
        "object": "chat.completion",
        "created": 1,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if name in shown else "stop"}],
        "usage": {"prompt_tokens": 300, "completion_tokens": 30, "total_tokens": 330},
    }


async def serve(delay: float) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                length = int(head.partition(b"content-length:")[2].partition(b"\r\n")[0])
                body = json.dumps(answer(json.loads(await reader.readexactly(length)))).encode()
                await asyncio.sleep(delay)
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
                    % (len(body), body)
                )
        writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=2_048)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)  # its clients may still be connected


@contextmanager
def running(delay: float = 0) -> Iterator[str]:
    """The base URL of a stub in a process of its own."""
    command = [sys.executable, "-m", "benchmarks.stub", str(delay)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        yield process.stdout.readline().strip()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
