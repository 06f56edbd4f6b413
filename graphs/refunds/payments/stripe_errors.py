"""Sorts Stripe's errors into refusals, mistakes in the set-up, and answers that settle nothing."""

import re
from typing import NamedTuple

from phasegate import Declined
from phasegate.graphs.refunds.payments.protocol import FOR_OPERATORS, PaymentError, PaymentSetupError, RateLimited

_NOT_A_VERDICT = {"idempotency_error", "idempotency_key_in_use", "lock_timeout", "rate_limit", "api_error"}
_KEY = re.compile(r"\b[rs]k_(?:live|test|org)_[\w*]+")
_WRONG_KEY = (
    "Stripe rejected the API key. Set STRIPE_API_KEY to a key that may read and write refunds, and check "
    "`refunds.stripe_account` if it is set"
)
_NO_PAYMENT = (
    "Stripe cannot find the payment. Check that STRIPE_API_KEY is for the payment's mode (test or live), that "
    "`refunds.stripe_account` names the Connect account if the payment is in one, and that the order holds a "
    "PaymentIntent's id (pi_...)"
)
_WRONG_ACCOUNT = "Stripe cannot use this account. Check `refunds.stripe_account`, and the account in the Dashboard"
_WRONG_ADDRESS = "The server does not know the request's address. Check STRIPE_API_BASE"
_REMEDY_BY_STATUS = {401: _WRONG_KEY, 403: _WRONG_KEY, 404: _WRONG_ADDRESS}
_REMEDY_BY_CODE = {
    **dict.fromkeys(("api_key_expired", "platform_api_key_expired", "secret_key_required"), _WRONG_KEY),
    **dict.fromkeys(("resource_missing", "livemode_mismatch"), _NO_PAYMENT),
    **dict.fromkeys(("account_invalid", "platform_account_required", "testmode_charges_only"), _WRONG_ACCOUNT),
    "balance_insufficient": "The shop's Stripe balance does not cover the refund. Add funds",
    "tls_version_unsupported": "Stripe needs TLS 1.2 or later. Upgrade this machine's OpenSSL",
}


class _Answer(NamedTuple):
    status: int | None
    code: str
    kind: str | None
    summary: str
    """What Stripe said, for operators. It holds no API key."""


def of_refund(error: Exception, key: str) -> Declined | PaymentError:
    """Translate a failure to create a refund. It is `Declined` only if Stripe refused the refund itself."""
    answer = _read(error, key)
    is_verdict = answer.status in (400, 402) and answer.kind and not _NOT_A_VERDICT & {answer.code, answer.kind}
    if not is_verdict or _remedy(answer):
        return of_call(error, key)
    why = f" ({answer.code})" if answer.code else ""
    return Declined(f"The payment provider refused the refund{why}.{FOR_OPERATORS}{answer.summary}")


def of_call(error: Exception, key: str) -> PaymentError:
    """Translate a failure that says nothing about whether the customer is owed the refund."""
    answer = _read(error, key)
    if remedy := _remedy(answer):
        return PaymentSetupError(f"{remedy}. Then resume the run. {answer.summary}")
    kind = RateLimited if answer.status == 429 else PaymentError
    return kind(f"Stripe gave no verdict on the refund. Resume the run to look it up. {answer.summary}")


def _remedy(answer: _Answer) -> str | None:
    if (answer.status or 0) >= 500:  # The request may have been carried out, whatever the code says.
        return None
    return _REMEDY_BY_CODE.get(answer.code) or _REMEDY_BY_STATUS.get(answer.status or 0)


def _read(error: Exception, key: str) -> _Answer:
    import stripe

    if not isinstance(error, stripe.StripeError) or error.http_status is None:
        return _Answer(None, "", None, f"The call ended in {type(error).__name__}.")
    body = error.error.to_dict() if error.error else {}
    code = body["code"] if re.fullmatch(r"(?![rs]k_)[a-z_]{1,60}", str(body.get("code") or "")) else ""
    facts = ", ".join(filter(None, (f"HTTP {error.http_status}", code or type(error).__name__, error.request_id)))
    # Stripe's message can quote the key that it was sent.
    message = _KEY.sub("***", " ".join(str(body.get("message") or "no message").replace(key, "***").split()))
    return _Answer(error.http_status, code, body.get("type"), f"Stripe answered ({facts}): {message[:400]}")
