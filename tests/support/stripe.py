"""Stripe's refund API on loopback, with its idempotency rules and the ways in which a call goes wrong.

with FakeStripe() as stripe:
    hold = stripe.hold("after")     # the next POST pays, then hangs
    ...                             # start a process with `stripe.env`
    hold.wait()                     # now kill it
    hold.release()
    assert stripe.paid("pi_a101") == 4800
"""

import copy
import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Hold:
    def __init__(self):
        self.reached = threading.Event()
        self._released = threading.Event()

    def wait(self, timeout=30):
        """Block until a request is held. From async code, call it with `asyncio.to_thread`."""
        assert self.reached.wait(timeout), "no request reached the hold"

    def release(self):
        self._released.set()

    def _stay(self):
        self.reached.set()
        self._released.wait()


@dataclass
class Request:
    method: str
    path: str
    params: dict
    headers: dict


@dataclass
class _Fault:
    holds: dict = field(default_factory=dict)
    error: tuple | None = None
    pays: bool = True
    loses_reply: bool = False


def _error(status, code=None, kind=None, message="The request failed."):
    kind = kind or {402: "card_error"}.get(status, "api_error" if status >= 500 else "invalid_request_error")
    return status, {"error": {"type": kind, "code": code, "message": message}}


class FakeStripe:
    """`hold`, `lose_reply` and `fail` each apply to one POST that is not a replay, in the order of the calls."""

    key = "sk_test_Loopback123"

    def __init__(self):
        self.status = "succeeded"  # of new refunds
        self.idempotent = True
        self.page_size = 100  # the most on a page, whatever is asked for
        self.lists_refunds = True  # False: lists come back empty, so a lookup misses
        self.read_error = None  # an HTTP status for every GET
        self.next_read_errors = []  # an HTTP status, or None for no error, for each of the next GETs
        self.charges = None  # {payment_intent: cents} refuses other payments and overpayment; None takes anything
        self.currency = "usd"  # of every payment
        self.account = None  # the Connect account that holds every payment
        self.reads_payments = True  # False: the key is restricted to refunds
        self.ledger = []  # refund objects, oldest first
        self.requests = []
        self._keys = {}  # key: [parameters, first response or None while in flight]
        self._faults = deque()
        self._holds = []
        self._lock = threading.RLock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stripe = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"STRIPE_API_KEY": self.key, "STRIPE_API_BASE": self.url}
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for hold in self._holds:
            hold.release()
        self._server.shutdown()
        self._server.server_close()

    @property
    def posts(self):
        return [request for request in self.requests if request.method == "POST"]

    def paid(self, payment_intent=None):
        """The cents of the refunds that succeeded."""
        return self._total(payment_intent, {"succeeded"})

    def add_refund(self, payment_intent, amount, status="succeeded", metadata=None):
        with self._lock:
            refund = {
                "id": f"re_{len(self.ledger) + 1:06}",
                "object": "refund",
                "amount": amount,
                "created": int(time.time()),
                "currency": self.currency,
                "payment_intent": payment_intent,
                "status": status,
                "metadata": metadata or {},
            }
            self.ledger.append(refund)
            return refund

    def set_status(self, refund_id, status):
        self._by_id(refund_id)["status"] = status

    def forget_keys(self):
        """As if 24 hours had passed."""
        with self._lock:
            self._keys.clear()

    def hold(self, when):
        """Stop a request "before" or "after" it pays. Once released it carries on, even if its client has died."""
        assert when in ("before", "after")
        hold = Hold()
        self._holds.append(hold)
        self._faults.append(_Fault(holds={when: hold}))
        return hold

    def lose_reply(self):
        """Pay, then close the connection."""
        self._faults.append(_Fault(loses_reply=True))

    def fail(self, status, *, code=None, kind=None, paid=False, message="The request failed."):
        """Answer with an error, with `paid` after paying. Its key replays it, unless it is 401, 403, 409 or 429."""
        self._faults.append(_Fault(error=_error(status, code, kind, message), pays=paid))

    def _answer(self, request):
        """A status and a body, or None to hang up."""
        self.requests.append(request)
        key = request.headers.get("authorization", "").removeprefix("Bearer ")
        if key != self.key:
            return _error(401, message=f"Invalid API Key provided: {key}")
        if request.headers.get("stripe-account") != self.account:
            return _error(400, "resource_missing", message="No such payment_intent in this account.")
        if (request.method, request.path) == ("POST", "/v1/refunds"):
            return self._post(request)
        if request.method == "GET" and self.next_read_errors and (status := self.next_read_errors.pop(0)):
            return _error(status)
        if request.method == "GET" and self.read_error:
            return _error(self.read_error)
        if request.method == "GET" and request.path.startswith("/v1/payment_intents/"):
            return self._payment(request.path.rpartition("/")[2])
        with self._lock:
            if (request.method, request.path) == ("GET", "/v1/refunds"):
                return copy.deepcopy(self._list(request.params))
            if request.method == "GET" and (refund := self._by_id(request.path.removeprefix("/v1/refunds/"))):
                return 200, copy.deepcopy(refund)
        return _error(404, "resource_missing" if request.path.startswith("/v1/refunds/") else None)

    def _payment(self, payment_intent):
        if not self.reads_payments:
            return _error(403, message="The key lacks the permission to read PaymentIntents.")
        if self.charges is not None and payment_intent not in self.charges:
            return _error(404, "resource_missing")
        return 200, {"id": payment_intent, "object": "payment_intent", "currency": self.currency}

    def _post(self, request):
        key = request.headers.get("idempotency-key") if self.idempotent else None
        entry = [request.params, None]
        with self._lock:
            if key and (first := self._keys.setdefault(key, entry)) is not entry:
                if first[0] != request.params:
                    return _error(400, kind="idempotency_error", message="The key was used with other parameters.")
                return first[1] or _error(409, "idempotency_key_in_use")
            fault = self._faults.popleft() if self._faults else _Fault()
        if "before" in fault.holds:
            fault.holds["before"]._stay()
        created = self._create(request.params) if fault.pays else None
        if "after" in fault.holds:
            fault.holds["after"]._stay()
        response = fault.error or created
        with self._lock:
            entry[1] = response
            if response[0] in (401, 403, 409, 429):  # turned away before the key is stored
                self._keys.pop(key, None)
        return None if fault.loses_reply else response

    def _create(self, params):
        payment_intent, amount = params.get("payment_intent"), params.get("amount", "")
        if not payment_intent:
            return _error(400, "parameter_missing")
        if not amount.isdecimal() or int(amount) < 1:
            return _error(400, "parameter_invalid_integer")
        metadata = {name[9:-1]: value for name, value in params.items() if name.startswith("metadata[")}
        with self._lock:
            if self.charges is not None:
                if payment_intent not in self.charges:
                    return _error(400, "resource_missing")
                taken = self._total(payment_intent, {"succeeded", "pending", "requires_action"})
                if int(amount) > (left := self.charges[payment_intent] - taken):
                    return _error(400, "amount_too_large" if left else "charge_already_refunded")
            return 200, copy.deepcopy(self.add_refund(payment_intent, int(amount), self.status, metadata))

    def _list(self, params):
        payment_intent = params.get("payment_intent")
        if self.charges is not None and payment_intent and payment_intent not in self.charges:
            return _error(400, "resource_missing")
        found = self._of(payment_intent)[::-1] if self.lists_refunds else []
        found = [refund for refund in found if refund["created"] >= int(params.get("created[gte]", 0))]
        if after := params.get("starting_after"):
            found = [refund for refund in found if refund["id"] < after]
        size = min(int(params.get("limit", 10)), self.page_size)
        return 200, {"object": "list", "url": "/v1/refunds", "data": found[:size], "has_more": len(found) > size}

    def _of(self, payment_intent):
        return [refund for refund in self.ledger if payment_intent in (None, refund["payment_intent"])]

    def _total(self, payment_intent, statuses):
        return sum(refund["amount"] for refund in self._of(payment_intent) if refund["status"] in statuses)

    def _by_id(self, refund_id):
        return next((refund for refund in self.ledger if refund["id"] == refund_id), None)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        if len(sent := self.rfile.read(length)) < length:  # the client was killed between its headers and its body
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.stripe._answer(
            Request(self.command, url.path, dict(parse_qsl(sent.decode() or url.query)), headers)
        )
        if answer is None:
            return
        body = json.dumps(answer[1]).encode()
        with suppress(ConnectionError):  # the client may have been killed
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = _serve  # noqa: N815

    def log_message(self, *_):
        pass
