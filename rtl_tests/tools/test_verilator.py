import pytest
import rattler

import warpsmith
from warpsmith.tools.verilator import find_verilator


def test_a_failed_fetch_says_what_was_fetched_and_the_way_out(tmp_path, monkeypatch, capsys):
    async def unreachable(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(rattler, "solve", unreachable)
    monkeypatch.setenv("WARPSMITH_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(warpsmith.Error, match=r"no network\nPut Verilator"):
        find_verilator.__wrapped__()
    assert "Fetching Verilator" in capsys.readouterr().err
