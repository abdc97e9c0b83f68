"""The process in which a solver named by `--solver` runs. It replaces a task's file with the solution."""

import json
import sys
from pathlib import Path

import pulp


def main(task: Path) -> None:
    name, limit, model = json.loads(task.read_bytes())
    variables, problem = pulp.LpProblem.fromDict(model)
    try:
        solver = pulp.getSolver(name, msg=False, timeLimit=limit)
        solver.tmpDir = str(task.parent)
        problem.solve(solver)
    except Exception as error:  # each solver has errors of its own, such as for a licence
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
    task.write_text(json.dumps({key: each.varValue for key, each in variables.items()}), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
