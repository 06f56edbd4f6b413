"""The places that a notice can go. Their URLs hold passwords and tokens, so no message repeats one."""

import base64
import logging
import re
from datetime import UTC, datetime
from typing import Protocol
from urllib.parse import unquote, urlsplit

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from standardwebhooks.webhooks import Webhook

from phasegate.core.errors import InvalidInput, PhasegateError
from phasegate.core.jsontext import dumps
from phasegate.core.text import redact
from phasegate.hosts.notices.notice import MAX_URL, Notice

SECONDS = 8  # The Engine gives a whole notice 10.
MIN_SECRET_BYTES = 16

_secrets: set[str] = set()


def _without_secrets(record: logging.LogRecord) -> bool:
    """Apprise logs URLs, and hides only the parts that look random to it."""
    record.msg, record.args = redact(record.getMessage(), [*_secrets]), None
    return True


logging.getLogger("apprise").addFilter(_without_secrets)


class Undelivered(PhasegateError):
    """A destination did not take a notice."""


class Destination(Protocol):
    def send(self, notice: Notice) -> None:
        """Block until the notice is delivered, or raise Undelivered."""


def destination(url: object, number: int, secret: str | None) -> Destination:
    if not isinstance(url, str) or len(url) > MAX_URL or not url.isprintable():
        raise InvalidInput(f"Notice destination {number} must be a URL of up to {MAX_URL:,} printable characters.")
    is_webhook = re.match(r"https?://(?!hooks\.slack(-gov)?\.com/)", url, re.IGNORECASE)
    return SignedWebhook(url, number, secret) if is_webhook else Service(url, number)


class Service:
    """Slack, e-mail or any other service that Apprise has a URL for."""

    def __init__(self, url: str, number: int) -> None:
        asset = AppriseAsset(app_id="phasegate", app_desc="phasegate", app_url="", image_url_mask="", image_url_logo="")
        self._apprise, self._number = Apprise(asset=asset), number
        parts = re.split(r"[:/@]|[?&]\w*=?", url.split("://", 1)[-1])
        _secrets.update(form for part in parts if len(part) > 3 for form in (part, unquote(part)))
        if (service := Apprise.instantiate(url, asset)) is None:
            raise InvalidInput(
                f"Notice destination {number} is not a URL that Apprise can use. Write a Slack webhook's address, "
                "mailtos://user:password@smtp.example.com?from=bot@example.com&to=staff@example.com, or the "
                "https:// address of your own webhook."
            )
        self._apprise.add(service)
        self._name = str(service.service_name)

    def send(self, notice: Notice) -> None:
        # Declaring the body as text makes Apprise escape it for each service's own markup.
        result = self._apprise.notify(notice.text, notice.title, NotifyType.WARNING, NotifyFormat.TEXT, timeout=SECONDS)
        if not result:
            said = " ".join(entry.message for entry in result.logs()) or "It gave no reason."
            raise Undelivered(f"Destination {self._number} ({self._name}) failed: {redact(said, [*_secrets])}")


class SignedWebhook:
    """The user's own endpoint, which gets JSON that is signed as the Standard Webhooks specification says."""

    def __init__(self, url: str, number: int, secret: str | None) -> None:
        try:
            requests.Request("POST", url).prepare()
            self._name = f"Destination {number} (the webhook at {urlsplit(url).hostname})"
        except ValueError:
            raise InvalidInput(
                f"Notice destination {number} is not a valid address. Check its host and port."
            ) from None
        self._url, self._signer = url, Webhook(_key(secret, number))

    def send(self, notice: Notice) -> None:
        body, now = dumps(notice.data), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": notice.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(notice.id, now, body),
        }
        try:
            with requests.post(
                self._url, body, headers=headers, timeout=SECONDS / 2, allow_redirects=False, stream=True
            ) as response:
                status = response.status_code
        except requests.RequestException as error:  # Its own words quote the URL.
            raise Undelivered(f"{self._name} could not be reached ({type(error).__name__}).") from None
        if not 200 <= status < 300:
            raise Undelivered(f"{self._name} answered {status}.")


def _key(secret: str | None, number: int) -> bytes:
    text = (secret or "").strip().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < MIN_SECRET_BYTES:
        raise InvalidInput(
            f"Notice destination {number} is a webhook, which needs a signing secret of at least {MIN_SECRET_BYTES} "
            "bytes in base64. Set PHASEGATE_WEBHOOK_SECRET to what `openssl rand -base64 32` prints."
        )
    return key
