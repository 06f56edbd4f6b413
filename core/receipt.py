from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Receipt:
    """A provider's word on a write. `pending` means that it has the request and has not finished it."""

    reference: str
    _: KW_ONLY
    pending: bool = False
