"""URLs in the forms that hosts hand out. Those that connect have a local server in place of the host."""

import datetime
import ipaddress
import os
import tempfile
from pathlib import Path

import psycopg
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from phasegate import Engine
from phasegate.checkpoints.connecting import read_url
from phasegate.checkpoints.database import Database
from phasegate.errors import DatabaseError, InvalidInput
from tests.support.flows import ANA, echo
from tests.support.postgres import Postgres, _unprivileged

TLS = {"sslmode": "require"}


@pytest.mark.parametrize(
    ("pasted", "options"),
    [
        ("postgres://{}?sslmode=require&supa=base-pooler.x", TLS),
        ('POSTGRES_PRISMA_URL="postgres://{}?sslmode=require&pgbouncer=true&connection_limit=1"\n', TLS),
        ("psql 'postgresql://{}?sslmode=require&channel_binding=require'", TLS | {"channel_binding": "require"}),
        ("postgresql://{}?options=endpoint%3Dep-cool-1", {"options": "endpoint=ep-cool-1"}),
        ("postgresql+asyncpg://{}?ssl=require&prepared_statement_cache_size=0", TLS),
        ("postgresql+asyncpg://{}?ssl=False&timeout=9", {"sslmode": "disable", "connect_timeout": "9"}),
        ("postgresql://{}?ssl=true&sslmode=verify-ca", {"sslmode": "verify-ca"}),
        ("postgres://{}?sslmode=no-verify&sslmode=no-verify", TLS),
        ("jdbc:postgresql://{}?ssl=true&ApplicationName=desk", TLS | {"application_name": "desk"}),
        ("postgresql://{}?sslcert=ca.pem&sslaccept=strict", {"sslmode": "verify-full", "sslrootcert": "ca.pem"}),
        ("postgresql://{}?sslcert=me.pem", {"sslcert": "me.pem"}),
        ("postgresql://{}?search_path=a, b", {"options": "-c search_path=a,\\ b"}),
    ],
)
def test_a_pasted_url_keeps_its_meaning(pasted, options, caplog):
    url = read_url(pasted.format("app.ref:p%40s#s?/w@db.example:6543/shop"))
    address = (url.username, url.password, url.host, url.port, url.database)
    assert (address, url.query, caplog.text) == (("app.ref", "p@s#s?/w", "db.example", 6543, "shop"), options, "")


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://a:hunter2@db/shop?sslmod=require", "Did you mean 'sslmode'"),
        ("postgresql://a:hunter2@db/shop?tls=1", "use `sslmode`"),
        ("postgresql://a:hunter2@db/shop?ssl=maybe", "verify-full"),
        ("postgresql://a:hunter2@db/shop?sslidentity=me.p12", "PEM files"),
        ("postgresql://a:x@y?hunter2=1@db/shop", "%40"),
        ("postgresql://a:[YOUR-PASSWORD]@db/shop", "Put the password"),
        ("prisma+postgres://db.example/?api_key=hunter2", "direct"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_with_the_remedy(url, words):
    with pytest.raises(InvalidInput, match=words) as refused:
        Engine(url, [])
    assert "hunter2" not in str(refused.value)


def test_an_unknown_option_is_named_in_a_warning_without_its_value(caplog):
    assert read_url("postgresql://db/shop?region=hunter2").query == {}
    assert ("'region' is ignored" in caplog.text, "hunter2" in caplog.text) == (True, False)


async def test_a_prisma_url_works_through_a_pooler_and_chooses_the_schema(engine_on, postgres_url, pgbouncer_url):
    engine = await engine_on(f"{pgbouncer_url}?pgbouncer=true&schema=agents&pool_timeout=0&supa=x", echo())
    assert (await engine.start("echo", "bye", caller=ANA)).status == "completed"
    with psycopg.connect(postgres_url) as connection:
        schemas = connection.execute("SELECT DISTINCT schemaname FROM pg_stat_user_tables").fetchall()
    assert schemas == [("agents",)]
    assert Database(f"{postgres_url}?schema=agents", "mine").schema == "mine"


def certify(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    day, now = datetime.timedelta(days=1), datetime.datetime.now(datetime.UTC)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(names, False)
    pem, file = serialization.Encoding.PEM, folder / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    file.chmod(0o600)
    if owner := _unprivileged():
        for path in (folder, file):
            os.chown(path, owner["user"], owner["group"])
    return file


async def is_encrypted(url):
    db = Database(url)
    try:
        async with db.connect() as connection:
            return (
                await connection.exec_driver_sql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
            ).scalar()
    finally:
        await db.close()


async def test_each_way_to_ask_for_tls_gets_it_or_fails(postgres, monkeypatch):
    with pytest.raises(DatabaseError, match="SSL"):
        await is_encrypted(f"{postgres.url()}?ssl=require")
    with tempfile.TemporaryDirectory() as folder:
        file = certify(Path(folder))
        with Postgres(ssl="on", ssl_cert_file=file, ssl_key_file=file) as server:
            forms = ["ssl=require", f"sslaccept=strict&sslcert={file}", "ssl=false"]
            assert [await is_encrypted(f"{server.url()}?{form}") for form in forms] == [True, True, False]
            with pytest.raises(DatabaseError, match="certificate"):
                await is_encrypted(f"{server.url()}?sslaccept=strict")
            monkeypatch.setenv("SSL_CERT_FILE", str(file))  # The system now trusts it.
            assert await is_encrypted(f"{server.url()}?sslmode=verify-full")
