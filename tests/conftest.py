import importlib.util

import pytest
from hypothesis import settings

pytest_plugins = ["tests.requirements"] if importlib.util.find_spec("tests.requirements") else []

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    """Tests never write to the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOGBRIDGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
