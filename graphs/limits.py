"""The `limits:` section of a workflow's settings. Each workflow subclasses it to change the defaults."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from phasegate import Limits

Count = Annotated[int, Field(gt=0, strict=True)]
Seconds = Annotated[float, Field(gt=0, strict=True, allow_inf_nan=False)]


class LimitSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    steps: Count = Limits.steps
    seconds: Seconds = Limits.seconds
    calls: Count = Limits.calls
    output_tokens: Count = Limits.output_tokens
    result_chars: Count = Limits.result_chars
    context_tokens: Count = Limits.context_tokens
    tokens: Count | None = Limits.tokens
    cost: Decimal | None = Field(default=None, gt=0)
