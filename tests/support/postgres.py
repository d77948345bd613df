"""A schema of its own for each test, on the server that CONVERSATION_MEMORY_TEST_POSTGRES names."""

import os
import secrets
from contextlib import contextmanager

import pytest

VARIABLE = "CONVERSATION_MEMORY_TEST_POSTGRES"


@contextmanager
def empty_postgres():
    server = os.environ.get(VARIABLE) or pytest.skip(f"{VARIABLE} names no PostgreSQL server")
    psycopg = pytest.importorskip("psycopg")
    schema = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            yield f"{server}{'&' if '?' in server else '?'}options=-csearch_path%3D{schema}"
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")
