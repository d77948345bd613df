import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.chat_server import ChatServer
from tests.support.postgres import empty_postgres

os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(Path(__file__).parents[1] / ".cache" / "tiktoken"))
os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)
# A developer's own settings must not point the commands under test at a real endpoint or database.
for name in list(os.environ):
    if name.startswith("CONVERSATION_MEMORY_") and not name.startswith(
        ("CONVERSATION_MEMORY_LIVE", "CONVERSATION_MEMORY_TEST")
    ):
        del os.environ[name]
os.environ.pop("OPENAI_API_KEY", None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def live_url():
    return os.environ.get("CONVERSATION_MEMORY_LIVE_URL") or pytest.skip("no live model was given")


@pytest.fixture
def postgres_url():
    with empty_postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/study.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture(scope="module")
def browser():
    """By module, since Playwright holds an event loop that would be in the way of async tests."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CONVERSATION_MEMORY_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, names)), None
    )
    if not path:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
