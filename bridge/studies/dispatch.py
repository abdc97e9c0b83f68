"""Sending jobs to a pool with their policy as the snapshot has it, and taking in what each one read."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from bridge.runs import pickling
from bridge.runs.cell import Cell, Check
from bridge.runs.choice import Choice, Pickled
from bridge.runs.host import Done
from bridge.runs.pickling import CannotSend
from bridge.runs.pools import Pool
from bridge.runs.prepared import Prepared
from scenarios.errors import InputError, RunError

J = TypeVar("J", Cell, Check)


@dataclass
class _Sent:
    job: Any
    choice: Choice  # as the job got it
    crowded: bool = False  # another of the user's policies ran at the same time


class Dispatcher:
    """An object that cannot be sent to a worker runs in `nearby`, a pool of this process.

    A policy that reads back a file that it wrote runs alone, since another run might write there too.
    """

    def __init__(
        self, choices: Mapping[str, Choice], pool: Pool, nearby: Pool, timeout: float | None
    ) -> None:
        self._choices, self._pool, self._nearby, self._timeout = choices, pool, nearby, timeout
        self._running: dict[Future[Done[Any]], _Sent] = {}
        self._alone: set[str] = set()
        self._routes = {name: (pool, choice.spec) for name, choice in choices.items()}
        for name, choice in choices.items():
            if not (choice.is_named or pool.in_this_process):
                self._pack(name, choice.spec)

    def run(self, jobs: Iterable[J]) -> Iterator[tuple[J, Done[Any]]]:
        """Answers as they come. Only a few jobs are held at a time, since each holds its tables."""
        upcoming, waiting = iter(jobs), deque[J]()
        while True:
            while len(self._running) <= self._pool.width():
                if not waiting and (job := next(upcoming, None)):
                    waiting.append(job)
                if not (waiting and self._may_start(waiting[0].choice)):
                    break
                self._submit(waiting.popleft())
            if not self._running:
                return
            for future in wait(self._running, 1, FIRST_COMPLETED).done:
                sent = self._running.pop(future)
                if done := self._judge(sent, future):
                    yield sent.job, done
                else:
                    waiting.appendleft(sent.job)

    def _rivals(self, choice: Choice) -> list[_Sent]:
        if choice.is_ours or self._pool.width() == 1:
            return []
        return [sent for sent in self._running.values() if not sent.choice.is_ours]

    def _may_start(self, choice: Choice) -> bool:
        return not any({choice.name, rival.choice.name} & self._alone for rival in self._rivals(choice))

    def _submit(self, job: Cell | Check) -> None:
        pool, spec = self._routes[job.choice.name]
        sent = _Sent(job, job.choice.for_one_run(spec))
        for rival in self._rivals(job.choice):
            rival.crowded = sent.crowded = True
        self._running[pool.submit(replace(job, choice=sent.choice))] = sent

    def _judge(self, sent: _Sent, future: Future[Done[Any]]) -> Done[Any] | None:
        """None if the job must run again."""
        try:
            done = future.result()
        except Exception as error:
            return Done(error=RunError(f"it could not be run: {type(error).__name__}: {error}"))
        name = sent.choice.name
        if isinstance(done.error, CannotSend):
            self._keep_near(name, done.error)
            return None
        if done.reads.reads_back:
            self._alone.add(name)
            if sent.crowded:
                return None
        try:
            return done if self._choices[name].snapshot.absorb(done.reads, sent.choice.snapshot) else None
        except RunError as mixed:
            return Done(error=mixed)

    def _pack(self, name: str, policy: Any) -> None:
        try:
            modules = policy.modules if isinstance(policy, Prepared) else None
            self._routes[name] = self._pool, Pickled(pickling.dumps(policy, modules or {}))
        except CannotSend as error:
            self._keep_near(name, error)

    def _keep_near(self, name: str, error: CannotSend) -> None:
        if self._timeout is not None:
            raise InputError(
                f"policy {name}: a timeout needs a worker process, and it cannot be sent to one ({error}). "
                "Leave out the timeout, or name it as FILE.py:NAME"
            )
        self._routes[name] = self._nearby, self._choices[name].spec
