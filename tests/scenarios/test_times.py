"""Clock times as arrivals."""

from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
import pytest

from bridge import api
from scenarios.errors import WARNING, InputError
from scenarios.loading import from_document, load_scenario
from scenarios.results.export import write_scenario
from tests.helpers import put

pytestmark = pytest.mark.usefixtures("here")

NODES = [{"name": "a", "mips": 50_000}, {"name": "b", "mips": 7000}]
MICROS = [2_500_001, 0, 100_003, 100_007, 86_400_000_000, 1_999_999]  # not in order
SECONDS = [float(f"{each}e-6") for each in MICROS]
ORIGIN = datetime(2023, 3, 12, 23, 59, 58, 700_000)
EPOCH = 1_678_665_598_700_000


def at(micros):
    return ORIGIN + timedelta(microseconds=micros)


FORMS = {
    "seconds": (lambda t: f"{(EPOCH + t) // 10**6}.{(EPOCH + t) % 10**6:06}", 1),
    "seconds to the nanosecond": (lambda t: f"{(EPOCH + t) // 10**6}.{(EPOCH + t) % 10**6:06}123", 1),
    "microseconds": (lambda t: str(EPOCH + t), 1e-6),
    "nanoseconds": (lambda t: f"{EPOCH + t}017", 1e-9),
    "iso": (lambda t: at(t).isoformat(), 1),
    "zones": (lambda t: f"{at(t + t % 2 * 3600 * 10**6).isoformat()}+0{t % 2}:00", 1),
    "day first": (lambda t: f"{at(t):%d/%m/%Y %H:%M:%S.%f}", 1),
    "month first": (lambda t: f"{at(t):%m/%d/%y %I:%M:%S.%f %p}", 1),
    "dotted": (lambda t: f"{at(t):%d.%m.%Y %H:%M:%S.%f}", 1),
    "month's name": (lambda t: f"{at(t):%d %b %Y %H:%M:%S.%f}", 1),
}


def listed(*arrivals, **keys):
    return from_document({"nodes": NODES, "requests": [{"arrival": each} for each in arrivals], **keys})


@pytest.mark.parametrize("form", FORMS)
def test_clock_times_become_the_very_floats_of_the_same_traffic_from_zero(form):
    written, factor = FORMS[form]
    put("r.csv", "arrival,length\n" + "".join(f"{written(each)},{each % 97}.5\n" for each in MICROS))
    scale = {"scale": {"arrival": factor}}
    whole = from_document({"nodes": NODES, "requests": {"csv": "r.csv", **scale}})
    traced = from_document({"nodes": NODES, "requests": {"trace": "r.csv", "count": 6, **scale}})
    assert whole.requests.arrival.tolist() == SECONDS
    assert traced.requests.arrival.tolist() == sorted(SECONDS)
    assert "arrivals are clock times" in whole.notes[0] and WARNING not in " ".join(whole.notes)
    if factor == 1:
        rows = "".join(f"  - arrival: {written(each)}\n" for each in MICROS)
        put("s.yaml", f"nodes: [{{mips: 1}}]\nrequests:\n{rows}")
        assert load_scenario("s.yaml").requests.arrival.tolist() == SECONDS


def test_a_workbooks_dates_and_a_decimal_comma_are_read():
    book = openpyxl.Workbook()
    for row in [["arrival"], [at(0)], [at(1_500_000)]]:
        book.active.append(row)
    book.save("r.xlsx")
    put("r.csv", "arrival;length\n12.03.2023 23:59:58,7;1\n13.03.2023 00:00:00,2;2,5\n")
    put("n.csv", "arrival;length\n1678665598,700000001;1\n1678665600,200000001;2\n")
    for name in ("r.xlsx", "r.csv", "n.csv"):
        assert from_document({"nodes": NODES, "requests": name}).requests.arrival.tolist() == [0, 1.5]


def test_a_run_on_clock_times_has_every_figure_of_the_run_from_zero():
    def figures(origin):
        scenario = listed(*range(origin, origin + 30), objective="response_time")
        row = api.run(scenario, "round-robin", "builtin").rows[0]
        return {
            key: str(each) for key, each in row.items() if not key.endswith(("execution_time", "ing_time"))
        }

    zero = figures(0)
    assert figures(1_650_000_000) == figures(1_650_000_000_000_000) == zero
    assert float(zero["response_time_mean"]) == pytest.approx((1000 / 50_000 + 1000 / 7000) / 2)


def test_microseconds_with_no_scale_are_pointed_out():
    assert (
        "look like microseconds since 1970. If they are, add scale: {arrival: 1e-6}" in listed(EPOCH).notes[1]
    )


def test_so_are_a_spreadsheets_day_numbers_and_deadlines_off_the_clock():
    assert "add scale: {arrival: 86400}" in listed(45362.4167, 45362.4174).notes[0]
    assert not listed(45362.5, 45400).notes
    requests = [{"arrival": 1_700_000_000, "deadline": 1_700_000_002}]
    assert (
        "every deadline looks like a clock" in from_document({"nodes": NODES, "requests": requests}).notes[1]
    )


def test_small_times_stay_and_start_is_on_the_same_clock():
    assert listed(100, 5.5).requests.arrival.tolist() == [100, 5.5]
    early = listed("1700000010.1", "1700000020.3", start=1_700_000_000)
    assert (early.requests.arrival.tolist(), early.start) == ([10.1, 20.3], 0)
    assert load_scenario(write_scenario(early, Path("out"))).digest == early.digest
    with pytest.raises(InputError, match="is after the first arrival"):
        listed(1_700_000_000, start=1_700_000_001)


def test_start_0_keeps_clock_times_as_a_version_1_result_had_them():
    scenario = listed(1_700_000_000, 1_700_000_001, start=0)
    assert scenario.requests.arrival.tolist() == [1_700_000_000, 1_700_000_001]
    assert "54 years after time 0" in scenario.notes[0]


def test_the_whole_file_tells_the_day_from_the_month():
    put("r.csv", "arrival\n" + "01/02/2024\n" * 2500 + "02/02/2024\n29/02/2024\n")
    for requests in ("r.csv", {"trace": "r.csv", "count": 2502}):
        arrival = from_document({"nodes": NODES, "requests": requests}).requests.arrival
        assert (arrival[-3:] / 86_400).tolist() == [0, 1, 28]
    assert listed("01/02/2024 10:00", "01/02/2024 10:01").requests.arrival.tolist() == [0, 60]
    assert listed("2024-01-02 00:00:01", "2024-01-02T00:00:01.0000007Z").requests.arrival[1] == 7e-7
    assert listed("9:59:59.5", "10:00:01").requests.arrival.tolist() == [0, 1.5]


@pytest.mark.parametrize(
    ("arrivals", "message"),
    [
        (["01/02/2024", "02/02/2024"], "'01/02/2024' may have the day or the month first"),
        (["13/02/2024", "02/14/2024"], "'02/14/2024' is written another way than .*'13/02/2024'"),
        (["2024-02-01", "02/02/2024"], "is written another way"),
        (["2024-02-01", "2024-02-30"], r"requests\[1\]: arrival '2024-02-30' is not a date"),
        (["2024-02-01", "2024-02-02", 2024], "arrival '2024' is not a date"),
        (["23:59:59", "00:00:01"], "seem to pass midnight"),
        ([1, 2, "2024-02-01"], "arrival '2024-02-01' is not a number"),
    ],
)
def test_dates_are_never_guessed(arrivals, message):
    with pytest.raises(InputError, match=message):
        listed(*arrivals)
