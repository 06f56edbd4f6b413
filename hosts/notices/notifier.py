"""The `notify` function that sends each notice to a list of URLs."""

import asyncio
import os
from collections.abc import Sequence
from functools import partial

from phasegate.core.errors import InvalidInput
from phasegate.core.extras import require_extra
from phasegate.core.run import Run
from phasegate.core.threads import in_thread
from phasegate.hosts.notices.notice import Notice, link_to, require_link

MAX_DESTINATIONS = 20
MAX_REMEMBERED = 10_000


class Notifier:
    """Tells people when a run needs them. Give it to an Engine as `notify`.

    Args:
        to: One URL or a list of up to 20. Each is a Slack webhook's address, a `mailtos://` URL, any other URL of
            the Apprise library, or the `https://` address of your own endpoint, which gets a signed webhook.
        link: The address at which you serve `phasegate.http.pages`, so that a notice can link to its run or its
            approval. For a page of your own, write an address with `{run}`, `{approval}` or `{tenant}` in it.
        secret: The key that signs webhooks, in base64. The default is the variable PHASEGATE_WEBHOOK_SECRET.

    Raises:
        InvalidInput: If a URL, the link or the secret is not valid, or the extra `notices` is not installed.
    """

    def __init__(self, to: str | Sequence[str], *, link: str, secret: str | None = None) -> None:
        require_extra("notices", "Sending notices")
        from phasegate.hosts.notices.destinations import destination

        urls = to.split() if isinstance(to, str) else to
        if not isinstance(urls, Sequence) or not 0 < len(urls) <= MAX_DESTINATIONS:
            raise InvalidInput(f"Give from 1 to {MAX_DESTINATIONS} URLs to send notices to.")
        require_link(link)
        secret = secret or os.environ.get("PHASEGATE_WEBHOOK_SECRET")
        self._destinations = [destination(url, number, secret) for number, url in enumerate(urls, 1)]
        self._link = link
        self._reached: dict[str, set[int]] = {}

    async def __call__(self, run: Run) -> None:
        """Send to every destination. If one fails, this raises, and the Engine later tries again."""
        notice = Notice(run, link_to(run, self._link))
        # Without this memory, one broken destination would have the others told again every 30 seconds.
        reached = self._reached.setdefault(notice.id, set())
        if len(self._reached) > MAX_REMEMBERED:
            del self._reached[next(iter(self._reached))]

        def send(place: int) -> None:
            self._destinations[place].send(notice)
            reached.add(place)

        owed = [place for place in range(len(self._destinations)) if place not in reached]
        for result in await asyncio.gather(*(in_thread(partial(send, each)) for each in owed), return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
        self._reached.pop(notice.id, None)
