import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from bridge.report.figures.bars import bars
from bridge.report.figures.curves import response_times, trade_offs
from bridge.report.figures.learning import learning_curves
from bridge.report.figures.style import COLOURS, WIDTHS, Look, render
from bridge.report.figures.sweep import against
from bridge.report.means import Means
from bridge.report.quantities import Quantity, quantity

POLICIES = ["_a $1$ policy with a very long label", *(f"policy {number}" for number in range(11))]
METRICS = ["energy", "cost_gap", "response_time_mean"]
BLINDNESS = [  # Machado, Oliveira and Fernandes (2009), at full severity; and none
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
    [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.3039]],
    np.eye(3),
]


def means_of(groups, keys):
    rng = np.random.default_rng(0)
    values = {
        group: dict(zip(METRICS, rng.uniform(0.1, 1, 3) * [3e6, 1, 10 ** (index % 4)], strict=True))
        for index, group in enumerate(groups)
    }
    return Means(keys, {g: {m: (v, v / 10) for m, v in each.items()} for g, each in values.items()}, quantity)


def drawn(draw, look):
    """The figure, and the text that it shows with the box of each, as Matplotlib's rasteriser finds them."""
    found = []

    def measured(look):
        canvas = FigureCanvasAgg(figure := draw(look))
        canvas.draw()
        texts = [each for each in figure.findobj(Text) if each.get_visible() and each.get_text()]
        found.extend([figure, [(each, each.get_window_extent(canvas.get_renderer())) for each in texts]])
        return figure

    render(measured, look, ())
    return found


COMPARED = means_of([(policy,) for policy in POLICIES], ["policy"])
SWEPT = means_of(itertools.product([0.01, 0.1, 1], POLICIES), ["links.access.latency", "policy"])


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize(("figure", "means"), [(bars, COMPARED), (trade_offs, COMPARED), (against, SWEPT)])
def test_text_is_legible_inside_the_figure_and_clear_of_other_text(figure, means, width):
    made, texts = drawn(lambda look: figure(means, METRICS, look), Look(POLICIES, width))
    assert made.get_figwidth() == {"one": 3.5, "two": 7.16}[width] and len(texts) > 20
    for text, box in texts:
        assert text.get_fontsize() >= 7 and made.bbox.contains(*box.min) and made.bbox.contains(*box.max), (
            text
        )
    for (one, box), (other, beside) in itertools.combinations(texts, 2):
        assert not box.padded(-1).overlaps(beside.padded(-1)), (one, other)


def test_a_policy_that_answers_three_fifths_of_the_requests_ends_there():
    times = {"all": np.array([1, 2, 3, 4, 5.0]), "some": np.array([0.5, np.nan, 0.6, np.nan, 0.7])}
    figure, _ = drawn(lambda look: response_times(times, look), Look(list(times)))
    whole, partial = figure.axes[0].lines
    assert (whole.get_ydata().max(), partial.get_ydata().max()) == (100, 60)
    assert np.interp([0.9, 2.5, 5.1], *whole.get_data()).tolist() == [0, 40, 100]
    assert partial.get_xdata().max() == figure.axes[0].get_xlim()[1]


def test_a_learner_is_drawn_against_the_best_rule_and_another_by_its_score():
    def curve(*values):
        return [
            {"round": at + 1, "score": 9, "held_out": each, "best_rule": 2} for at, each in enumerate(values)
        ]

    curves = {"ours": [curve(4, 2, 1), curve(6, 3)], "own": [[{"round": 1, "score": 7}]]}
    look = Look(["rule", "ours", "own"])
    figure, _ = drawn(lambda look: learning_curves(curves, Quantity("mean response", "s"), look), look)
    ours, own = figure.axes
    learner, rule = ours.lines
    assert learner.get_ydata().tolist() == [5, 2.5, 2] and learner.get_color() == COLOURS[1]
    assert set(rule.get_ydata()) == {2} and rule.is_dashed() and ours.get_ylabel() == "Mean response (s)"
    assert [line.get_ydata().tolist() for line in own.lines] == [[7]] and "score" in own.get_ylabel()


@pytest.mark.parametrize("seen_through", BLINDNESS)
def test_twelve_policies_differ_in_marker_and_in_colour_even_to_the_colour_blind(seen_through):
    lines = [Look(POLICIES).line(policy) for policy in POLICIES]
    assert len({line["marker"] for line in lines}) == 12
    rgb = np.array([to_rgb(line["color"]) for line in lines])
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    xyz = np.clip(linear @ np.transpose(seen_through), 0, 1) @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    lab = np.stack([116 * y, 500 * (x - y), 200 * (y - z)], axis=1)
    assert min(np.linalg.norm(one - other) for one, other in itertools.combinations(lab, 2)) > 15
