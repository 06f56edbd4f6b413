"""The payload that the code sets is the one that each guard sees, the approver is shown and the effect receives."""

import contextlib
import dataclasses
import logging
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum, StrEnum
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

import pytest
from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PrivateAttr,
    SecretStr,
    WrapSerializer,
    create_model,
    model_validator,
)
from pydantic.alias_generators import to_camel

from phasegate import Context, Receipt, Status, Workflow
from phasegate.errors import Conflict, Incompatible, InvalidInput, WorkflowError
from phasegate.testing import Harness
from tests.support.flows import ANA, BOSS, OPS, journal


class Cash(BaseModel):
    kind: Literal["cash"] = "cash"
    amount: int


class Voucher(BaseModel):
    kind: Literal["voucher"] = "voucher"
    amount: int


class Credit(BaseModel):
    amount: int


class ShopCredit(Credit):
    shop: str = "north"


class Wire(BaseModel):
    amount: int
    iban: str | None = None


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, serialize_by_alias=True)
    net_amount: int


class Crossed(BaseModel):
    """Each field's alias is the other's name."""

    payer: str = Field(alias="payee")
    payee: str = Field(alias="payer")


class Speed(Enum):
    SLOW = "slow"


class Coin(StrEnum):
    EUR = "EUR"


class Rich(BaseModel):
    id: UUID = UUID(int=7)
    price: Decimal = Decimal("1.50")
    speed: Speed = Speed.SLOW
    at: datetime = datetime(2030, 1, 1, tzinfo=UTC)
    parts: tuple[int, ...] = (1, 2)
    tags: frozenset[str] = frozenset("abc")
    names: dict[int, str] = {1: "one"}


@dataclasses.dataclass
class Plain:
    amount: int


class Cents(BaseModel):
    amount: Annotated[int, AfterValidator(lambda euros: euros * 100)]


class Routed(BaseModel):
    _route: str = PrivateAttr("slow")

    def by(self, route):
        self._route = route
        return self


class Rechecked(BaseModel, revalidate_instances="always"):
    amount: int


class RecheckedVoucher(Rechecked):
    """It is told from its parent by its class alone."""


class Card(BaseModel):
    number: SecretStr


class Hidden(BaseModel):
    account: str = Field("house", exclude=True)


class Anything(BaseModel):
    value: Any


class Twin(BaseModel):
    amount: int


Tagged = Annotated[Cash | Voucher, Field(discriminator="kind")]


@dataclasses.dataclass
class Till:
    """What the workflow's code was given. The provider cannot be reached while it is `down`."""

    screened: list = dataclasses.field(default_factory=list)
    paid: list = dataclasses.field(default_factory=list)
    booked: list = dataclasses.field(default_factory=list)
    down: bool = False


def invoices(kind, make=None, *, tamper=None, version=1, **effect):
    """prepare -> screen -> approve -> adjust -> pay. `make` gives the payload, and `tamper` changes it once passed."""
    flow = Workflow("invoices", Context[create_model("Invoice", payout=(kind | None, None)), Till], version=version)

    @flow.code
    async def prepare(ctx) -> Literal["screen"]:
        if make:
            ctx.state.payout = make()
        return "screen"

    @flow.code(passes="approve")
    async def screen(ctx) -> Literal["approve"]:
        ctx.deps.screened.append(ctx.state.payout)
        return "approve"

    flow.approval("approve", of="payout", role="supervisor", approved="adjust", rejected="refused", amended="screen")

    @flow.code
    async def adjust(ctx) -> Literal["pay"]:
        if tamper:
            ctx.state.payout = tamper(ctx.state.payout)
        return "pay"

    async def record(ctx, payout, operation):
        ctx.deps.booked.append(payout)

    @flow.effect(of="payout", guards=["screen", "approve"], then="done", declined="refused", record=record, **effect)
    async def pay(ctx, payout, operation_id: str) -> Receipt:
        if ctx.deps.down:
            raise ConnectionError("no route")
        ctx.deps.paid.append(payout)
        return Receipt("paid")

    flow.end("done", Status.COMPLETED)
    flow.end("refused", Status.REFUSED, reopen="prepare")
    if version > 1:
        flow.upgrade(from_version=1)(lambda phase, state: ("pay" if phase == "pay" else "screen", state))
    return flow


def holder(kind, default=...):
    return create_model("Holder", value=(kind, default))


async def approve(engine, run, **options):
    return await engine.decide(run.approval.id, approve=True, caller=BOSS, **options)


@pytest.fixture
def till():
    return Till()


@pytest.fixture
def deploy(quick_engine, till):
    """Each `await deploy(flow)` is another release of the host's code, on the same database."""
    return lambda flow: quick_engine(flow, deps=till)


FAITHFUL = {
    "a tagged union": (Tagged, Voucher(amount=5), {"kind": "voucher", "amount": 5}),
    "a union with no discriminator": (Cash | Voucher, Voucher(amount=5), {"kind": "voucher", "amount": 5}),
    "an untagged union": (Credit | Wire, Wire(amount=5), {"amount": 5, "iban": None}),
    "a list of a union": (list[Cash | Voucher], [Voucher(amount=5)], [{"kind": "voucher", "amount": 5}]),
    "aliases": (Camel, Camel(netAmount=5), {"net_amount": 5}),
    "crossed aliases": (Crossed, Crossed(payee="ana", payer="bo"), {"payer": "ana", "payee": "bo"}),
    "a dataclass": (Plain, Plain(5), {"amount": 5}),
    "a decimal": (Decimal, Decimal("0.10"), "0.10"),
    "a validator that settles": (Annotated[str, AfterValidator(str.upper)], "EUR", "EUR"),
}


@pytest.mark.parametrize(("kind", "value", "shown"), FAITHFUL.values(), ids=FAITHFUL)
async def test_the_guard_the_approver_and_the_effect_get_the_value_that_the_code_set(till, kind, value, shown):
    async with Harness(invoices(kind, lambda: value), deps=till) as engine:
        asked = await engine.start("invoices", caller=ANA)
        done = await approve(engine, asked)
    assert (asked.approval.payload, done.operations[0].payload) == (shown, shown)
    assert repr([*till.screened, *till.paid, *till.booked]) == repr([value] * 3)


async def test_the_standard_librarys_types_reach_the_effect_unchanged(till):
    async with Harness(invoices(Rich, Rich), deps=till) as engine:
        await approve(engine, await engine.start("invoices", caller=ANA))
    assert (till.paid, str(till.paid[0].price)) == ([Rich()], "1.50")


@pytest.mark.parametrize(
    ("kind", "given", "value"),
    [(float, 5, 5.0), (Decimal, 5, Decimal(5)), (Cash, {"amount": 5}, Cash(amount=5)), (Speed, "slow", Speed.SLOW)],
)
async def test_a_value_may_take_its_declared_type_before_any_guard_sees_it(till, kind, given, value):
    async with Harness(invoices(kind, lambda: given), deps=till) as engine:
        await approve(engine, await engine.start("invoices", caller=ANA))
    assert repr([*till.screened, *till.paid]) == repr([value, value])


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        (SecretStr, r"state\.payout is a secret.*Keep the secret in `deps`"),
        (list[Card], r"state\.payout\.number is a secret"),
        (Hidden, r"state\.payout\.account is excluded.*Remove `exclude=True`"),
        (dict[str, Hidden], r"state\.payout\.account is excluded"),
        (Credit | Twin, r"state\.payout can hold Credit and Twin.*`Literal` field"),
    ],
)
def test_a_payload_whose_type_cannot_be_stored_does_not_build(kind, complaint):
    with pytest.raises(WorkflowError, match=complaint):
        invoices(kind).check()


LOSSY = {
    "a subclass": (Credit, lambda: ShopCredit(amount=5), "state.payout"),
    "a subclass in a list": (list[Credit], lambda: [ShopCredit(amount=5)], "state.payout"),
    "a subclass of a model that revalidates": (Rechecked, lambda: RecheckedVoucher(amount=5), "state.payout"),
    "a validator that converts": (Cents, lambda: Cents(amount=5), "state.payout.amount"),
    "a private attribute": (Routed, lambda: Routed().by("fast"), "state.payout._route"),
    "a decimal beside a str": (Decimal | str, lambda: Decimal(5), "state.payout"),
    "a model in Any": (Anything, lambda: Anything(value=Cash(amount=5)), "state.payout.value"),
    "an enum as a key": (dict[str | Coin, int], lambda: {Coin.EUR: 5}, "state.payout"),
    "a secret in a dict": (dict[str, Any], lambda: {"pin": SecretStr("1234")}, "state.payout.pin"),
}


@pytest.mark.parametrize(("kind", "make", "field"), LOSSY.values(), ids=LOSSY)
async def test_a_payload_that_storage_would_change_is_an_error_before_any_guard_passes(till, kind, make, field):
    async with Harness(invoices(kind, make), deps=till) as engine:
        run = await engine.start("invoices", caller=ANA)
        assert (run.status, await engine.journal(run, "passed", "approval"), till.screened) == ("error", [], [])
    assert field in run.error
    assert "1234" not in run.error


async def test_a_lossy_payload_is_refused_at_the_start(till):
    async with Harness(invoices(Cents), deps=till) as engine:
        with pytest.raises(InvalidInput, match=r"state\.payout\.amount"):
            await engine.start("invoices", caller=ANA, state={"payout": {"amount": 5}})
        assert await engine.list(caller=ANA) == []


async def test_a_lossy_amendment_is_refused_and_the_approval_stays_open(till):
    async with Harness(invoices(Credit, lambda: Credit(amount=5)), deps=till) as engine:
        asked = await engine.start("invoices", caller=ANA)
        with pytest.raises(InvalidInput, match="ShopCredit"):
            await approve(engine, asked, amend=ShopCredit(amount=4))
        assert await engine.approvals(caller=BOSS) == [asked.approval]


async def test_a_lossy_signal_is_refused_and_the_run_goes_on_waiting():
    flow = Workflow("quotes", Context[holder(Credit | None, None), None])
    flow.wait("quote", signal=Credit, into="value", then="approve")
    flow.approval("approve", of="value", role="supervisor", approved="done", rejected="done")
    flow.end("done", Status.COMPLETED)
    async with Harness(flow) as engine:
        run = await engine.start(flow, caller=ANA)
        with pytest.raises(InvalidInput, match="ShopCredit"):
            await engine.signal(run.id, "quote", ShopCredit(amount=5), caller=OPS)
        assert (await engine.signal(run.id, "quote", Credit(amount=4), caller=OPS)).approval.payload == {"amount": 4}


@pytest.mark.parametrize(("kind", "value"), [(SecretStr, SecretStr("1234")), (Credit, ShopCredit(amount=1234))])
async def test_lossy_state_that_is_no_payload_is_logged_once_and_runs_go_on(quick_engine, caplog, kind, value):
    flow = Workflow("notes", Context[holder(kind | None, None), None])

    @flow.code
    async def note(ctx) -> Literal["done"]:
        ctx.state.value = value
        return "done"

    flow.end("done", Status.COMPLETED)
    with caplog.at_level(logging.WARNING, "phasegate"):
        engine = await quick_engine(flow)
        runs = [await engine.start(flow, caller=ANA) for _ in range(3)]
    (warning,) = caplog.records
    assert {run.status for run in runs} == {"completed"}
    assert (warning.name, "state.value" in warning.message, "1234" in warning.message) == ("phasegate", True, False)


SWAPS = {
    "a tag": (Tagged, Voucher(amount=5), Cash(amount=5)),
    "a tag in a list": (list[Cash | Voucher], [Voucher(amount=5)], [Cash(amount=5)]),
    "a field left at its default": (Credit | Wire, Credit(amount=5), Wire(amount=5)),
    "one and true": (int | bool, 1, True),
    "a number and its text": (int | str, 5, "5"),
    "the order of a list": (list[str], ["ana", "bo"], ["bo", "ana"]),
    "a key that holds None": (dict[str, int | None], {"a": 1}, {"a": 1, "b": None}),
}


@pytest.mark.parametrize(("kind", "approved", "other"), SWAPS.values(), ids=SWAPS)
async def test_an_approval_does_not_cover_a_payload_that_differs_in_any_way(till, kind, approved, other):
    async with Harness(invoices(kind, lambda: approved, tamper=lambda _: other), deps=till) as engine:
        run = await approve(engine, await engine.start("invoices", caller=ANA))
    assert (run.status, till.paid) == ("error", [])
    assert "Nothing was written" in run.error


async def test_an_approval_covers_an_equal_copy_of_its_payload(till):
    async with Harness(
        invoices(Decimal, lambda: Decimal("1.5"), tamper=lambda _: Decimal("1.50")), deps=till
    ) as engine:
        await approve(engine, await engine.start("invoices", caller=ANA))
    assert till.paid == [Decimal("1.5")]


async def test_an_amendment_that_changes_only_the_tag_faces_the_guards_again(till):
    async with Harness(invoices(Tagged, lambda: Cash(amount=5)), deps=till) as engine:
        asked = await engine.start("invoices", caller=ANA)
        again = await approve(engine, asked, amend={"kind": "voucher", "amount": 5})
        assert (again.approval.payload["kind"], till.paid) == ("voucher", [])
        await approve(engine, again)
    assert till.paid == [Voucher(amount=5)]


async def test_an_amendment_with_a_misspelt_field_does_not_approve_the_original(till):
    async with Harness(invoices(Wire, lambda: Wire(amount=5)), deps=till) as engine:
        asked = await engine.start("invoices", caller=ANA)
        with contextlib.suppress(InvalidInput):
            await approve(engine, asked, amend={"amount": 5, "ibna": "DE02"})
    assert till.paid == []


async def test_a_rejection_holds_for_its_own_payload_and_not_for_one_with_another_tag(till):
    offers = [Cash(amount=5), Cash(amount=5), Voucher(amount=5)]
    async with Harness(invoices(Tagged, lambda: offers.pop(0)), deps=till) as engine:
        run = await engine.start("invoices", caller=ANA)
        await engine.decide(run.approval.id, approve=False, caller=BOSS)
        statuses = [(await engine.send(run.id, "again", caller=ANA)).status for _ in range(2)]
    assert statuses == ["refused", "needs_approval"]


# Deploys


@pytest.mark.parametrize(
    "added", [(str | None, None), (str, "EUR"), (UUID, Field(default_factory=uuid4))], ids=["none", "value", "factory"]
)
async def test_a_deploy_that_adds_an_optional_field_keeps_an_open_approval(deploy, till, added):
    asked = await (await deploy(invoices(Credit))).start("invoices", caller=ANA, state={"payout": {"amount": 5}})
    run = await approve(await deploy(invoices(create_model("Credit", amount=(int, ...), extra=added))), asked)
    assert (run.status, [payout.amount for payout in till.paid]) == ("completed", [5])


async def test_sets_of_sets_keep_their_passes_in_a_process_that_stores_them_in_another_order(deploy, till):
    def stored_in(order):
        """Each process has its own order for a set of strings. This stands in for that."""
        inner = Annotated[frozenset[str], PlainSerializer(lambda names: sorted(names, key=order.index))]
        return Annotated[frozenset[inner], WrapSerializer(lambda groups, dump: sorted(dump(groups)))]

    groups = frozenset([frozenset("ad"), frozenset("bc")])
    asked = await (await deploy(invoices(stored_in("abcd"), lambda: groups))).start("invoices", caller=ANA)
    run = await approve(await deploy(invoices(stored_in("dcba"))), asked)
    assert (run.status, till.paid) == ("completed", [groups])


def rounded(amount):
    return round(amount, -1)


Rounded = Annotated[int, AfterValidator(rounded)]

REREADINGS = {
    "rounds a number": (int, 17, Rounded),
    "adds a payee": (dict[str, int], {"ana": 5}, Annotated[dict[str, int], AfterValidator(lambda to: to | {"bo": 9})]),
    "reorders a list": (list[str], ["payer", "payee"], Annotated[list[str], AfterValidator(sorted)]),
    "reads it as another class": (Credit, Credit(amount=5), Wire | Credit),
}


@pytest.mark.parametrize(("old", "approved", "new"), REREADINGS.values(), ids=REREADINGS)
async def test_a_deploy_that_reads_a_payload_differently_does_not_pay_the_new_reading(deploy, till, old, approved, new):
    engine = await deploy(invoices(old, lambda: approved))
    await approve(engine, await engine.start("invoices", caller=ANA), background=True)
    await (await deploy(invoices(new))).tick()
    assert till.paid in ([], [approved])


async def test_a_yes_does_not_cover_a_payload_that_a_deploy_changed_after_the_question(deploy, till):
    def tips(kind):
        flow = Workflow("tips", Context[holder(kind), Till])
        flow.confirm("confirm", of="value", ask=lambda ctx: f"Tip {ctx.state.value}?", yes="tip", no="end", other="end")

        @flow.effect(of="value", guards=["confirm"], then="end", declined="end")
        async def tip(ctx, amount, operation_id: str) -> Receipt:
            ctx.deps.paid.append(amount)
            return Receipt("tipped")

        flow.end("end", Status.COMPLETED)
        return flow

    asked = await (await deploy(tips(int))).start("tips", caller=ANA, state={"value": 17})
    await (await deploy(tips(Rounded))).send(asked.id, "yes", caller=ANA)
    assert asked.reply == "Tip 17?"
    assert till.paid in ([], [17])


async def lose_a_write(engine, till):
    till.down = True
    run = await approve(engine, await engine.start("invoices", caller=ANA, state={"payout": 17}))
    till.down = False
    assert run.status == "outcome_unknown"
    return run


@pytest.mark.parametrize("version", [1, 2], ids=["same version", "upgraded"])
async def test_a_resend_after_a_deploy_carries_the_payload_that_was_approved(deploy, till, version):
    run = await lose_a_write(await deploy(invoices(int)), till)
    engine = await deploy(invoices(Rounded, version=version, idempotent_for=timedelta(hours=1)))
    with contextlib.suppress(Incompatible):
        await engine.resume(run.id, caller=OPS)
    assert till.paid in ([], [17])


async def test_a_write_that_is_resolved_after_a_deploy_is_not_booked_as_another_amount(deploy, till):
    run = await lose_a_write(await deploy(invoices(int)), till)
    run = await (await deploy(invoices(Rounded))).resolve(run.id, reference="paid", caller=OPS)
    assert run.operations[0].settled
    assert till.booked in ([], [17])


async def test_a_decision_on_an_approval_that_an_upgrade_voided_is_refused_and_asked_for_again(deploy, till):
    asked = await (await deploy(invoices(int, lambda: 5))).start("invoices", caller=ANA)
    engine = await deploy(invoices(int, version=2))
    with pytest.raises(Conflict, match="void"):
        await approve(engine, asked)
    assert await journal(engine, asked, "decision") == []
    (again,) = await engine.tick()
    assert await engine.approvals(caller=BOSS) == [again.approval] != [asked.approval]
    await approve(engine, again)
    assert till.paid == [5]


@pytest.mark.parametrize("background", [False, True], ids=["taken", "queued"])
async def test_a_decision_on_an_approval_that_back_voided_is_refused(till, background):
    async with Harness(invoices(int, lambda: 5), deps=till) as engine:
        asked = await engine.start("invoices", caller=ANA)
        await engine.back(asked.id, "prepare", caller=ANA, background=background)
        with pytest.raises(Conflict, match="void"):
            await approve(engine, asked)
        await engine.tick()
        assert ((await engine.get(asked.id, caller=ANA)).status, till.paid) == ("needs_approval", [])


# The first state


class Aliased(BaseModel):
    net: int = Field(validation_alias=AliasChoices("netAmount", AliasPath("sums", 0)))


class Legacy(BaseModel):
    net: int

    @model_validator(mode="before")
    @classmethod
    def rename(cls, data):
        return {"net": data["cents"]} if "cents" in data else data


def keeping(model):
    flow = Workflow("keeping", Context[model, None])
    flow.end("done", Status.COMPLETED)
    return flow


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (Camel, {"netAmount": 5}),
        (Camel, Camel(netAmount=5)),
        (Aliased, {"netAmount": 5}),
        (Aliased, {"sums": [5]}),
        (Legacy, {"cents": 5}),
        (Crossed, {"payee": "ana", "payer": "bo"}),
    ],
)
async def test_a_run_starts_from_whatever_the_states_model_accepts(model, given):
    async with Harness(keeping(model)) as engine:
        run = await engine.start("keeping", caller=ANA, state=given)
    assert run.state == dict(model.model_validate(given))


async def test_a_run_still_starts_from_the_names_of_aliased_fields_but_not_from_a_misspelt_one():
    async with Harness(keeping(Camel)) as engine:
        assert (await engine.start("keeping", caller=ANA, state={"net_amount": 5})).state == {"net_amount": 5}
        with pytest.raises(InvalidInput, match="no field 'netAmonut'"):
            await engine.start("keeping", caller=ANA, state={"netAmount": 5, "netAmonut": 6})
