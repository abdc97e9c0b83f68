"""Installing and finding iFogSim, with a stand-in release of a few bytes that has its own digest."""

import functools
import http.server
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from bridge.jvm import ifogsim, install
from bridge.jvm.ifogsim import (
    CLASSES,
    COMMIT,
    JARS,
    data_digest,
    data_files,
    digest_of,
    find_ifogsim,
    release_files,
)
from bridge.runs.engines import choose_engine, ifogsim_version
from scenarios.errors import InputError, RunError

pytestmark = pytest.mark.usefixtures("own_cache")
DEVICE = f"{CLASSES}/org/fog/entities/FogDevice.class"
FILES = {name: name.encode() for name in (DEVICE, f"{CLASSES}/org/fog/A$1.class", *JARS)}
DATA = {"dataset/a.csv": b"1\n", ifogsim.DATA_PATHS[1]: b"{}"}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setattr(ifogsim, "DIGEST", digest_of(FILES))
    monkeypatch.setattr(ifogsim, "DATA_DIGEST", data_digest(DATA))
    top = tmp_path / "source é" / "iFogSim-main"
    for name, content in {
        **FILES,
        **DATA,
        "dataset/a.PNG": b"",
        "README.md": b"",
        "jars/cloudsim-3.0.3.jar": b"",
    }.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content)
    return top


def packed(checkout, kind):
    return Path(shutil.make_archive(checkout.parents[1] / "release", kind, checkout.parent))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback for the test's folder, in GitHub's place."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(install, "URL", f"http://127.0.0.1:{server.server_port}/release.tar.gz")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield
        server.shutdown()


@pytest.mark.parametrize("kind", [None, "zip", "tar", "gztar"])
def test_a_checkout_or_an_archive_installs_only_what_a_run_needs(checkout, kind):
    assert choose_engine(None) == "builtin"
    home = install.install(packed(checkout, kind) if kind else checkout)
    assert {file.relative_to(home).as_posix() for file in home.rglob("*") if file.is_file()} == {
        *FILES,
        *DATA,
    }
    assert ifogsim_version("ifogsim") == COMMIT


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_clone_gives_the_pinned_commit_whatever_its_work_tree_holds(checkout, monkeypatch):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", "-C", checkout, *identity, *arguments], text=True).strip()

    git("init", "-q")
    git("add", "-f", ".")
    git("commit", "-qm", "Release")
    monkeypatch.setattr(install, "COMMIT", git("rev-parse", "HEAD"))
    shutil.rmtree(checkout / "out")
    assert release_files(install.install(checkout)) == FILES


def test_an_install_without_the_data_serves_scenarios_and_is_completed_by_installing_again(checkout, site):
    packed(checkout, "gztar")
    (checkout / "dataset/a.csv").write_text("changed")
    assert not data_files(install.install(checkout)) and ifogsim_version("ifogsim") == COMMIT
    assert data_files(install.install()) == DATA


def test_a_download_is_verified_and_not_repeated(checkout, site):
    archive = packed(checkout, "gztar")
    assert release_files(install.install()) == FILES
    archive.unlink()
    assert release_files(install.install()) == FILES


@pytest.mark.parametrize(
    ("fault", "message"), [("absent", "404"), ("cut", "install-ifogsim PATH"), ("altered", "another digest")]
)
def test_a_bad_download_installs_nothing(checkout, site, fault, message):
    if fault == "altered":
        (checkout / DEVICE).write_bytes(b"other")
    archive = packed(checkout, "gztar")
    if fault == "cut":
        archive.write_bytes(archive.read_bytes()[:200])
    if fault == "absent":
        archive.unlink()
    with pytest.raises(RunError, match=message):
        install.install()
    assert find_ifogsim() is None


@pytest.mark.parametrize(
    ("source", "message"),
    [("nowhere", "No such file"), ("README.md", "not a whole zip"), ("jars", "holds no out")],
)
def test_a_wrong_source_is_named_and_leaves_the_installed_copy_alone(checkout, source, message):
    install.install(checkout)
    with pytest.raises(InputError, match=f"{source}: .*{message}"):
        install.install(checkout / source)
    assert ifogsim_version("ifogsim") == COMMIT


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"?")])
def test_a_damaged_cache_is_an_error_with_a_fix_that_works(checkout, damage):
    damage(install.install(checkout) / DEVICE)
    with pytest.raises(RunError, match=r"is damaged\. Run `fogbridge install-ifogsim`"):
        choose_engine(None)
    assert choose_engine("builtin") == "builtin"
    install.install(checkout)
    assert ifogsim_version("ifogsim") == COMMIT


def test_a_users_own_build_is_used_without_cloudsims_jar_and_has_its_own_version(checkout, monkeypatch):
    monkeypatch.setenv("IFOGSIM_HOME", str(checkout))
    (checkout / CLASSES).rename(checkout / "bin")
    assert set(find_ifogsim().class_path) == {checkout / part for part in ("bin", *JARS)}
    assert ifogsim_version("ifogsim").startswith("custom-")
    shutil.rmtree(checkout / "bin")
    with pytest.raises(InputError, match=r"IFOGSIM_HOME: .* holds no compiled iFogSim"):
        choose_engine(None)


def test_an_installed_ifogsim_without_a_jdk_is_an_error_and_no_fallback(checkout, monkeypatch):
    install.install(checkout)
    monkeypatch.setenv("JAVA_HOME", str(checkout))
    with pytest.raises(RunError, match=r"no JDK in JAVA_HOME .* Install a JDK 17 or newer"):
        choose_engine(None)


def test_without_ifogsim_the_default_is_builtin_and_asking_for_it_says_how_to_install():
    assert choose_engine(None) == "builtin"
    with pytest.raises(RunError, match="Run `fogbridge install-ifogsim`"):
        choose_engine("ifogsim-stock")
    with pytest.raises(InputError, match="did you mean 'ifogsim'"):
        choose_engine("iFogSym")
