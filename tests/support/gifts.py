"""Stores and a model for the gift finder's tests."""

import asyncio
import json
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

from phasegate import Call, Message
from phasegate.graphs.gifts import Product
from phasegate.graphs.gifts.profile_updates import update_profile
from phasegate.graphs.gifts.state import State
from tests.support.openai import tools_in

SISTER = "A gift for my sister, who loves coffee and hiking. Up to $60."


def product(title, price="20", **fields):
    slug = "-".join(title.lower().split())
    links = {"image_url": f"https://shop.example/{slug}.jpg", "purchase_url": f"https://shop.example/{slug}"}
    return Product(**{"id": slug, "title": title, "price": Decimal(price), "currency": "USD", **links, **fields})


TEAS = [product("Tea Sampler", "12"), product("Tea Infuser", "8.5"), product("Tea Caddy", "25")]


class Shelf:
    """A store that answers any query with all that it has. It raises `trouble`, or never answers if that is "late"."""

    def __init__(self, *products, name="shelf", trouble=None):
        self.products, self.name, self.trouble, self.searches = products, name, trouble, 0
        self.currencies = {each.currency for each in products} or {"USD"}

    async def search(self, query, *, budget, limit):
        self.searches += 1
        if self.trouble == "late":
            await asyncio.Event().wait()
        if self.trouble:
            raise self.trouble
        return self.products


def state_after(*messages, state=None, **proposed):
    """The state once each message has been read on Wednesday 4 March 2026. A model proposes only for the last."""
    ctx = SimpleNamespace(state=state or State(), now=datetime(2026, 3, 4, tzinfo=UTC), conversation=[])
    for number, text in enumerate(messages, 1):
        ctx.conversation += [Message("assistant", "Go on."), Message("user", text)]
        ctx.state.read = 0
        update_profile(ctx, [proposed] if number == len(messages) else [])
    return ctx.state


def titles(run):
    return {gift["title"] for gift in run.output["gifts"]}


def prices(run):
    return [Decimal(gift["price"]) for gift in run.output["gifts"]]


def offered(request):
    """The gifts in the prompt of `format`."""
    return json.loads(request["messages"][0]["content"].splitlines()[-1])


def gift_model(**instead):
    """For FakeOpenAI's `otherwise`: a sensible call to the tool shown, unless `instead` has a step for that tool."""

    def answer(request):
        (shown,) = tools_in(request)
        if shown in instead:
            return instead[shown](request) if callable(instead[shown]) else instead[shown]
        if shown == "format_gift_cards":
            cards = [{"id": gift["id"], "short_description": "A fine choice."} for gift in offered(request)]
            return Call(shown, cards=cards)
        arguments = {
            "save_profile": {"interests": ["coffee", "hiking"], "budget_max": 60, "currency": "USD"},
            "search_gifts": {"query": "coffee hiking"},
        }
        return Call(shown, **arguments.get(shown, {}))

    return answer
