import pytest

from bridge.jvm.jar import SOURCES, compile_jar
from bridge.jvm.jdk import find_jdk
from bridge.runs.engines import open_engine
from tests.bridge.jvm.support import start


@pytest.fixture(scope="module")
def engine():
    with open_engine("ifogsim") as opened:
        yield opened


@pytest.fixture(scope="module")
def stock():
    with open_engine("ifogsim-stock") as opened:
        yield opened


@pytest.fixture
def launch():
    """Starts processes, and ends any of them, or of their children, that the test leaves running."""
    started = []

    def launch(command, **options):
        started.append(start(command, **options))
        return started[-1]

    yield launch
    for process in started:
        if process.poll() is None:
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.communicate()


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache, and so an empty board of gateways."""
    monkeypatch.setenv("FOGBRIDGE_CACHE", str(cache := tmp_path / "cache"))
    return cache


@pytest.fixture(scope="session")
def dry_run(tmp_path_factory):
    """The command that `gradle run` gives without iFogSim. The client compiles against Py4J alone."""
    jdk, jar = find_jdk(), tmp_path_factory.mktemp("client") / "client.jar"
    compile_jar(jdk, sorted((SOURCES / "fogbridge" / "client").glob("*.java")), [], jar)
    return [jdk.java, "-cp", str(jar), "fogbridge.client.DryRun"]
