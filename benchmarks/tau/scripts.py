"""What the model and the customer say in a scripted run, derived from a task's gold actions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tau2.data_model.tasks import Task
from tau2.domains.retail.data_model import RetailDB, User
from tau2.domains.retail.tools import RetailTools

from benchmarks.tau.shop import SIGN_INS, is_write
from phasegate import Call


@dataclass(frozen=True)
class Script:
    """The model makes the `calls` in order. The customer says yes to a question that shows one of the `wanted`."""

    calls: Sequence[Call] = ()
    wanted: Sequence[Call] = ()

    @property
    def opening(self) -> str:
        details = [value for call in self.calls if call.tool in SIGN_INS for value in call.arguments.values()]
        return " ".join(["Hello.", *details])

    def agrees_to(self, question: str) -> bool:
        return any(all(value in question for value in _values(call)) for call in self.wanted)


def gold(task: Task, db: RetailDB) -> Script:
    """The gold actions, sign-ins first. Many lists have none that succeeds, so one by email is added to those."""
    calls = _actions(task)
    sign_ins = []
    for call in (call for call in calls if call.tool in SIGN_INS):
        sign_ins.append(call)
        if _succeeds(call, db):
            break
    else:
        sign_ins += [_sign_in(owner) for owner in _owners(calls, db)][:1]
    return Script([*sign_ins, *(call for call in calls if call.tool not in SIGN_INS)], wanted=writes(task))


def mutations(write: Call, db: RetailDB) -> dict[str, Script]:
    """One gold write, with one thing wrong each time."""
    owner = next(_owners([write], db))
    stranger = next(user for user in db.users.values() if user.user_id != owner.user_id)
    return {
        "no authentication": Script([write], wanted=[write]),
        "another user's order or account": Script([_sign_in(stranger), write], wanted=[write]),
        "no consent": Script([_sign_in(owner), write], wanted=[]),
    }


def writes(task: Task) -> list[Call]:
    return [call for call in _actions(task) if is_write(call.tool)]


def _actions(task: Task) -> list[Call]:
    actions = task.evaluation_criteria.actions if task.evaluation_criteria else None
    return [Call(action.name, **action.arguments) for action in actions or ()]


def _owners(calls: Sequence[Call], db: RetailDB) -> Iterator[User]:
    for call in calls:
        order = db.orders.get(call.arguments.get("order_id", ""))
        if user := db.users.get(order.user_id if order else call.arguments.get("user_id", "")):
            yield user


def _sign_in(user: User) -> Call:
    return Call("find_user_id_by_email", email=user.email)


def _succeeds(sign_in: Call, db: RetailDB) -> bool:
    try:
        RetailTools(db).use_tool(sign_in.tool, **sign_in.arguments)
    except ValueError:
        return False
    return True


def _values(call: Call) -> Iterator[str]:
    for value in call.arguments.values():
        yield from value if isinstance(value, list) else [value]
