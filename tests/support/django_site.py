"""Real Django, set up in the test's own process on a database that the test chooses."""

from contextlib import contextmanager

import django
from django.conf import settings
from django.db import connections
from django.db.utils import ConnectionHandler
from django.test import override_settings
from sqlalchemy import make_url


@contextmanager
def django_on(db_url, *, use_tz=True, **options):
    """Make `db_url` Django's default database, in every thread. `options` are its OPTIONS."""
    if not settings.configured:
        settings.configure(TIME_ZONE="Asia/Tokyo", SECRET_KEY="for tests", LOGGING_CONFIG=None)
        django.setup()
    url = make_url(db_url)
    database = {"ENGINE": f"django.db.backends.{url.drivername.replace('sqlite', 'sqlite3')}", "NAME": url.database}
    database |= {"USER": url.username or "", "HOST": url.host or "", "PORT": url.port or "", "OPTIONS": options}
    with override_settings(USE_TZ=use_tz):
        connections.settings = ConnectionHandler({"default": database}).settings
        connections["default"] = connections.create_connection("default")
        try:
            yield
        finally:
            connections.close_all()
