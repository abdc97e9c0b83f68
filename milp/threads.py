"""Running searches side by side, in threads that Ctrl-C can stop. NumPy, Numba and HiGHS release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from threadpoolctl import threadpool_limits

from milp.budget import Budget


def side_by_side(
    tasks: Sequence[Callable[[], object]], budget: Budget, watch: Callable[[], None] = lambda: None
) -> bool:
    """`watch` is called several times a second, in this thread. Returns whether Ctrl-C ended the tasks."""
    interrupted = False
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(len(tasks) or 1, "milp") as pool:
        running = []
        try:
            running += [pool.submit(task) for task in tasks]
            while wait(running, 0.1, FIRST_EXCEPTION).not_done:
                if any(each.done() and each.exception() for each in running):
                    break
                watch()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            if len(running) < len(tasks) or not all(each.done() for each in running):
                budget.stop()
    for each in running:
        each.result()
    return interrupted
