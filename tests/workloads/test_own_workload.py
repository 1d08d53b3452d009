from pathlib import Path

import pytest

import warpsmith
from warpsmith.workloads import WrongResult, load_workload

EXAMPLE = Path(__file__).parents[2] / "examples/own_workload/moving_average.py"


@pytest.fixture
def edited(tmp_path):
    def edit(old="", new="", **saved_as):
        text = EXAMPLE.read_text() + f"\nKERNELS = {str(EXAMPLE.with_suffix('.cl'))!r}\n"
        assert old in text
        path = tmp_path / "ma moyenne glissée.py"
        path.write_text(text.replace(old, new) if old else text, **saved_as)
        return path

    return edit


def test_a_file_from_windows_gives_the_same_run(edited):
    clean, saved = (
        load_workload(path).run(warpsmith.Device(), {"n": 77})
        for path in (EXAMPLE, edited(encoding="utf-8-sig", newline="\r\n"))
    )
    assert clean.total == saved.total
    assert saved.sizes == {"n": 77, "window": 8}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("global_size=size.n", "global_size=size.n - 1", r"averages\[76\] is 0.0, .* 1 of 77 values differ"),
        ("/ size.window", "/ size.window * 1.0001", "77 of 77 values differ"),
        ("/ size.window", "/ size.window * np.nan", "77 of 77 values differ"),
        ('"valid"', '"full"', "has shape"),
    ],
)
def test_a_wrong_result_is_caught(edited, old, new, message):
    with pytest.raises(WrongResult, match=message):
        load_workload(edited(old, new)).run(warpsmith.Device(), {"n": 77})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def reference", "def expected", r"defines no `reference\(size, data\)`"),
        ("def run(", "def run((", r"glissée\.py:\d+: SyntaxError"),
        ("data.samples, size", "data.sample, size", r"glissée\.py:\d+: AttributeError"),
        ('return {"averages": averages}', "return averages", "`run` must return a dict"),
        ('{"averages": averages}', '{"means": averages}', "must return the same names"),
        ('kernels["moving_average"].launch', "slice or dict", "launched no kernel"),
        ("SIZES = ", "SIZES = 3,", "SIZES must be a dict"),
        ("KERNELS =", "OTHER =", "has no ma moyenne glissée.cl beside it"),
    ],
)
def test_a_faulty_file_is_refused_by_cause(edited, old, new, message):
    with pytest.raises(warpsmith.Error, match=message):
        load_workload(edited(old, new)).run(warpsmith.Device())
