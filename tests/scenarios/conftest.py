import pytest

from bridge.runs.engines import open_engine


@pytest.fixture(scope="module", params=["builtin", pytest.param("ifogsim", marks=pytest.mark.ifogsim)])
def engine(request):
    with open_engine(request.param) as opened:
        yield opened
