"""Ollama's own /api/chat."""

import json

from tests.support.providers.server import THOUGHT, Provider, Wire, pieces, require


class Ollama(Provider):
    name, signs = "qwen3:8b", False

    def model(self, **options):
        from langchain_ollama import ChatOllama

        return ChatOllama(model=self.name, base_url=self.url, reasoning=True, num_predict=-1, **options)

    def limit(self, body):
        return body["options"]["num_predict"]

    def check(self, path, body):
        require(all(isinstance(each.get("content", ""), str) for each in body["messages"]), "Content must be a string.")

    def failure(self, step):
        return Wire({"error": step.message}, step.status)

    def success(self, says, path, body):
        calls = [{"function": {"name": call.tool, "arguments": call.arguments}} for call in says.calls]
        parts = [{"thinking": THOUGHT}, *({"content": piece} for piece in pieces(says.text)), {"tool_calls": calls}]
        lines = [{"message": {"role": "assistant", "content": "", **part}, "done": False} for part in parts]
        if says.ends != "dropped":
            counts = {"prompt_eval_count": 100, "eval_count": 30}
            lines.append(
                {"message": {"role": "assistant", "content": ""}, "done": True, "done_reason": says.ends, **counts}
            )
        return Wire("".join(json.dumps(line | {"model": self.name}) + "\n" for line in lines).encode())
