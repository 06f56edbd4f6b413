"""Adds caveats about a result to the run's notes. Like the engine's own notes, they are in English."""

from collections.abc import Sequence

from phasegate.graphs.gifts.requirements import budget_currency, in_store_currencies
from phasegate.graphs.gifts.state import Candidate, Ctx
from phasegate.graphs.gifts.stores import uses_sample_rate


def note_caveats(ctx: Ctx, chosen: Sequence[Candidate]) -> None:
    note_stores(ctx)
    _note_money(ctx)
    profile, products = ctx.state.profile, [candidate.product for candidate in chosen]
    if profile.country is None:
        ctx.note("No delivery country was given, so nothing was filtered by country.")
    elif not all(product.ships_to for product in products):
        ctx.note(f"Not every store says where it delivers. Check delivery to {profile.country}.")
    if profile.event_date and any(product.delivery_days is None for product in products):
        ctx.note(f"Not every store gives a delivery time. Check delivery by {profile.event_date}.")


def note_stores(ctx: Ctx) -> None:
    if ctx.deps.sample:
        ctx.note("These are sample products, and nothing is for sale.")
        ctx.note("Set `gifts.stores` to search your own products.", internal=True)
    for store in ctx.state.search.failed:
        ctx.note(f"The store {store} failed or was late, so its products may be missing.")


def _note_money(ctx: Ctx) -> None:
    profile, currency = ctx.state.profile, budget_currency(ctx)
    budgets = in_store_currencies(ctx, profile.budget_max)
    if profile.currency is None:
        ctx.note(f"The budget named no currency, so it was taken to be in {currency}.")
    for code in ctx.deps.currencies:
        if code not in budgets:
            note_missing_rate(ctx, code)
        elif code != currency:
            how = ", at a sample rate" if uses_sample_rate(ctx.deps, currency or "", code) else ""
            ctx.note(f"{profile.budget_max} {currency} was taken as {budgets[code]:.2f} {code}{how}.")
            if how:
                ctx.note("Set `gifts.rates` to use your own exchange rates.", internal=True)


def note_missing_rate(ctx: Ctx, code: str) -> None:
    if currency := budget_currency(ctx):
        ctx.note(f"Prices in {code} were not compared with the budget.")
        ctx.note(f"`gifts.rates` has no {currency}/{code}.", internal=True)
