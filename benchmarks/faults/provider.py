"""Stripe on a bad day. It pays whatever it is asked to, so nothing but the engine keeps an order within its total."""

import random
import threading
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace

from benchmarks.faults.plan import CALL_SECONDS, Refund
from tests.support.stripe import FakeStripe, Hold, Request

PENDING_SECONDS = 4
FAILED_READS = 0.03


class Provider(FakeStripe):
    """A client puts its process id before the path, so that a strike can be aimed at it."""

    def __init__(self, refunds: list[Refund], rng: random.Random) -> None:
        self._request = threading.local()  # each request has a thread
        super().__init__()
        self.struck: Counter[str] = Counter()
        self.in_flight: Counter[tuple[str, int]] = Counter()
        self.before_answering: Callable[[int], None] = lambda pid: None
        """Called when a payment has been made or looked up, and its client does not know the result yet."""
        self._planned = {refund.payment: deque(refund.provider_faults) for refund in refunds}
        self._stalled: dict[tuple[str, int], Hold] = {}
        self._rng = rng

    @property
    def _faults(self) -> deque:
        return self._request.faults

    @_faults.setter
    def _faults(self, faults: deque) -> None:
        self._request.faults = faults

    def _answer(self, request: Request) -> tuple | None:
        _, pid, path = request.path.split("/", 2)
        self._faults = deque()
        if request.method == "GET" and self._rng.random() < FAILED_READS:
            self._count("failed read")
            return self._rng.choice([429, 500]), {"error": {"type": "api_error", "message": "Try again."}}
        answer = super()._answer(replace(request, path=f"/{path}"))
        if request.method == "POST" or "pending" in str(answer):
            self.before_answering(int(pid))
        return answer

    def _post(self, request: Request) -> tuple | None:
        payment = request.params["payment_intent"], int(request.params["amount"])
        with self._lock:
            stalled = self._stalled.pop(payment, None)
            is_new = request.headers.get("idempotency-key") not in self._keys
            fault = self._planned[payment].popleft() if is_new and self._planned.get(payment) else None
            self._arrange(fault, payment)
            self.in_flight[payment] += 1
        try:
            answer = super()._post(request)
        finally:
            with self._lock:
                self.in_flight[payment] -= 1
        if stalled is not None:
            stalled.release()
        if fault is None and answer is not None and answer[0] == 409:
            self._count("409")
        return answer

    def _arrange(self, fault: str | None, payment: tuple[str, int]) -> None:
        self._request.pending = fault == "pending"
        match fault:
            case None:
                return
            case "timeout":  # the worst kind: it pays late, once the client has given up and sent it again
                hold = self._stalled[payment] = self.hold("before")
                _after(5 * CALL_SECONDS, hold.release)
            case "lost reply":
                self.lose_reply()
            case "409" | "429" | "402":
                self.fail(int(fault))
            case "500 unpaid" | "500 paid":
                self.fail(500, paid=fault == "500 paid")
        self._count(fault)

    def add_refund(self, payment_intent: str, amount: int, status: str, metadata: dict) -> dict:
        refund = super().add_refund(payment_intent, amount, "pending" if self._request.pending else status, metadata)
        if self._request.pending:
            _after(PENDING_SECONDS, lambda: refund.update(status="succeeded"))
        return refund

    def _count(self, fault: str) -> None:
        with self._lock:
            self.struck[fault] += 1


def _after(seconds: float, action: Callable[[], None]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
