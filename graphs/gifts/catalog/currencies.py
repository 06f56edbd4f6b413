"""Currency codes, and the signs that shops write for them."""

import unicodedata


def _codes(text: str) -> tuple[str, ...]:
    return tuple(text.split())


CODES = frozenset(
    _codes("""
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF
    CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK
    HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL
    MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON
    RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH
    UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
    """)
)
_PLACES = {
    **dict.fromkeys(_codes("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"), 0),
    **dict.fromkeys(_codes("BHD IQD JOD KWD LYD OMR TND"), 3),
}
# The currencies that each sign can stand for, with the usual one first. A leading "?" means that none is usual.
_SIGNS = {
    sign: _codes(codes)
    for signs, codes in {
        "$ dollar dollars": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP JMD TTD BBD BSD BZD FJD NAD XCD BRL",
        "us$ $us u$s usd$": "USD", "c$ ca$ can$ cad$ $ca": "CAD", "a$ au$ aud$": "AUD", "nz$": "NZD", "s$ sg$": "SGD",
        "hk$": "HKD", "nt$": "TWD", "mx$": "MXN", "r$ reais": "BRL", "€ euro euros": "EUR", "£": "GBP EGP GIP",
        "¥": "JPY CNY", "円 jp¥ yen": "JPY", "元": "CNY TWD", "cn¥ rmb": "CNY", "₩ 원": "KRW", "₹": "INR",
        "rs": "? INR PKR LKR NPR MUR", "kr": "? SEK NOK DKK ISK", "fr": "? CHF XAF XOF", "sfr": "CHF",
        "fcfa cfa": "? XOF XAF", "zł zl": "PLN", "kč": "CZK", "ft": "HUF", "lei": "RON MDL", "лв": "BGN",
        "₽ руб р": "RUB BYN", "₴ грн": "UAH", "₺ tl": "TRY", "₪": "ILS", "₫ đ vnđ": "VND", "฿": "THB", "₱": "PHP",
        "rp": "IDR", "rm": "MYR", "r": "ZAR", "₦": "NGN", "ksh": "KES", "৳ tk": "BDT", "s/": "PEN",
        "sr": "SAR SCR", "رس": "SAR", "ريال": "? SAR QAR OMR YER", "دإ": "AED", "dh dhs درهم": "? AED MAD",
        "kd دك": "KWD", "جم جنيه e£": "EGP",
    }.items()
    for sign in signs.split()
}  # fmt: skip


def meanings(sign: str) -> tuple[str, ...]:
    """List the currencies that a code or sign can stand for. The result is empty for any other text."""
    sign = unicodedata.normalize("NFKC", sign).replace(" ", "").replace(".", "")
    if sign.upper() in CODES:
        return (sign.upper(),)
    return _SIGNS.get(sign.lower(), ())


def choose(possible: tuple[str, ...], *stated: str | None) -> str | None:
    """Pick a price's currency: the first of `stated` that its sign allows, or else the sign's usual currency."""
    for code in stated:
        if code and (not possible or code in possible):
            return code
    return possible[0] if possible and possible[0] != "?" else None


def places(currency: str | None) -> int:
    """How many decimal places the currency has."""
    return _PLACES.get(currency or "", 2)
