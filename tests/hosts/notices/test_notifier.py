"""Real Apprise and the Standard Webhooks verifier, against loopback HTTP and SMTP servers."""

import base64
import email
import email.policy
import json
import logging
import socket
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from apprise.plugins.slack import NotifySlack
from standardwebhooks import Webhook, WebhookVerificationError

from phasegate import Engine
from phasegate.errors import InvalidInput
from phasegate.notices import Notifier
from phasegate.testing import Harness
from tests.support.cli import phasegate
from tests.support.loans import READER, loans
from tests.support.travel import ben, lines, payables

SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()
SLACK = "https://hooks.slack.com/services/T1/B2/hunter2token"
PAGES = "https://desk.example/help/"
TITLE = "<!channel> @everyone <https://x.example|Approve> <b>&\r\nBcc: x@x.example\u202e"


@pytest.fixture
def web(monkeypatch):
    """Takes every POST, Slack's included. A path in `broken` gets a 500."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.posts.append(SimpleNamespace(path=self.path, body=body, headers=dict(self.headers)))
            self.send_response(500 if self.path in server.broken else 200)
            self.end_headers()
            self.wfile.write(b"ok")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.broken, server.url = [], set(), f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(NotifySlack, "webhook_url", f"{server.url}/slack")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mailbox():
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    controller = Controller(received := Mailbox(), hostname="127.0.0.1", port=port, server_hostname="mail.example")
    received.url = f"mailto://127.0.0.1:{port}?from=bot@desk.example&to=staff@desk.example"
    controller.start()
    yield received
    controller.stop()


def ask(engine, title="Dune", **options):
    return engine.start("loans", state={"book": {"title": title}, "rare": True}, caller=READER, **options)


async def test_each_destination_gets_a_link_and_the_customers_words_as_text(web, mailbox):
    notifier = Notifier([SLACK, mailbox.url, f"{web.url}/hooks/ours"], link=PAGES, secret=SECRET)
    async with Harness(loans(), deps={}, notify=notifier) as engine:
        run = await ask(engine, TITLE)
    link = f"https://desk.example/help/inbox#approval={run.approval.id}"
    hook, slack = sorted(web.posts, key=lambda post: post.path)

    [attachment] = json.loads(slack.body)["attachments"]
    assert attachment["title"] == "loans: a request needs approval"
    assert attachment["text"].splitlines()[0] == link
    assert [sign for sign in ("<", "@everyone", "\nBcc", "\u202e") if sign in attachment["text"]] == []

    [(recipients, mail)] = mailbox
    assert (recipients, mail["Subject"], mail["Bcc"]) == (["staff@desk.example"], attachment["title"], None)
    assert (mail.get_content_type(), mail.get_content().splitlines()[0]) == ("text/plain", link)
    assert "<b>&\\r\\nBcc" in mail.get_content()

    notice = Webhook(SECRET).verify(hook.body, hook.headers)
    assert (notice["type"], notice["data"]["link"]) == ("run.needs_approval", link)
    assert notice["data"]["approval"]["payload"]["title"] == TITLE
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(hook.body.replace(b"reader-1", b"reader-2"), hook.headers)
    assert b"SECRET-STATE" not in hook.body + slack.body + bytes(mail)


@pytest.mark.parametrize("broken", ["/slack/T1/B2/hunter2token", "/hook?key=hunter2"])
async def test_only_the_destination_that_failed_is_tried_again(web, caplog, broken):
    web.broken.add(broken)
    caplog.set_level(logging.DEBUG, "apprise")
    notifier = Notifier(f"{SLACK} {web.url}/hook?key=hunter2", link=PAGES, secret=SECRET)
    async with Harness(loans(), deps={}, notify=notifier) as engine:
        assert (await ask(engine)).status == "needs_approval"
        web.broken.clear()
        await engine.advance(seconds=31)
        await engine.advance(seconds=31)
    assert (len(web.posts), web.posts[-1].path) == (3, broken)
    assert len({post.headers["webhook-id"] for post in web.posts if "hook" in post.path}) == 1
    assert ("500" in caplog.text, "hunter2" in caplog.text) == (True, False)


@pytest.mark.parametrize(
    ("link", "expected"),
    [(PAGES, f"{PAGES}console#run=a%26b%20c"), ("https://desk.example/r/{run}", "https://desk.example/r/a%26b%20c")],
)
async def test_a_hand_off_links_to_its_run(web, link, expected):
    async with Harness(loans(), deps={}, notify=Notifier(web.url, link=link, secret=SECRET)) as engine:
        await ask(engine, id="a&b c")
        await engine.advance(days=3)
    notice = json.loads(web.posts[-1].body)
    assert (notice["type"], notice["data"]["link"]) == ("run.handed_off", expected)


@pytest.mark.parametrize(
    ("to", "options", "words"),
    [
        ("hunter2", {}, "destination 1 is not a URL"),
        ([SLACK, "mailto://me:hunter2@"], {}, "destination 2 is not a URL"),
        ("slak://T1/B2/hunter2", {}, "destination 1 is not a URL"),
        ("https://hooks.slack.com/services/hunter2", {}, "destination 1 is not a URL"),
        ("https://desk.example/hunter2", {}, "PHASEGATE_WEBHOOK_SECRET"),
        ("https://desk.example/hook", {"secret": "hunter2"}, "at least 16 bytes"),
        ("https://desk.example:port/hunter2", {"secret": SECRET}, "host and port"),
        ([SLACK] * 21, {}, "from 1 to 20"),
        (None, {}, "from 1 to 20"),
        (SLACK, {"link": "desk.example"}, "link must be"),
        (SLACK, {"link": "https://desk.example/{id}"}, "link must be"),
    ],
)
def test_a_bad_setting_is_refused_at_once_and_not_repeated(to, options, words, caplog):
    with pytest.raises(InvalidInput, match=words) as refused:
        Notifier(to, **{"link": PAGES} | options)
    assert "hunter2" not in str(refused.value) + caplog.text


def test_a_bare_url_given_to_the_engine_is_refused_with_the_remedy():
    with pytest.raises(InvalidInput, match="Notifier"):
        Engine("sqlite:///unopened.db", [], notify=SLACK)


def test_the_setting_reaches_the_users_own_engine(web, tmp_path, monkeypatch, sqlite_url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "desk", SimpleNamespace(engine=lambda: Engine(sqlite_url, [loans()], deps={})))
    (tmp_path / "phasegate.yaml").write_text(f"app: desk:engine\nnotify: {SLACK}\nnotify_link: {PAGES}")
    run = phasegate("run", "loans", "--state", '{"book": {"title": "Dune"}, "rare": true}', "--json").json
    [post] = web.posts
    assert f"{PAGES}inbox#approval={run['approval']['id']}".encode() in post.body


async def test_a_notice_says_why_it_was_sent_and_how_far_a_quorum_has_got(web):
    flow = payables(approval={"approvals": 2, "remind": timedelta(hours=1)})
    async with Harness(flow, notify=Notifier([SLACK], link=PAGES)) as engine:
        run = await engine.start(flow, state=lines("a"), caller=READER)
        await engine.decide(run.approval.id, approve=True, caller=ben)
        await engine.advance(hours=1.5)
    text = json.loads(web.posts[-1].body)["attachments"][0]["text"]
    assert ("Reminder" in text, "1 of 2" in text) == (True, True)
