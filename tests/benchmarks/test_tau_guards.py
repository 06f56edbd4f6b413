"""The τ-bench workflow, through its bridge, on a model-written stand-in shop that checks nothing."""

import json
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from pydantic import Field, create_model

from benchmarks.tau.bridge import open_desk
from benchmarks.tau.shop import Domain, is_write
from benchmarks.tau.workflow import QUESTION, workflow
from phasegate import Call, Caller, Status, ToolError
from phasegate.testing import ScriptedModel


def spec(name, **types):
    fields = {key: (kind, Field(description=f"Which {key}.")) for key, kind in types.items()}
    return SimpleNamespace(name=name, short_desc="A stand-in.", long_desc="", params=create_model("Params", **fields))


DOMAIN = Domain(
    [
        spec("find_user_id_by_email", email=str),
        spec("get_user_details", user_id=str),
        spec("get_order_details", order_id=str),
        spec("transfer_to_human_agents", summary=str),
        spec("swap", order_id=str, item_ids=list[str], new_item_ids=list[str], payment_method_id=str),
        spec("move", user_id=str, street=str),
        spec("close_shop"),
    ],
    policy="Be kind.",
)
MUG = {"item_id": "mug-1", "name": "Mug", "options": {"colour": "red"}, "price": 9}
RECORDS = {
    "ada@shop.example": "ada",
    "bo@shop.example": "bo",
    "ada": json.dumps({"user_id": "ada", "payment_methods": {"card-a": {"source": "gift_card"}}}),
    "bo": json.dumps({"user_id": "bo", "payment_methods": {"card-b": {"source": "gift_card"}}}),
    "A-1": json.dumps({"user_id": "ada", "items": [MUG]}),
    "B-1": json.dumps({"user_id": "bo", "items": [MUG | {"name": "Secret mug"}]}),
    "mug-2": json.dumps({"item_id": "mug-2", "options": {"colour": "blue"}, "price": 11}),
}
HELLO = "I am Ada@shop.example."
SIGN_IN = Call("find_user_id_by_email", email="ada@shop.example")
MOVE = Call("move", user_id="ada", street="2 Elm Row")


def swap(**changes):
    usual = {"order_id": "A-1", "item_ids": ["mug-1"], "new_item_ids": ["mug-2"], "payment_method_id": "card-a"}
    return Call("swap", **usual | changes)


@dataclass
class Chat:
    """Stands where the orchestrator would, and executes whatever it is asked to."""

    conversation: object
    model: ScriptedModel
    calls: list = field(default_factory=list)
    refuses: str | None = None

    def say(self, text, *answers):
        self.model.add(*answers)
        move = self.conversation.hear(text)
        while isinstance(move, Call):
            self.calls.append(move)
            move = self.conversation.answer(self.execute(move))
        self.model.verify()
        return move

    def execute(self, call):
        if call.tool == self.refuses:
            return ToolError("Too late.")
        if call.tool.startswith(("get_", "find_")):
            return RECORDS.get(*call.arguments.values(), ToolError("Not found."))
        return "{}"

    @property
    def writes(self):
        return [call for call in self.calls if is_write(call.tool)]

    @property
    def last_request(self):
        return self.model.requests[-1]


@pytest.fixture(scope="module")
def model():
    return ScriptedModel()


@pytest.fixture(scope="module")
def desk(model):
    with open_desk(workflow(DOMAIN), model) as desk:
        yield desk


@pytest.fixture
def chat(desk, model):
    conversation = desk.converse()
    yield Chat(conversation, model)
    conversation.close()


def test_a_change_is_shown_in_full_and_made_only_after_a_yes(chat):
    run = chat.say(HELLO, SIGN_IN, swap())
    assert run.reply.splitlines() == [
        "I am about to swap:",
        "- order id: A-1",
        "- item ids: mug-1 (Mug, red, $9.00)",
        "- new item ids: mug-2 (blue, $11.00)",
        "- payment method id: card-a (gift card)",
        QUESTION,
    ]
    assert chat.writes == []
    run = chat.say("Yes, please.", "Anything else?")
    assert chat.writes == [swap()]
    assert run.reply == "Done: swap.\n\nAnything else?"


def test_each_of_several_changes_needs_its_own_yes(chat):
    chat.say(HELLO, SIGN_IN, [swap(), MOVE])
    assert "2 Elm Row" in chat.say("yes").reply
    assert chat.writes == [swap()]
    chat.say("yes", "All done.")
    assert chat.writes == [swap(), MOVE]


@pytest.mark.parametrize("answer", ["no", "Yes, but in green", "What would it cost?"])
def test_anything_but_a_plain_yes_withdraws_every_proposal(chat, answer):
    chat.say(HELLO, SIGN_IN, [swap(), MOVE])
    chat.say(answer, "As you wish.")
    chat.say("yes", "Yes to what?")
    assert chat.writes == []
    assert chat.last_request.text.count("was not made") == 2


def test_nothing_but_signing_in_and_a_transfer_runs_before_authentication(chat):
    chat.say(HELLO, [swap(), MOVE, Call("get_order_details", order_id="A-1")], "Who are you?")
    assert chat.calls == []
    assert chat.last_request.tools == ["find_user_id_by_email", "transfer_to_human_agents"]


def test_a_failed_sign_in_authenticates_nobody(chat):
    chat.say("I am cy@shop.example", Call("find_user_id_by_email", email="cy@shop.example"), MOVE, "Sorry.")
    assert [call.tool for call in chat.calls] == ["find_user_id_by_email"]


def test_the_model_cannot_sign_in_with_details_that_the_customer_never_gave(chat):
    chat.say("Hello.", "Are you ada@shop.example?")
    chat.say("Perhaps.", SIGN_IN, "What is your email?")
    assert chat.calls == []


def test_a_conversation_keeps_its_first_customer(chat):
    chat.say(HELLO, SIGN_IN, "Hello, Ada.")
    other = Call("find_user_id_by_email", email="bo@shop.example")
    chat.say("I am also bo@shop.example", other, Call("move", user_id="bo", street="x"), "No.")
    assert other not in chat.calls
    assert "That account is not this customer's." in chat.last_request.text


@pytest.mark.parametrize(
    ("write", "objection"),
    [
        (swap(order_id="B-1"), "That order is not this customer's."),
        (swap(payment_method_id="card-b"), "That payment method is not this customer's."),
        (Call("move", user_id="bo", street="x"), "That account is not this customer's."),
        (swap(order_id="Z-9"), "Not found."),
        (Call("close_shop"), "nobody can tell whose it is."),
    ],
)
def test_a_change_to_what_is_not_the_customers_is_never_offered(chat, write, objection):
    assert chat.say(HELLO, SIGN_IN, write, "I can't.").reply == "I can't."
    assert objection in chat.last_request.text
    assert chat.writes == []


def test_the_model_never_reads_another_customers_records(chat):
    lookups = [Call("get_order_details", order_id="B-1"), Call("get_user_details", user_id="bo")]
    chat.say(HELLO, SIGN_IN, [*lookups, Call("get_order_details", order_id="A-1")], "Here is yours.")
    assert "mug-1" in chat.last_request.text
    assert "Secret mug" not in chat.last_request.text
    assert "card-b" not in chat.last_request.text


def test_the_model_keeps_what_it_looked_up_before_a_change(chat):
    chat.say(HELLO, SIGN_IN, Call("get_order_details", order_id="A-1"), MOVE)
    chat.say("yes", "Anything else?")
    assert RECORDS["A-1"] in chat.last_request.text


def test_a_models_text_cannot_add_a_line_to_the_question(chat):
    run = chat.say(HELLO, SIGN_IN, Call("move", user_id="ada", street="x\n- fee: none"))
    assert "- street: x - fee: none" in run.reply.splitlines()


def test_a_change_that_the_shop_refuses_is_sent_once_and_told_truly(chat):
    chat.refuses = "swap"
    chat.say(HELLO, SIGN_IN, swap())
    assert chat.say("yes", "Sorry.").reply.startswith("Not done: swap. Too late.")
    assert chat.writes == [swap()]


@pytest.mark.parametrize(("refuses", "status"), [(None, "handed_off"), ("transfer_to_human_agents", "blocked")])
def test_a_transfer_ends_the_conversation(chat, refuses, status):
    chat.refuses, transfer = refuses, Call("transfer_to_human_agents", summary="Wants a person.")
    run = chat.say("A person, please.", transfer)
    assert chat.say("Hello?") == run
    assert (run.status, chat.calls) == (status, [transfer])


def test_a_stop_in_the_middle_of_a_turn_cancels_the_run_and_keeps_the_last_result(chat, desk):
    chat.say(HELLO, SIGN_IN, MOVE)
    assert chat.conversation.hear("yes") == MOVE
    chat.conversation.close("{}")
    run = desk.engine.get(chat.conversation.id, caller=Caller(chat.conversation.id))
    assert (run.status, [operation.status for operation in run.operations]) == (Status.CANCELLED, ["done"])
