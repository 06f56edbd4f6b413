"""An MCP server over the policy and FAQ. Run it on stdio with `python -m phasegate.graphs.refunds.policy_server`."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import Annotated

import Stemmer  # type: ignore[import-not-found]
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field, WithJsonSchema

POLICY = Path(__file__).with_name("policy.md")
NOTHING_FOUND = "I don't know, because the policy does not say. If you ask for a person, I will pass you to one."
ENOUGH = 0.75
"""The share of a question that a passage must cover. One word in common is no answer."""

_COMMON = re.compile(
    "a|about|after|allowed|also|am|an|and|another|any|anything|are|as|at|be|been|but|by|can|could|did|do|does|don"
    "|exactly|explain|for|from|get|getting|give|go|going|had|happen|happens|has|have|hello|hi|how|i|if|in|is|isn|it|its"
    "|just|know|let|ll|m|may|me|might|must|my|need|not|of|offer|ok|on|one|or|our|please|possible|product|question|re|s"
    "|say|shop|should|so|something|t|tell|thanks|that|the|their|there|they|thing|this|to|until|up|us|usually|ve|want"
    "|was|way|we|were|what|when|where|which|who|why|will|with|wondering|would|you|your"
)

# The limit on length is not shown, because llama.cpp cannot build a grammar for one so long.
_QUERY = WithJsonSchema({"type": "string", "description": "A few keywords, in English."})

# Passing a log level would configure logging for any program that imports this module.
server = MCPServer("phasegate-policy", log_level=None)


@server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)
def search_policy(
    query: Annotated[str, Field(max_length=2_000), _QUERY],
) -> str:
    """Hypothetical or general question about refunds, returns or rules: if, how, when or whether they would get one."""
    sections = [section.split("\n", 1) for section in POLICY.read_text(encoding="utf-8").split("\n## ")[1:]]
    indexed = [(_terms(question), _terms(f"{question} {answer}")) for question, answer in sections]
    counts = Counter(term for _, terms in indexed for term in terms)
    # A rare word says more than a common one, and a word that the policy never uses says the most.
    asked = _terms(query) if _terms(query) == {"polici"} else _terms(query) - {"polici", "item"}
    weights = {term: math.log(1 + len(sections) / (counts[term] or 1)) for term in asked}

    def share(terms: set[str]) -> float:
        return sum(weights[term] for term in asked & terms) / (sum(weights.values()) or 1)

    scores = {
        place: share(terms) + share(title) / 4 for place, (title, terms) in enumerate(indexed) if share(terms) >= ENOUGH
    }
    best = [sections[place] for place in sorted(scores, key=lambda place: -scores[place])[:3]]
    passages = [f"{question}\n{' '.join(answer.partition('<!--')[0].split())}" for question, answer in best]
    return "\n\n".join(passages) or NOTHING_FOUND


def _terms(text: str) -> set[str]:
    words = [word for word in re.findall(r"[a-z]+", text.lower()) if not _COMMON.fullmatch(word)]
    return set(Stemmer.Stemmer("english").stemWords(words))


if __name__ == "__main__":
    server.run()
