import base64
import json

import pytest

from phasegate import Caller
from phasegate.core.files import MAX_FILE_BYTES
from phasegate.hosts.http.body_reader import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from tests.support.flows import ANA
from tests.support.web import client

PHOTO = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe" * 99
JSON = {"Content-Type": "application/json"}
KEY = {"Idempotency-Key": "k"}


def upload(data=PHOTO, media_type="image/png", **more):
    return {"data": base64.b64encode(data).decode(), "media_type": media_type, **more}


async def files_of(host, run):
    messages = (await host.ana.get(f"/runs/{run['id']}/conversation")).json()["messages"]
    return [file for message in messages for file in message["files"]]


async def test_a_file_comes_back_as_a_download_to_those_who_may_read_the_run(host):
    large, name = PHOTO * 1_000, '../"é";.png'
    run = (await host.ana.post("/runs", json={"workflow": "payouts", "files": [upload(large, name=name)]})).json()
    url_safe = {"data": base64.urlsafe_b64encode(PHOTO[1:]).decode().rstrip("="), "media_type": "image/png"}
    assert (await host.ana.post(f"/runs/{run['id']}/messages", json={"files": [url_safe]})).status_code == 200

    first, second = [f"/runs/{run['id']}/files/{file['id']}" for file in await files_of(host, run)]
    got = await host.ana.get(first)
    assert (got.content, got.headers["content-type"], (await host.ana.get(second)).content) == (
        large,
        "image/png",
        PHOTO[1:],
    )
    assert got.headers["content-disposition"] == "attachment; filename*=UTF-8''.._%22%C3%A9%22%3B.png"
    assert (got.headers["x-content-type-options"], got.headers["content-security-policy"][:7]) == ("nosniff", "sandbox")
    assert (await client(host.app, Caller("eve")).get(first)).status_code == 404
    assert (
        await host.ana.get(f"/runs/{(await host.start('payouts', '5'))['id']}/{first.split('/', 3)[3]}")
    ).status_code == 404


async def test_multipart_needs_a_header_that_no_form_can_send(host):
    parts = [("files", ("a.png", PHOTO * 1_000, "image/png")), ("files", ("b.md", b"# Hi", "application/octet-stream"))]
    form = {"data": {"workflow": "orders", "input": '{"item": "ink"}'}, "files": parts}
    assert (await host.ana.post("/runs", **form)).status_code == 415
    run = (await host.ana.post("/runs", **form, headers=KEY)).json()
    assert run["output"] == {"item": "ink"}
    found = [(file["name"], file["media_type"], file["size"]) for file in await files_of(host, run)]
    assert found == [("a.png", "image/png", len(PHOTO) * 1_000), ("b.md", "text/markdown", 4)]
    assert (await host.ana.post(f"/runs/{run['id']}/cancel", files=parts, headers=KEY)).status_code == 415


async def test_files_that_cannot_be_taken_are_refused_with_the_cause(host):
    for body, status, words in [
        ({"files": [upload(b"x" * (MAX_FILE_BYTES + 1))]}, 413, "10,000,000"),
        ({"files": [upload()] * 11}, 413, "limit is 10"),
        ({"files": [upload()], "text": "x" * MAX_BODY_BYTES}, 413, "not counting"),
        ({"files": [[]] * MAX_BODY_BYTES}, 413, "not counting"),
        ({"files": [upload(media_type="image/svg+xml")]}, 415, "image/png"),
        ({"files": [upload(b"")]}, 422, "no content"),
        ({"files": [upload() | {"data": "data:image/png;base64,AAAA"}]}, 422, "not base64"),
        ({"files": [upload() | {"data": "é"}]}, 422, "not base64"),
        ({"files": [upload(name="a\r\nb")]}, 422, "printable"),
    ]:
        refused = await host.ana.post("/runs", content=json.dumps({"workflow": "payouts"} | body), headers=JSON)
        assert (refused.status_code, words in refused.json()["detail"]) == (status, True), refused.text
    assert await host.engine.list(caller=ANA) == []


@pytest.mark.parametrize(
    ("boundary", "body"),
    [
        ("", b"--b--"),
        ("b", b"nonsense--"),
        ("b", b'--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\nhal'),
    ],
)
async def test_a_broken_multipart_body_is_a_400(host, boundary, body):
    headers = KEY | {"Content-Type": "multipart/form-data" + (boundary and f"; boundary={boundary}")}
    refused = await host.ana.post("/runs", content=body, headers=headers)
    assert (refused.status_code, refused.json()["code"]) == (400, "bad_body")


async def test_an_endless_upload_is_read_only_as_far_as_the_limit(host):
    sent = 0

    async def endless():
        nonlocal sent
        yield b'{"files": [{"data": "'
        while True:
            sent += 1_000_000
            yield b"A" * 1_000_000

    assert ((await host.ana.post("/runs", content=endless(), headers=JSON)).status_code, sent) == (
        413,
        MAX_UPLOAD_BYTES,
    )
