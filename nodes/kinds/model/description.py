"""A model phase as a reviewer sees it."""

from functools import cached_property

from phasegate.core.text import encodable, listed
from phasegate.gating.tools import RunnableTool
from phasegate.nodes.description import Computed, Description, Facts, ToolDescription, added, dropped, raised


class ModelDescription(Description, kind="model"):
    loosened_by = {"reply": dropped, "tries": raised, "talks": added}

    prompt: str | Computed
    tools: list[ToolDescription]
    talks: bool
    reply: bool
    fallback: bool
    tries: int
    mode: str | None
    own_model: bool
    reads: list[str] = []
    """The functions that give its facts."""

    @cached_property
    def facts(self) -> Facts:
        notes = [
            "The model talks to the caller." if self.talks else "The model only calls tools.",
            *["Code sees each reply first."] * self.reply,
            *[f"It is shown these facts: {listed(self.reads)}."] * bool(self.reads),
            f"Tries: {self.tries}.",
            "Rules stand in when the model fails." if self.fallback else "There is no fallback.",
            *["It has a model of its own."] * self.own_model,
        ]
        caption = ["model, with tools"]
        return Facts(
            look="model", caption=caption, instant=self.edges, tools=self.tools, prompt=self.prompt, notes=notes
        )


def describe_tool(tool: RunnableTool) -> ToolDescription:
    # What a server told a run in this process is left out too, or the description would depend on it.
    return ToolDescription(
        name=tool.name,
        description="" if tool.is_remote else encodable(tool.description),
        parameters=None if tool.is_remote else tool.parameters,
        when=tool.when is not None,
        timeout_seconds=tool.timeout,
        retries=tool.retries,
    )
