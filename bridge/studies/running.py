"""An experiment from start to end: its folder, the pool that runs it, and the display of its progress."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bridge.runs import host
from bridge.runs.cluster import dask_pool
from bridge.runs.description import Experiment
from bridge.runs.pools import ONE_THREAD, Pool, default_jobs, this_process, worker_pool
from bridge.runs.progress import Progress
from bridge.studies import earlier
from bridge.studies.dispatch import Dispatcher
from bridge.studies.study import Study
from scenarios.errors import InputError
from scenarios.results.folder import ResultFolder, slug

Out = str | Path | bool | None
"""A folder for the results. True chooses one under `results/`, and None writes nothing."""


@dataclass(frozen=True)
class Where:
    """How an experiment is carried out. None of this changes its numbers."""

    out: Out = None
    overwrite: bool = False
    progress: bool = True
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and (self.jobs < 1 or self.scheduler):
            raise InputError("jobs: expected 1 or more, and no scheduler beside it")

    @property
    def folder(self) -> str | Path | None:
        return None if isinstance(self.out, bool) else self.out


def conduct(experiment: Experiment, where: Where) -> Study:
    """Run every cell. A failure of one is in its entry, and spoils no other."""
    study = Study(experiment, _folder(experiment, where) if where.out else None)
    fork = host.START_METHOD if host.START_METHOD == "fork" else None
    with (
        _pool(experiment, where) as pool,
        this_process(fork) as nearby,
        Progress(
            experiment.command, experiment.size, lambda: pool.pulses() + nearby.pulses(), where.progress
        ) as progress,
    ):
        try:
            study.run(Dispatcher(experiment.choices, pool, nearby, experiment.timeout), progress)
        except KeyboardInterrupt:
            if study.folder and study.store and not study.store.is_empty:
                progress.say(
                    f"Finished runs are kept. To go on, repeat the command with --out {study.folder.path}"
                )
            raise
        if experiment.command == "sweep" or study.ran < experiment.size:
            progress.say(
                f"Ran {study.ran:,} cells of {experiment.size:,}; the rest were finished or repeats."
            )
    return study


def _folder(experiment: Experiment, where: Where) -> ResultFolder:
    command, title = experiment.command, experiment.title
    resumes = slug(f"sweep {title}").lower() if command == "sweep" else None
    return ResultFolder(
        where.folder, command, title, partial(earlier.objection, experiment), where.overwrite, resumes
    )


def _pool(experiment: Experiment, where: Where) -> AbstractContextManager[Pool]:
    if experiment.command == "run":
        # A worker is there to stop a user's policy that hangs, and takes as long to start as a small run.
        trusted = all(each.is_ours for each in experiment.choices.values())
        return this_process() if experiment.timeout is None or trusted else worker_pool(1, {}, terminal=True)
    if where.scheduler:
        return dask_pool(where.scheduler)
    return worker_pool(min(where.jobs or default_jobs(experiment.first), experiment.size), ONE_THREAD)
