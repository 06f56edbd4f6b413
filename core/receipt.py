from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Receipt:
    """What a provider says about a write. An effect and its `lookup` return one.

    Args:
        reference: The provider's own id for the write.
        pending: The provider has accepted the request and has not finished it. The run waits, and looks it up again.
    """

    reference: str
    _: KW_ONLY
    pending: bool = False
