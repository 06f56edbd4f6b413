"""The limits on a conversation: files, facts, grounded arguments, choices and reasoning."""

import json
import random
from typing import Annotated, Any, Literal

from benchmarks.limits.runs import ANA, AWKWARD, Ctx, State, one_step, start, verdict, waiting
from benchmarks.limits.trial import Trials, filled
from phasegate import Call, Caller, Engine, File, Limits, OneOf, Quoted, Results, Run, Status, Workflow, tool
from phasegate.testing import Harness, ScriptedModel
from tests.support.openai import FakeOpenAI, completion

TRIALS = Trials()
ROOMY = Limits(context_tokens=10**9, tokens=None)  # so that nothing is summarised away


@tool
def wait() -> None:
    """Do nothing."""


def assistant(shown: Any = wait, **options: Any) -> Workflow[State, None]:
    flow = Workflow("trial", Ctx, limits=ROOMY)

    @flow.model(prompt="Help.", tools=[shown], **options)
    def assist(ctx: Ctx, results: Results) -> Literal["done"] | None:
        return None

    flow.end("done", Status.COMPLETED)
    return flow


def picture(size: int, name: str = "scan") -> File:
    return File(bytes(size), "image/png", name)


async def requested(flow: Workflow[State, None], *messages: list[File], steps: tuple = ()) -> tuple[Run, str]:
    """The run, and the last request that a server got, after one message for each list of files."""
    with FakeOpenAI(*steps, otherwise="Yes?") as server:
        async with Harness(flow, model=server.model()) as engine:
            run = await engine.start(flow, "Hello", caller=ANA)
            for files in messages:
                server.requests.clear()
                run = await engine.send(run.id, "See this.", files=files, caller=ANA)
        return run, json.dumps(server.requests[-1:], ensure_ascii=False)


async def shown(*messages: list[File]) -> str:
    run, request = await requested(assistant(), *messages)
    verdict(run, "no limit")
    return request


@TRIALS.add("the files of a message", 10, times=10_000)
async def file_count(size: int) -> None:
    assert (await shown([picture(10, f"{number}") for number in range(size)])).count("base64") == size


@TRIALS.add("one file, in bytes", 10_000_000, times=40)
async def file_bytes(size: int) -> None:
    assert len(await shown([picture(size)])) > size


@TRIALS.add("the files of a message, in bytes", 20_000_000, times=5)
async def message_bytes(size: int) -> None:
    assert len(await shown([picture(size // 10, f"{number}") for number in range(10)])) > size


@TRIALS.add("the files of a run, in bytes", 100_000_000)
async def run_bytes(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        run = await engine.start(flow, caller=ANA)
        for number in range(size // 10_000_000):
            await engine.send(run.id, "More.", files=[picture(10_000_000, f"{number}")], caller=ANA)


@TRIALS.add("the earlier files in a request", 5, times=10)
async def resent(size: int) -> str | None:
    request = await shown(*([picture(10, f"{number}")] for number in range(size)))
    return "cut" if request.count("base64") < size else None


@TRIALS.add("a text file as a model sees it, in characters", 100_000)
async def text_file(size: int) -> str | None:
    return "cut" if (await shown([File(b"~" * size, "text/plain")])).count("~") < size else None


@TRIALS.add("the facts of a phase", 20, times=1_000)
async def facts(size: int) -> str | None:
    run, request = await requested(assistant(facts=[lambda ctx: filled("😀", 15_998) for _ in range(size)]))
    assert request.count("😀") == size * 15_998
    return verdict(run, "no limit")


@TRIALS.add("one fact, in characters", 16_000, times=2_000)
async def fact(size: int) -> str | None:
    _, request = await requested(assistant(facts=[lambda ctx: filled("😀", size - 2)]))
    return "cut" if request.count("😀") < size - 2 else None


def choosing(values: Any) -> Workflow[State, None]:
    @tool
    def pick(some: list[Annotated[int, OneOf(values)]]) -> str:
        """Pick some."""
        return f"Picked {len(some)}."

    return assistant(pick)


@TRIALS.add("the values of a OneOf, with 5,000 picked", 10_000, times=100_000)
async def values(size: int) -> str | None:
    call = Call("pick", some=[*range(5_000, 10_000)])
    run, request = await requested(choosing(lambda ctx: range(size)), steps=(call,))
    assert run.error or "Picked 5000." in request
    return verdict(run, "10,000")


@TRIALS.add("a label of a OneOf, in characters", 200, times=100_000)
async def label(size: int) -> str | None:
    _, request = await requested(choosing(lambda ctx: {1: filled("😀", size)}))
    return "cut" if request.count("😀") < size else None


@TRIALS.add("a quotation from repetitive messages, in characters", 32_000)
async def quotation(size: int) -> None:
    @tool
    def note(words: Annotated[str, Quoted()]) -> None:
        """Note some words."""

    near_misses = [Call(note, words=filled(piece, length)) for piece in ("1", "a") for length in (1, 20, 8_000, 16_000)]
    messages = [filled(piece, size) for piece in ("1 ", "1", *AWKWARD)] * 5
    model = ScriptedModel(*["Yes?"] * len(messages), near_misses, "Yes?")
    async with Harness(flow := assistant(note), model=model) as engine:
        run = await engine.start(flow, messages[0], caller=ANA)
        for message in [*messages[1:], "Note it."]:
            verdict(run := await engine.send(run.id, message, caller=ANA), "no limit")
        assert len(await engine.journal(run, "call")) == len(near_misses)


@TRIALS.add("the choices of a reply", 50, times=10**7)
async def choices(size: int) -> str | None:
    return verdict(await start(one_step(lambda ctx: ctx.say("Which?", choices=map(str, range(size))))), "50")


@TRIALS.add("a choice, in characters", 200, times=100_000)
async def choice(size: int) -> str | None:
    return verdict(await start(one_step(lambda ctx: ctx.say("Which?", choices=[filled("😀", size)]))), "200")


@TRIALS.add("an answer's reasoning, in characters once packed", 1_000_000, times=30)
async def reasoning(size: int) -> str | None:
    answer, thought = completion(calls=[("wait", "{}")]), random.randbytes(size * 6 // 10).hex()  # it packs to 92%
    answer.body["choices"][0]["message"]["reasoning_content"] = thought
    run, request = await requested(assistant(), steps=(answer,))
    return verdict(run, "no limit") if thought in request else "cut"


@TRIALS.add("an operator's answer, in characters", 32_000, times=1_000)
async def answer(size: int) -> None:
    async with Harness(flow := waiting()) as engine:
        run = await engine.start(flow, caller=ANA)
        assert len((await engine.answer(run.id, filled("😀", size), caller=Caller.operator("ops"))).reply) == size


@TRIALS.add("a database URL, in characters", 4_000, times=10_000)
async def url(size: int) -> None:
    Engine((head := "postgresql://127.0.0.1/runs?application_name=") + "a" * (size - len(head)), [waiting()])
