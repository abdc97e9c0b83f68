"""Each example's first line is its command, and that is what is run."""

import shutil
import subprocess
import sys

import pytest

from tests.helpers import FOGBRIDGE, ROOT

SAYS = {
    "first.yaml": "optimal",
    "my_policy.py": "cost gap",
    "my_learner.py": "Tuned",
    "fedprox.py": "bytes exchanged",
    "own_data/scenario.yaml": "6 instances drawn",
    "own_generator.yaml": "greedy",
    "ga_planner.py": "(offline) on",
    "sweep.yaml": "requests.skew",
    "notebook.py": "best-fit",
    "sb3_agent.py": "MaskablePPO",
    "gateway_agents.py": "g1",
    "offloading_study.py": "device_energy_mean",
}


@pytest.mark.parametrize("example", SAYS)
def test_an_example_runs_as_its_first_line_says(example, here):
    shutil.copytree(ROOT / "examples", here / "examples")
    first_line = (here / "examples" / example).read_text(encoding="utf-8").splitlines()[0]
    command = first_line.strip('#" ').split(". ")[0]
    program, *arguments = command.replace("[STEPS]", "512").replace("[SEEDS]", "1").split()
    start = FOGBRIDGE if program == "fogbridge" else [sys.executable]
    done = subprocess.run([*start, *arguments], capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    assert SAYS[example] in done.stdout + done.stderr


def test_the_offloading_study_is_under_40_lines():
    assert len((ROOT / "examples" / "offloading_study.py").read_text(encoding="utf-8").splitlines()) < 40
