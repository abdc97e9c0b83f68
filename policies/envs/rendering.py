"""The decision that is due, as text or as a picture. It shows only what a policy may see."""

from typing import Any

import numpy as np

from policies.envs.actions import Actions
from policies.envs.play import Play

MODES = ("ansi", "human", "rgb_array")
METADATA = {"render_modes": list(MODES), "render_fps": 4}
_COLUMNS = ("name", "tier", "fits", "running", "expected_time", "objective")
_MOST_BARS = 20


def render(mode: str | None, play: Play, actions: Actions) -> Any:
    if mode is None:
        return None
    title, rows = _title(play), _rows(play, actions)
    if mode == "rgb_array":
        return _picture(title, rows)
    text = "\n".join([title, *_table(rows)]) + "\n"
    return text if mode == "ansi" else print(text)


def _title(play: Play) -> str:
    if play.done:
        return f"all {play.count} requests are decided"
    request = play.request
    deadline = f", deadline {request.deadline:.4g} s" if request.deadline < np.inf else ""
    return (
        f"request {play.turn + 1} of {play.count} from {request.gateway} at {request.arrival:.3f} s: "
        f"{request.length:.4g} MI{deadline}"
    )


def _rows(play: Play, actions: Actions) -> list[dict[str, Any]]:
    """One for each node that the request may go to."""
    if play.done:
        return []
    nodes = play.nodes
    columns = {name: getattr(nodes, name).tolist() for name in _COLUMNS}
    return [
        {"action": action} | {name: values[node] for name, values in columns.items()}
        for action, node in enumerate(np.arange(len(nodes))[actions.offered(play.request, nodes)])
        if nodes.eligible[node]
    ]


def _table(rows: list[dict[str, Any]]) -> list[str]:
    if not rows:
        return []
    cells = [
        [f"{each:.4g}" if isinstance(each, float) else str(each) for each in row.values()] for row in rows
    ]
    lines = [list(rows[0]), *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.rjust, line, widths)) for line in lines]


def _picture(title: str, rows: list[dict[str, Any]]) -> np.ndarray:
    """A bar for each of the nodes with the best estimates. One that has no room is grey."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    rows = sorted(sorted(rows, key=lambda row: row["objective"])[:_MOST_BARS], key=lambda row: row["action"])
    canvas = FigureCanvasAgg(figure := Figure((6.4, 4), dpi=100))
    axes, places = figure.add_axes((0.3, 0.13, 0.66, 0.77)), range(0, -len(rows), -1)
    colours = ["tab:blue" if row["fits"] else "lightgrey" for row in rows]
    axes.barh(places, [row["objective"] for row in rows], color=colours)
    axes.set_yticks(places, [f"{row['name']} ({row['running']} running)" for row in rows], parse_math=False)
    axes.set_xlabel("estimate of the objective")
    figure.suptitle(title, fontsize=10, parse_math=False)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
