import pytest

from tests.support.strict_server import StrictServer


@pytest.fixture
def strict():
    with StrictServer() as running:
        yield running
