import asyncio
import os

import platformdirs
import pytest
import pytest_timeout
from hypothesis import settings

import aioverlay  # noqa: F401  (turns telemetry off before any test imports onnxruntime)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

MODELS = os.environ.get("AIOVERLAY_MODELS_DIR") or str(platformdirs.user_cache_path("aioverlay") / "models")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Each test has its own settings and history, and no key. All share the user's downloaded models."""
    for name in list(os.environ):
        if name.startswith("AIOVERLAY_") or name in ("GOOGLE_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    monkeypatch.setenv("AIOVERLAY_MODELS_DIR", MODELS)


def pytest_collection_finish(session):
    """Fetch the models first, so that no test waits for a download or sees its progress."""
    from aioverlay.models import catalog, loading

    kinds = {item.path.relative_to(session.config.rootpath / "tests").parts[0] for item in session.items}
    files = {item.path.name for item in session.items}
    if kinds - {"core", "gemini", "language", "store", "tools", "ui"} and not session.config.option.collectonly:
        models = [
            catalog.SMALL,
            catalog.WHISPER,
            catalog.EMBEDDER,
            catalog.voice(),
            catalog.voice("john"),
        ]
        asyncio.run(
            loading.ensure(
                models + list(catalog.DEFAULTS) * bool(files & {"test_examples.py", "test_default_model.py"})
            )
        )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """pytest-timeout stops its clock when a test fails, and a stuck teardown would then wait for ever."""
    item.config.hook.pytest_timeout_set_timer(item=item, settings=pytest_timeout.get_env_settings(item.config))
