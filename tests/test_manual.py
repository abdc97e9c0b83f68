"""The README and the tutorial are run as they are written, and every link in the docs leads somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tests.helpers import FOGBRIDGE, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = {"fogbridge": FOGBRIDGE, "./fogbridge": FOGBRIDGE, "python": [sys.executable]}


def prepare(page, folder):
    """Write out each block that names its file, and return the page's commands."""
    commands = []
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S):
        if language == "sh":
            commands += [shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()]
        else:
            (folder / re.match(r"[#%] (\S+)\n", text)[1]).write_text(text, "utf-8")
    return commands


def run(program, *arguments):
    done = subprocess.run(
        [*PROGRAMS.get(program, [program]), *arguments], capture_output=True, encoding="utf-8", timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def of_a_program(command):
    return any(word.endswith(".java") or word == "VRGameFog" for word in command)


def test_the_readme(here):
    # This test is part of tests/run, and installing iFogSim would use the network.
    first, mine = (
        run(*command)
        for command in prepare("README.md", here)
        if command != ["tests/run"] and "install-ifogsim" not in command and not of_a_program(command)
    )
    assert all(name in first for name in ("paced", "tuned", "wodrl", "optimal"))
    assert "mine.py:place" in mine


@pytest.mark.ifogsim
def test_the_readmes_programs(here):
    shutil.copytree(ROOT / "examples", here / "examples")
    said = [run(*command) for command in prepare("README.md", here) if of_a_program(command)]
    assert said and all("loop delay" in each.lower() for each in said)


def test_the_tutorial(here):
    for command in prepare("docs/tutorial.md", here):
        run(*command, *["--seeds", "2"] * ("--seeds" in command))  # fewer, to save time
    means = pd.read_csv("study/summary.csv").groupby("policy")["objective_value"].mean()
    assert means.sort_values().index.tolist() == ["Optimum", "Tuned", "Polite", "Greedy", "Edge"]
    included = re.findall(r"\{(paper/.*?)\}", (here / "paper.tex").read_text("utf-8"))
    assert included and all((here / name).stat().st_size for name in included)
    if shutil.which("pdflatex"):
        assert "Overfull" not in run("pdflatex", "-interaction=nonstopmode", "paper.tex")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                name
            )
