import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import networkx
import pandas as pd
import pytest

from bridge import api
from bridge.report.figures.maps import Map
from bridge.report.figures.timeline import timeline
from bridge.report.pages import one_seed
from policies.rules import scores as rules
from scenarios.errors import InputError
from tests.helpers import cli, offloading_document, put

pytestmark = pytest.mark.usefixtures("here")


def figures(folder="out"):
    return {path.stem for path in Path(folder, "figures").iterdir()}


def words(figure):
    return [each.strip() for each in ElementTree.parse(figure).getroot().itertext()]


def test_a_cost_scenario_leads_with_cost_and_shows_nothing_that_is_alike(capsys):
    assert (
        cli("compare", "small", "--policies", "Ours=cheapest,random", "--engine", "builtin", "--out", "out")
        == 0
    )
    header = capsys.readouterr().out.splitlines()[2]
    assert re.split(r"\s{2,}", header)[:3] == ["policy", "cost", "cost gap (%)"] and "admi" not in header
    assert figures() == {"gaps", "cost", "load", "topology"}
    assert {"Ours", "Cost", "Cost gap (%)"} <= set(shown := words("out/figures/gaps.svg"))
    assert "Admission gap (%)" not in shown


def test_a_timed_scenario_gets_every_figure_and_its_folder_is_drawn_again_alike():
    document = offloading_document(3, overdue="drop", links=True)
    api.compare(document, ["greedy", "random"], 2, "builtin", "out")
    assert figures() >= {"gaps", "trade-off", "late", "response-time", "timeline", "load", "topology"}
    assert set(pd.read_csv("out/load.csv")["policy"]) == {"greedy", "random"}
    assert pd.read_csv("out/runs/random/seed-4/load.csv")["queue"].max() > 0
    assert cli("report", "out", "--out", "again") == 0
    for file in [*Path("out/figures").iterdir(), *Path("out/tables").iterdir(), Path("out/load.csv")]:
        assert file.read_bytes() == Path("again", *file.parts[1:]).read_bytes(), file


def test_a_sweep_is_drawn_again_with_other_labels_at_a_chosen_width():
    api.sweep("small", {"paths.gateways": [1, 3]}, ["cheapest", "random"], 1, "builtin", "out")
    assert {"Number of gateways", "Cost gap (%)"} <= set(words("out/figures/sweep.svg"))
    options = ["--policies", "Blind=random", "--width", "one", "--figures", "pdf", "--out", "paper"]
    assert cli("report", "out", *options) == 0
    assert re.search(rb"/MediaBox \[ 0 0 252 ", Path("paper/figures/sweep.pdf").read_bytes())
    table = Path("paper/tables/sweep.tex").read_text(encoding="utf-8")
    assert table.count("Blind") == 2 and "cheapest" not in table
    for given, said in [({"policies": ["randm"]}, "did you mean 'random'"), ({"out": "out"}, "to draw from")]:
        with pytest.raises(InputError, match=said):
            api.report("out", **given)
    put("out/summary.csv", "policy,seed\nx\n")
    with pytest.raises(InputError, match="damaged"):
        api.report("out")


def test_the_report_is_self_contained_and_names_stay_text():
    name = r"=<b>$\x_1$&%"
    document = {
        "name": name,
        "objective": "response_time",
        "nodes": [{"name": name, "cpu": 1}, {"name": "other", "cpu": 1}],
        "requests": [{"cpu": 1, "gateway": name}] * 3,
    }
    api.compare(document, {name: rules.cheapest, "_none": lambda *_: None}, engine="builtin", out="out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "=&lt;b&gt;" in page
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(links) == len(figures()) > 4
    for link in links:
        image = ElementTree.fromstring(base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")))
        assert {name, "_none"} <= {each.strip() for each in image.itertext()}
    latex = Path("out/tables/headline.tex").read_text(encoding="utf-8")
    assert r"=\textless{}b\textgreater{}\$\textbackslash{}x\_1\$\&\% &" in latex
    for file, column in [
        ("summary.csv", "policy"),
        ("load.csv", "policy"),
        ("runs/*/*/load.csv", "node"),
    ]:
        assert pd.read_csv(min(Path("out").glob(file)))[column][0] == f"'{name}"


def test_a_timeline_has_each_requests_time_on_its_processor(monkeypatch):
    spans = {}
    monkeypatch.setattr(one_seed, "timeline", lambda *given: spans.update(given[1]) or timeline(*given))
    document = {
        "objective": "makespan",
        "nodes": [{"name": "n", "mips": 1000, "queue": "fifo"}],
        "paths": [{"gateway": "g", "node": "n", "latency": 0.5}],
        "requests": [{"length": 2000}, {"length": 1000, "deadline": 3}],
    }
    api.compare(document, ["greedy"], engine="builtin", out="out")
    assert [each.tolist() for each in spans["greedy"]] == [[0, 0], [0.5, 2.5], [2.5, 3.5], [False, True]]


@pytest.mark.parametrize(("step", "what"), [("placement", "'topology'"), ("_sent", "the rest of the report")])
def test_a_figure_that_fails_is_named_and_the_results_are_kept(step, what, monkeypatch, capsys):
    monkeypatch.setattr(one_seed, step, lambda *_: 1 / 0)
    api.compare("small", ["cheapest"], engine="builtin", out="out")
    assert f"{what} could not be drawn" in capsys.readouterr().err and Path("out/summary.csv").exists()
    assert "could not be drawn" in Path("out/report.html").read_text(encoding="utf-8")


def where(scenario):
    chart = Map.of_scenario(api.load(scenario))
    return dict(zip(chart.names, chart.points.round(6).tolist(), strict=True))


def test_sites_and_users_are_drawn_on_their_coordinates_also_from_the_folder():
    put("s.csv", "SITE_ID,LATITUDE,LONGITUDE\n1,-37.1,144\n2,-37,144.1\n")
    put("u.csv", "id,Latitude,Longitude\n9,-37.2,144.05\n")
    put(
        "s.yaml",
        "nodes: {trace: s.csv, cloud: 1, medium: 1, edge: 2}\n"
        "paths: {trace: u.csv, gateways: 1}\nrequests: {count: 20}",
    )
    points = where("s.yaml")
    assert [points.pop(name) for name in ("site-1", "site-2", "user-1")] == [
        [144, -37.1],
        [144.1, -37],
        [144.05, -37.2],
    ]
    assert min(north for _, north in points.values()) > -37
    api.compare("s.yaml", ["cheapest"], engine="builtin", out="out")
    assert "Longitude (°)" in words(api.report("out") / "figures/topology.svg")


def test_a_graphs_positions_and_a_nodes_own_columns_are_coordinates():
    graph = networkx.path_graph("ab")
    networkx.set_node_attributes(
        graph, {"a": {"Latitude": 50, "Longitude": 8}, "b": {"Latitude": 48, "Longitude": 2}}
    )
    networkx.write_graphml(graph, "g.graphml")
    document = {
        "nodes": {"graph": "g.graphml"},
        "links": {"graph": "g.graphml"},
        "requests": [{"gateway": "a"}],
    }
    assert where(document) == {"a": [8, 50], "b": [2, 48]}
    nodes = [{"name": "a", "x": 1, "y": 2}, {"name": "b", "x": 3, "y": 5}]
    assert where({"extra": ["x", "y"], "nodes": nodes, "requests": [{"gateway": "a"}]}) == {
        "a": [1, 2],
        "b": [3, 5],
    }
