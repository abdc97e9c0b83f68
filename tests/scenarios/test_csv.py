import gzip
import unicodedata

import pytest

from scenarios.errors import InputError
from scenarios.loading import from_document

CLEAN = "name,tier,cpu,mips\ncafé,edge,1.5,1000\n01,cloud,2.25,2500\n"


@pytest.fixture
def nodes(tmp_path):
    def read(content, name="nodes.csv", **block):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        table = {"csv": str(path), **block} if block else str(path)
        return from_document({"nodes": table, "requests": [{"cpu": 1, "tier": "edge"}]}).topology

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "  "),
        CLEAN + "Source: the lab\n",
        CLEAN + "Total,,3.75,3500\n",
        CLEAN + "\n,,3.75,3500\n",
        CLEAN + "Sum,,3.75,3500\nAverage,,1.875,1750\n",
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("name,tier,cpu", "Name, TIER ,CPU").replace("edge", "Edge "),
        "Nodes of the lab, cpu in cores\n\n" + CLEAN,
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        ",name,tier,cpu,mips\n0,café,edge,1.5,1000\n1,01,cloud,2.25,2500",
        CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
        CLEAN.replace("2500", '"2,500"'),
        'name;tier;cpu;mips\n"café";edge;1,5;1.000,0\n01;cloud;2,25;2 500\n',
        unicodedata.normalize("NFD", CLEAN),
        "name,tier,cpu,mips,owner\ncafé,edge,1.5,1000,ann\n01,cloud,2.25,2500,\n",
        "name,tier,cpu,mips,\ncafé,edge,1.5,1000,1\n01,cloud,2.25,2500,2\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(nodes, saved):
    assert nodes(CLEAN).names == ("café", "01")
    assert nodes(saved).digest == nodes(CLEAN).digest


def test_other_column_names_and_units_are_mapped(nodes):
    theirs = "Host,Kind,Millicores,mips,Owner\ncafé,edge,1500,1000,x\n01,cloud,2250,2500,y\n"
    mapping = {"name": "host", "tier": "Kind", "cpu": "Millicores"}
    assert nodes(theirs, columns=mapping, scale={"cpu": 0.001}).digest == nodes(CLEAN).digest


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.replace("2.25", "NaN"), "line 3: cpu 'NaN' is not a number"),
        (CLEAN.replace("2500", "inf"), "line 3: mips 'inf' is not finite"),
        (CLEAN.replace("2.25", "-1"), "line 3: cpu '-1' is negative"),
        (CLEAN.replace("2.25", "0"), "line 3: cpu '0' must be greater than zero"),
        (CLEAN.replace("2.25", "1e200"), "line 3: .* beyond the limit"),
        (CLEAN.replace("2500", ""), "line 3: mips '' is not a number"),
        (CLEAN.replace("2.25", "2 cores"), "line 3: .* is not a number"),
        (CLEAN.replace("2.25", "2,25"), "line 3: 5 cells under a header of 4"),
        (CLEAN.replace("2.25", '"2,25"'), "line 3: .* has a decimal ','"),
        ("name;cpu\na;1.250\n", "line 2: cpu '1.250' is ambiguous"),
        ("name\tcpu\na\t1,250\n", "line 2: cpu '1,250' is ambiguous"),
        ("\n\n" + CLEAN.replace("01", "café"), "line 5: duplicate row: name 'café'"),
        (CLEAN.replace("cloud", "edge/cloud"), "line 3: tier 'edge/cloud' is not one tier"),
        (CLEAN.replace("mips", "mps"), "unknown column 'mps'; did you mean 'mips'"),
        (CLEAN.replace("tier", "layer"), "unknown column 'layer'"),
        (CLEAN.replace("mips", "CPU"), "line 1: the column 'cpu' is repeated"),
        ("name,cpu,idle_power,busy_power\na,1,5,4\n", "line 2: busy_power '4' is less than idle_power"),
        ("name,cpu\n", "the table is empty"),
        ("", "the file is empty"),
        ("a,1\n", "It has no header, and its first row is a, 1"),
        (CLEAN.encode() + b"\x81\xff,edge,1,1", "not UTF-8"),
        pytest.param("name,cpu\n" + "x" * 2_000_000, "line 2: longer than the limit", id="endless line"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(nodes, saved, message):
    with pytest.raises(InputError, match=rf"nodes\.csv.*{message}"):
        nodes(saved)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["Besançon", "Île-de-France", "œuvre", "€", "São", "ÅÄÖ"])
def test_names_keep_their_letters(nodes, name, encoding):
    assert nodes(f"name;mips\r\n{name};1\r\n".encode(encoding)).names == (name,)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_late(nodes, encoding):
    rows = "".join(f"n{number},1,{'x' * 1000}\n" for number in range(600))
    assert nodes(f"name,cpu,notes\n{rows}Nîmes,1,\n".encode(encoding)).names[-1] == "Nîmes"


def test_gzip_is_read_and_a_truncated_one_refused(nodes):
    packed = gzip.compress(CLEAN.encode())
    assert nodes(packed, "nodes.csv.gz").digest == nodes(CLEAN).digest
    with pytest.raises(InputError, match=r"nodes\.csv\.gz: the gzip file is truncated"):
        nodes(packed[:-6], "nodes.csv.gz")
