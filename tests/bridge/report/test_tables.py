import math
import shutil
import subprocess

import pytest

from bridge.report import text
from bridge.report.latex import tabular
from bridge.report.means import Means
from bridge.report.quantities import Quantity, quantity, setting
from bridge.report.tables import Grid, means_grid


@pytest.mark.parametrize(
    ("value", "interval", "shown"),
    [
        (72.0713, 5.2149, "72.1 ± 5.2"),
        (0.43121, 0.07, "0.431 ± 0.070"),
        (1.23456, 0.0996, "1.23 ± 0.10"),
        (1234567, 45321, "1,235,000 ± 45,000"),
        (-0.004, 3.1, "0.0 ± 3.1"),
        (1.2341e-9, 3.1e-11, "1.234e-09 ± 3.1e-11"),
        (5000, 0, "5,000"),
        (0.1 + 0.2, 1e-17, "0.3"),
        (3.14159265, math.nan, "3.1416"),
        (2e-40, 2e-41, "0"),
        (math.inf, math.nan, "inf"),
        (math.nan, math.nan, "-"),
    ],
)
def test_a_mean_ends_at_the_second_digit_of_its_interval(value, interval, shown):
    assert Quantity("x").show(value, interval) == shown


def test_our_metrics_have_units_and_a_policys_own_get_none_by_guess():
    names = ["failure_rate_edge", "travel_time", "link_energy", "frame_rate", "lifetime_days", "energy_price"]
    assert [quantity(name).unit for name in names] == ["%", "s", "J", "", "", ""]


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("paths.gateways", "number of gateways"),
        ("nodes.edge.count", "number of edge nodes"),
        ("links.access.bandwidth", "access links: bandwidth (Gb/s)"),
        ("requests.length.mean", "requests: length mean (MI)"),
        ("fields.numOfCamerasPerArea", "num of cameras per area"),
        ("policies.mine.delay", "mine: delay"),
    ],
)
def test_a_sweeps_axis_has_words_and_a_unit(key, words):
    assert setting(key).heading == words


def test_a_column_that_is_the_same_in_every_row_becomes_a_note_unless_it_leads():
    alike = {"cost_gap": (0, 0), "admission_gap": (0, 0), "makespan": (2, 0), "late_rate": (math.nan,) * 2}
    means = Means(
        ["policy"], {("a",): alike | {"cost": (1, 0.25)}, ("b",): alike | {"cost": (2, 0)}}, quantity
    )
    assert text.aligned(means_grid(means, ["cost", *alike], ["cost_gap"])).splitlines() == [
        "policy         cost  cost gap (%)",
        "a       1.00 ± 0.25             0",
        "b                 2             0",
        "In every row: admission gap 0%; makespan 2 s.",
    ]
    assert means.telling(["cost", *alike]) == ["cost"]


LABELS = [
    "R&D_50%",
    r"$x<y$ \input{z} #1 ~^|",
    '[a] *b* "c" --d',
    "né Łódź Dąbrowa",
    "λ ≤ 中文 Жук",
    "a\nb\x00",
]
GRID = Grid(
    ["policy", "a long % heading (s)"], [[label, "-1.2e-09 ± 3.0e-11"] for label in LABELS], note="%\nx"
)


def test_latex_escapes_text_and_sets_numbers():
    assert r"R\&D\_50\% & $-$1.2$\times10^{-9}$ $\pm$ 3.0$\times10^{-11}$ \\" in tabular(GRID, "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_labels_hold(tmp_path):
    letters = [
        "".join(map(chr, range(first, first + 32)))
        for first in [*range(0, 0x500, 32), *range(0x2000, 0x2300, 32)]
    ]
    tables = tabular(GRID, "a\ntitle") + "\n" + tabular(Grid(["x"], [[each] for each in letters]), "")
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "t.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=100)
    assert done.returncode == 0, done.stdout.decode(errors="replace")
