"""Google's generateContent."""

import base64

from tests.support.providers.server import KEY, THOUGHT, Provider, Wire, pieces, require, sse

_STATUSES = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
_SKIP = b"skip_thought_signature_validator"


class Gemini(Provider):
    name = "gemini-3.8-flash"

    def model(self, **options):
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(model=self.name, base_url=self.url, api_key=KEY, vertexai=False, **options)

    def limit(self, body):
        return body["generationConfig"]["maxOutputTokens"]

    def check(self, path, body):
        require(body["contents"][-1]["role"] == "user", "The last turn must be the user's.")
        for content in body["contents"]:
            if first := next((part for part in content["parts"] if "functionCall" in part), None):
                require(given := first.get("thoughtSignature"), "Function call is missing a thought_signature.")
                is_skipped = _SKIP in (given.encode(), base64.urlsafe_b64decode(given))
                require(given in self.signatures or is_skipped, "Corrupted thought signature.")

    def failure(self, step):
        status = _STATUSES.get(step.status, "INVALID_ARGUMENT")
        return Wire({"error": {"code": step.status, "message": step.message, "status": status}}, step.status)

    def success(self, says, path, body):
        texts = pieces(says.text) if "streamGenerateContent" in path else filter(None, [says.text])
        parts = [{"text": THOUGHT, "thought": True}, *({"text": text} for text in texts)]
        for place, call in enumerate(says.calls):
            signed = {} if place else {"thoughtSignature": self.sign()}
            parts.append({"functionCall": {"name": call.tool, "args": call.arguments}, **signed})
        why = {"stop": "STOP", "length": "MAX_TOKENS", "filter": "SAFETY"}.get(says.ends)
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 20, "totalTokenCount": 130}

        def response(parts, **more):
            candidate = {"content": {"role": "model", "parts": parts}, **more}
            return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": self.name}

        if "streamGenerateContent" not in path:
            return Wire(response(parts, finishReason=why))
        return sse([*(response([part]) for part in parts[:-1]), response(parts[-1:], finishReason=why)])
