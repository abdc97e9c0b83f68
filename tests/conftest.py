import sys

import pytest
from hypothesis import settings

pytest_plugins = ["tests.requirements"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    """Tests never write to the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOGBRIDGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory, with spaces and accents in its path."""
    (folder := tmp_path / "mes données").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return folder
