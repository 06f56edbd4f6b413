"""Payment providers: the protocol that one implements, a sandbox, and Stripe."""

from phasegate.graphs.refunds.payments.protocol import PaymentCurrencies, PaymentError, PaymentLedger, Payments
from phasegate.graphs.refunds.payments.sandbox import SandboxPayments
from phasegate.graphs.refunds.payments.stripe import StripePayments

__all__ = ["PaymentCurrencies", "PaymentError", "PaymentLedger", "Payments", "SandboxPayments", "StripePayments"]
