"""The run on Temporal's development server, which keeps its history in a SQLite file and not in Postgres."""

import asyncio
import json
import os
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from benchmarks.peers.work import MESSAGE, PROMPT, TOOLS, Runner

MINUTE = timedelta(minutes=1)


@workflow.defn
class Refund:
    @workflow.run
    async def run(self, text: str) -> str:
        messages: list[Any] = [{"role": "system", "content": PROMPT}, {"role": "user", "content": text}]
        while True:
            messages.append(answer := await workflow.execute_activity("think", messages, start_to_close_timeout=MINUTE))
            for call in answer["tool_calls"]:
                name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
                result = await workflow.execute_activity(
                    name, args=[*arguments.values()], start_to_close_timeout=MINUTE
                )
                if name == TOOLS[-1].__name__:
                    return result
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


async def runner(complete: Any) -> Runner:
    client = await Client.connect(os.environ["BENCHMARK_TEMPORAL"])
    activities = [activity.defn(name="think")(complete), *map(activity.defn, TOOLS)]
    worker = Worker(
        client,
        task_queue="refunds",
        workflows=[Refund],
        activities=activities,
        workflow_runner=UnsandboxedWorkflowRunner(),
    )
    working = asyncio.create_task(worker.run())

    async def run(run_id: str) -> None:
        assert not working.done()
        await client.execute_workflow(Refund.run, MESSAGE, id=run_id, task_queue="refunds")

    return run
