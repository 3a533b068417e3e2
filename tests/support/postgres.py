"""Throw-away databases on the PostgreSQL server that ``TRACKER_TEST_POSTGRES_URL`` names."""

import os
from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest
from sqlalchemy import make_url

SERVER_VARIABLE = "TRACKER_TEST_POSTGRES_URL"


@contextmanager
def fresh_database():
    """The ``postgresql://`` address of an empty database, dropped afterwards."""
    server, name = os.environ[SERVER_VARIABLE], f"tracker_test_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url():
    """An empty database for this test, apart from any that holds the project."""
    if not os.environ.get(SERVER_VARIABLE):
        pytest.skip(f"needs a PostgreSQL server: set {SERVER_VARIABLE}, or use .ci/run")
    with fresh_database() as url:
        yield url
