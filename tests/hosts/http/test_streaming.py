import asyncio
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx

from phasegate import Event
from phasegate.core.descriptions import default_description
from phasegate.hosts.http.event_stream import follow
from tests.support.flows import ANA
from tests.support.tutor import CUT_OFF, Typist, tutor
from tests.support.web import host_app, serving, sign


async def listen(http, path, last_id, until):
    """Read events until one whose name or text is `until`, and then hang up."""
    heard = []
    async with http.stream("GET", path, headers={"Last-Event-ID": last_id}) as response:
        fields = {}
        async for line in response.aiter_lines():
            if line:
                fields.update([line.split(": ", 1)])
                continue
            heard.append((fields["event"], json.loads(fields["data"]).get("text")))
            if until(heard):
                break
    return heard, fields["id"]


async def test_a_client_that_reconnects_in_the_middle_of_a_reply_ends_with_the_text_once(quick_engine):
    first, second = asyncio.Event(), asyncio.Event()
    model = Typist(answers=[["A wrong start", first, CUT_OFF], ["Two and two", second, " is four."]])
    engine = await quick_engine(tutor(), model=model, stream=True)

    def until(text, on, release):
        return lambda heard: (heard[-1] == on and release.set()) or text in heard[-1]

    async with serving(host_app(engine)) as url, httpx.AsyncClient(base_url=url, headers=sign(ANA)) as http:
        started = await http.post(
            "/runs", json={"workflow": "tutor", "text": "2+2"}, headers={"Prefer": "respond-async"}
        )
        path = f"/runs/{started.json()['id']}/events"
        before, last_id = await listen(http, path, "0", until("Two and two", ("delta", "A wrong start"), first))
        after, _ = await listen(http, path, last_id, until("stopped", ("delta", "Two and two"), second))
        replayed, _ = await listen(http, path, "0", until("stopped", None, None))

    reply = ("reply", "Two and two is four.")
    assert before == [("reply", "Welcome."), ("delta", "A wrong start"), ("discard", None), ("delta", "Two and two")]
    assert after == [("discard", None), ("delta", "Two and two"), ("delta", " is four."), reply, ("stopped", None)]
    assert replayed == [("reply", "Welcome."), reply, ("stopped", None)]


async def test_a_payload_is_kept_out_of_deltas_however_they_are_cut():
    payload = {"margin": "SECRET"}
    operation = SimpleNamespace(phase="enrol", payload=payload, description=default_description("enrol", payload))

    async def events(*_, **__):
        for letter in f"I did {operation.description}, so enrol again!":
            yield Event(1, 1, datetime.now(UTC), "delta", {"text": letter})

    run = SimpleNamespace(id="r", operations=[operation])
    sent = [each async for each in follow(SimpleNamespace(events=events), run, ANA, 0, is_mid_reply=False)]
    assert "".join(each.data["text"] for each in sent) == "I did enrol, so enrol again!"
