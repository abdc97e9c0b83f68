import pytest

from bridge import api
from scenarios.errors import InputError
from scenarios.loading import from_document

NODES = [{"name": "a"}, {"name": "b"}]


@pytest.fixture
def matrix(tmp_path):
    def read(content, kinds=None, **top):
        (path := tmp_path / "m.csv").write_text(content, encoding="utf-8")
        if kinds:
            top = {"nodes": NODES, "requests": [{"kind": kind} for kind in kinds]} | top
        return from_document({"slowdown": {"matrix": str(path)}, **top})

    return read


def factors(scenario):
    return scenario.topology.slowdown[scenario.requests.kind].tolist()


@pytest.mark.parametrize(
    "saved",
    [
        "kind,a,b\nx,1.5,2\ny,3,4\nz,5,6\n",
        "Run times\n\n;b;a\nz;6;5\nx;2;1,5\ny;4;3\n",
        "a b\nx 1.5 2\ny 3 4\nz 5 6\n",
        "a,b,\n1.5,2,\n3,4,\n5,6,\n",
        "x,1.5,2\ny,3,4\nz,5,6\n",
        "1.5\t2\t\n3\t4\t\n5\t6\t\n",
        "  1.5   2\n  3   4\n  5   6\n",
        "3 2 0\n1.5\n2\n3\n4\n5\n6\n",
        "1.5\n2\n3\n4\n5\n6\n",
    ],
)
def test_with_or_without_headings(matrix, saved):
    assert factors(matrix(saved, "xyzx")) == [[1.5, 2], [3, 4], [5, 6], [1.5, 2]]


def test_numbered_kinds_count_from_1_unless_one_is_0(matrix):
    assert factors(matrix("1,2\n3,4\n5,6\n", [3, 1])) == [[5, 6], [1, 2]]
    assert factors(matrix("1,2\n3,4\n5,6\n", [2, 0])) == [[5, 6], [1, 2]]
    assert factors(matrix("kind,a,b\n7,1,2\n5,3,4\n", [5, 7])) == [[3, 4], [1, 2]]


def test_rows_may_be_nodes(matrix, tmp_path):
    with pytest.raises(InputError, match="add transposed: true"):
        matrix(",x,y,z\nb,2,4,6\na,1,3,5\n", "xz")
    turned = {"slowdown": {"matrix": str(tmp_path / "m.csv"), "transposed": True}}
    scenario = from_document({"nodes": NODES, "requests": [{"kind": "x"}, {"kind": "z"}]} | turned)
    assert factors(scenario) == [[1, 2], [5, 6]]


def test_requests_with_no_kinds_take_a_row_each(matrix):
    assert factors(matrix("1,2\n3,4\n", nodes=NODES, requests=[{"length": 1}] * 2)) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "saved",
    [
        "3 2 0\n1\n20\n30\n4\n5\n60\n",
        ",0,1\n0,1,20\n1,30,4\n2,5,60\n",
        ",a,b,Sum\nx,1,20,21\ny,30,4,34\nz,5,60,65\nTotal,36,84,120\n",
    ],
)
def test_a_matrix_alone_is_a_scenario(matrix, saved):
    scenario = matrix(saved, objective="makespan")
    assert factors(scenario) == [[1, 20], [30, 4], [5, 60]]
    # Round robin gives the first node 1 + 5, and the second 4.
    assert api.run(scenario, "round-robin", "builtin", progress=False).summary["makespan"][0] == 6


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("2,2,3\n4,5,6\n", "3 columns for 2 nodes"),
        ("1,2\n3,4\n5,6\n", "3 rows for 2 kinds"),
        ("kind,a,c\nx,1,2\n", "node 'c' is unknown"),
        ("kind,a,b\nx,1,2\nx,1,2\n", "kind 'x' is given twice"),
        ("1,2\n3,0\n", "line 2, value 2: factor '0' must be greater than zero"),
        ("1,2\n3,x\n", "line 2, value 2: factor 'x' is not a number"),
        ("2 2\n1\n2\n3\n", "starts with 2 x 2, but has 3 values"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, saved, message):
    with pytest.raises(InputError, match=message):
        matrix(saved, "xy")
