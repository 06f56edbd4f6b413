"""The settings of one store."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from phasegate.graphs.gifts.catalog.currencies import CODES
from phasegate.graphs.gifts.catalog.text import web_link

PLACEHOLDER = re.compile(r"\{(id|handle|sku|title)\}")
_FIELDS = (
    "id", "sku", "handle", "title", "description", "price", "sale_price", "max_price", "currency", "url", "image_url",
    "category", "tags", "availability", "quantity", "published", "ships_to", "delivery_days",
)  # fmt: skip
_SYNONYMS = {"image": "image_url", "link": "url", "name": "title", "categories": "category"}


class StoreSettings(BaseModel):
    """Names a store's catalogue file, and supplies the values that the file does not state."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1, max_length=100)
    file: Path
    currency: str | None = Field(default=None, description="An ISO 4217 code, for prices that state none.")
    url: str | None = Field(default=None, description="A product's link, with {id}, {handle}, {sku} or {title}.")
    image: str | None = Field(default=None, description="An image's address: fixed, or a template like `url`.")
    ships_to: tuple[str, ...] = Field(default=(), description="ISO 3166 alpha-2 codes.")
    delivery_days: int | None = Field(default=None, ge=0, le=999)
    columns: dict[str, str] = Field(default_factory=dict, description="The file's heading for each field.")
    decimal_mark: Literal[".", ","] | None = Field(default=None, description="Settles prices such as 1.299.")
    encoding: str | None = Field(default=None, description="The file's encoding, such as cp1252. Detected if unset.")

    @field_validator("currency")
    @classmethod
    def _known_currency(cls, code: str | None) -> str | None:
        if code is not None and code.upper() not in CODES:
            raise ValueError(f"{code!r} is not a currency code. Write one such as USD or EUR")
        return code and code.upper()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                "\n".encode(name).decode(name, "replace")  # This also refuses codecs that are not for text files.
            except (LookupError, ValueError):
                raise ValueError(f"{name!r} is not an encoding. Write one such as utf-8, cp1252 or cp932") from None
        return name

    @field_validator("url", "image")
    @classmethod
    def _web_address(cls, template: str | None) -> str | None:
        if template is not None:
            filled = PLACEHOLDER.sub("x", template)
            if "{" in filled or "}" in filled:
                raise ValueError("only {id}, {handle}, {sku} and {title} can be filled in")
            if not web_link(filled):
                raise ValueError("write an http or https address, such as https://shop.example/products/{id}")
        return template

    @field_validator("ships_to", mode="before")
    @classmethod
    def _country_codes(cls, value: object) -> object:
        listed = [] if value is None else re.split(r"[,|\s]+", value.strip()) if isinstance(value, str) else value
        if not isinstance(listed, list | tuple | set):
            return listed
        # YAML reads NO, the code for Norway, as false.
        codes = ["NO" if code is False else str(code).upper() for code in listed]
        for code in codes:
            if not re.fullmatch("[A-Z]{2}", code):
                raise ValueError(f"{code!r} is not a country code. Write two letters, such as US or FR")
        return tuple("GB" if code == "UK" else code for code in codes)

    @field_validator("columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        columns = {_SYNONYMS.get(name, name): heading for name, heading in columns.items()}
        for name in columns:
            if name not in _FIELDS:
                guess = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, _FIELDS, 1))
                raise ValueError(f"{name!r} is not a field.{guess} Write `field: heading`, for {', '.join(_FIELDS)}")
        return columns
