"""Each contender, set up as its own documentation advises. Each imports only its own libraries."""

import json
import os
from typing import Any, Literal

from benchmarks import stub
from benchmarks.peers.work import IN_PROCESS, MESSAGE, MODEL, POOL, PROMPT, TOOLS, Runner

BY_NAME = {function.__name__: function for function in TOOLS}


def chat_model(base_url: str) -> Any:
    if base_url == IN_PROCESS:
        from benchmarks.peers.in_process import ChatModel

        return ChatModel()
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model=MODEL, base_url=base_url, api_key="unused", use_responses_api=False)


async def phasegate(db: str, base_url: str, by_name: bool = False) -> Runner:
    from pydantic import BaseModel

    from phasegate import Caller, Context, Engine, Limits, Results, Status, Workflow, tool

    class State(BaseModel):
        draft: str = ""

    flow = Workflow("refund", Context[State, None], limits=Limits(cost=1))
    tools = [tool(function) for function in TOOLS]

    @flow.model(prompt=PROMPT, tools=tools)
    async def assist(ctx: Context[State, None], results: Results) -> Literal["done"] | None:
        ctx.state.draft = "".join(results.of(tools[-1]))
        return "done" if ctx.state.draft else None

    flow.end("done", Status.COMPLETED, reply="Done.")
    model = MODEL if by_name else chat_model(base_url)
    engine = await Engine(db, [flow], model=model, migrate=True, pool_size=POOL).__aenter__()

    async def run(run_id: str) -> None:
        assert (await engine.start(flow, MESSAGE, caller=Caller("customer"), id=run_id)).status == "completed"

    return run


async def phasegate_named(db: str, base_url: str) -> Runner:
    os.environ |= {"OPENAI_BASE_URL": base_url, "OPENAI_API_KEY": "unused"}
    return await phasegate(db, base_url, by_name=True)


async def create_agent(db: str, base_url: str) -> Runner:
    from langchain import agents
    from langchain_core.tools import tool

    tools = [tool(function, return_direct=function is TOOLS[-1]) for function in TOOLS]
    return _invoker(
        agents.create_agent(chat_model(base_url), tools, system_prompt=PROMPT, checkpointer=await _saver(db))
    )


async def state_graph(db: str, base_url: str) -> Runner:
    from langchain_core.messages import ToolMessage
    from langgraph.graph import END, MessagesState, StateGraph

    model = chat_model(base_url).bind_tools(TOOLS)

    async def step(state: MessagesState) -> MessagesState:
        """A model call and its tools in one node, which halves the checkpoints of the usual two."""
        answer = await model.ainvoke([("system", PROMPT), *state["messages"]])
        results = [ToolMessage(await BY_NAME[c["name"]](**c["args"]), tool_call_id=c["id"]) for c in answer.tool_calls]
        return {"messages": [answer, *results]}

    graph = StateGraph(MessagesState).add_sequence([(name, step) for name in BY_NAME])
    graph.set_entry_point(TOOLS[0].__name__).add_edge(TOOLS[-1].__name__, END)
    return _invoker(graph.compile(checkpointer=await _saver(db)))


async def dbos(db: str, base_url: str) -> Runner:
    from dbos import DBOS

    _configure_dbos(db)
    complete = completer(base_url)
    steps = {name: DBOS.step()(function) for name, function in BY_NAME.items()}

    @DBOS.step()
    async def think(messages: Any) -> Any:
        return await complete(messages)

    @DBOS.workflow()
    async def refund(text: str) -> Any:
        messages: list[Any] = [{"role": "system", "content": PROMPT}, {"role": "user", "content": text}]
        while True:
            messages.append(answer := await think(messages))
            for call in answer["tool_calls"]:
                result = await steps[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                if call["function"]["name"] == TOOLS[-1].__name__:
                    return result
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    return _launch_dbos(refund)


async def pydantic_ai(db: str, base_url: str) -> Runner:
    from dbos import DBOS
    from pydantic_ai import Agent, ToolOutput
    from pydantic_ai.durable_exec.dbos import DBOSDurability
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    _configure_dbos(db)
    steps = [DBOS.step()(function) for function in TOOLS]  # or its tools would not be checkpointed
    if base_url == IN_PROCESS:
        from benchmarks.peers.in_process import function_model

        model = function_model()
    else:
        model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=base_url, api_key="unused"))
    agent = Agent(
        model,
        name="refund",
        instructions=PROMPT,
        tools=steps[:-1],
        output_type=ToolOutput(steps[-1], name=TOOLS[-1].__name__),
        capabilities=[DBOSDurability()],
    )

    @DBOS.workflow()
    async def refund(text: str) -> Any:
        return (await agent.run(text)).output

    return _launch_dbos(refund)


async def temporal(db: str, base_url: str) -> Runner:
    from benchmarks.peers.on_temporal import runner

    return await runner(completer(base_url))


async def floor(db: str, base_url: str) -> Runner:
    """No engine: the same requests through the SDK's `post`, and a commit at the start and after each of five steps."""
    from psycopg_pool import AsyncConnectionPool

    complete = completer(base_url, by_post=True)
    await (pool := AsyncConnectionPool(db, min_size=POOL, kwargs={"autocommit": True}, open=False)).open(wait=True)
    async with pool.connection() as connection:
        await connection.execute("CREATE TABLE steps (run text, step int, data text, PRIMARY KEY (run, step))")

    async def run(run_id: str) -> None:
        messages: list[Any] = []
        for step in range(len(TOOLS) + 2):
            if step == 0:
                new = [{"role": "system", "content": PROMPT}, {"role": "user", "content": MESSAGE}]
            elif step <= len(TOOLS):
                [call] = (answer := await complete(messages))["tool_calls"]
                result = await BY_NAME[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
                new = [answer, {"role": "tool", "tool_call_id": call["id"], "content": result}]
            else:
                new = [{"role": "assistant", "content": "Done."}]
            messages += new
            async with pool.connection() as connection:
                await connection.execute("INSERT INTO steps VALUES (%s, %s, %s)", [run_id, step, json.dumps(new)])

    return run


_ALL = (phasegate, phasegate_named, create_agent, state_graph, dbos, pydantic_ai, temporal, floor)
CONTENDERS = {each.__name__: each for each in _ALL}


def completer(base_url: str, by_post: bool = False) -> Any:
    """A function from messages to the model's answer, for those who use the OpenAI SDK alone."""
    from langchain_core.utils.function_calling import convert_to_openai_tool
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=base_url, api_key="unused", max_retries=0)
    schemas: Any = [convert_to_openai_tool(function) for function in TOOLS]

    async def complete(messages: Any) -> Any:
        body = {"model": MODEL, "messages": messages, "tools": schemas}
        if base_url == IN_PROCESS:
            return stub.answer(body)["choices"][0]["message"]
        if by_post:
            return (await client.post("/chat/completions", body=body, cast_to=object))["choices"][0]["message"]
        return (await client.chat.completions.create(**body)).choices[0].message.model_dump(exclude_none=True)

    return complete


async def _saver(db: str) -> Any:
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from psycopg.rows import dict_row
    from psycopg_pool import AsyncConnectionPool

    advised = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    await (pool := AsyncConnectionPool(db, min_size=POOL, kwargs=advised, open=False)).open(wait=True)
    await (saver := AsyncPostgresSaver(pool)).setup()
    return saver


def _invoker(graph: Any) -> Runner:
    return lambda run_id: graph.ainvoke(
        {"messages": [("user", MESSAGE)]}, {"configurable": {"thread_id": run_id}}, durability="sync"
    )


def _configure_dbos(db: str) -> None:
    from dbos import DBOS

    DBOS(config={"name": "benchmark", "system_database_url": db, "log_level": "ERROR", "run_admin_server": False})


def _launch_dbos(workflow: Any) -> Runner:
    from dbos import DBOS, SetWorkflowID

    async def run(run_id: str) -> None:
        with SetWorkflowID(run_id):
            await workflow(MESSAGE)

    DBOS.launch()
    return run
