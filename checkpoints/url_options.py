"""Translates the options that hosts and other drivers put after a Postgres URL's `?` into those of libpq."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from phasegate.core.errors import InvalidInput, log
from phasegate.core.text import did_you_mean

SCHEMA_KEYS = ("schema", "currentSchema")

_PRISMA = {"schema", "pgbouncer", "connection_limit", "pool_timeout", "socket_timeout", "sslaccept"}
# These tune another driver's pool or its prepared statements, or only say where the URL came from.
_UNNEEDED = {
    *_PRISMA,
    *SCHEMA_KEYS,
    *("max_connection_lifetime", "max_idle_connection_lifetime", "statement_cache_size", "command_timeout"),
    *("prepared_statement_cache_size", "max_cached_statement_lifetime", "max_cacheable_statement_size"),
    *("prepare_threshold", "prepareThreshold", "supa", "workaround", "pool_mode", "pool", "uselibpqcompat"),
}
_RENAMED = {
    "timeout": "connect_timeout",
    "connectTimeout": "connect_timeout",
    "ApplicationName": "application_name",
    "channelBinding": "channel_binding",
    "database": "dbname",
}
_SERVER_SETTINGS = ("search_path", "statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout")
_SSL_MODES = {mode: mode for mode in ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")}
_SSL_MODES |= dict.fromkeys(("true", "1", "on", "required", "no-verify"), "require")
_SSL_MODES |= dict.fromkeys(("false", "0", "off"), "disable")

Query = Mapping[str, str | tuple[str, ...]]


def for_libpq(query: Query) -> Query:
    """Translate the options. Raises InvalidInput for one that might have been meant to protect the connection."""
    from psycopg.pq import Conninfo

    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    # Only `host` and `port` can be lists. For the rest, the last value wins, as it does in libpq.
    given = {key: value if isinstance(value, str) else value[-1] for key, value in query.items()}
    options = {new: given.pop(old) for old, new in _RENAMED.items() if old in given} | given
    _translate_tls(options)
    for key in filter(options.__contains__, _SERVER_SETTINGS):
        value = options.pop(key).replace("\\", "\\\\").replace(" ", "\\ ")
        options["options"] = f"{options.get('options', '')} -c {key}={value}".lstrip()
    for key in options.keys() - known - _UNNEEDED:
        _leave_out(key, known)
    lists = {key: query[key] for key in ("host", "port") if key in query}
    return {key: value for key, value in options.items() if key in known} | lists


def _translate_tls(options: dict[str, str]) -> None:
    if "sslidentity" in options:
        raise InvalidInput(
            "The database URL's `sslidentity` is a PKCS12 file, which the Postgres driver cannot read. Convert it to "
            "PEM files, and name them with `sslcert` and `sslkey`."
        )
    if "sslcert" in options and options.keys() & _PRISMA and not options.keys() & {"sslkey", "sslrootcert"}:
        options["sslrootcert"] = options.pop("sslcert")  # To Prisma it is the server's certificate, not the client's.
    if (mode := options.get("sslmode", options.pop("ssl", None))) is not None:
        if (mode := mode.lower().replace("_", "-")) not in _SSL_MODES:
            raise InvalidInput(
                "The database URL's `ssl` or `sslmode` is not valid. Write disable, prefer, require, verify-ca or "
                "verify-full."
            )
        options["sslmode"] = _SSL_MODES[mode]
    if options.get("sslaccept") == "strict" and options.get("sslmode") != "disable":
        options["sslmode"] = "verify-full"


def _leave_out(key: str, known: Collection[str]) -> None:
    if key.lower().startswith(("ssl", "tls")) or get_close_matches(key.lower(), known, cutoff=0.8):
        hint = did_you_mean(key.lower(), known) or " Remove it, or use `sslmode`."
        raise InvalidInput(f"The database URL has the option {key[:40]!r}, which Postgres does not know.{hint}")
    log.warning("The database URL's option %r is ignored, because Postgres does not know it.", key[:40])
