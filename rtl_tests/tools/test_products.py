import subprocess
import sys

import pytest

from warpsmith.tools.products import cached_product, run_tool
from warpsmith_arch.errors import Error

MAKER = """
import os, sys, time
from warpsmith.tools.products import cached_product

def make(folder):
    (folder / f"made by {os.getpid()}").touch()
    print("making", flush=True)
    time.sleep(float(sys.argv[1]))
    (folder / "result").write_text("whole")

print((cached_product("things", "key", make) / "result").read_text())
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPSMITH_CACHE", str(tmp_path / "my cäche"))
    return tmp_path / "my cäche"


def start_maker(seconds):
    return subprocess.Popen([sys.executable, "-c", MAKER, str(seconds)], stdout=subprocess.PIPE, text=True)


def test_parallel_users_share_one_build():
    makers = [start_maker(1) for _ in range(3)]
    assert sorted(maker.communicate()[0] for maker in makers) == ["making\nwhole\n", "whole\n", "whole\n"]


def test_what_a_killed_build_left_is_discarded():
    with start_maker(60) as maker:
        assert maker.stdout.readline() == "making\n"
        maker.kill()
    folder = cached_product("things", "key", lambda folder: (folder / "fresh").touch())
    assert [file.name for file in folder.glob("[!.]*")] == ["fresh"]


def test_a_failed_build_shows_its_output_and_is_tried_again():
    with pytest.raises(Error, match="out of cheese"):
        cached_product("things", "key", lambda _: run_tool(sys.executable, "-c", "exit('out of cheese')"))
    assert (cached_product("things", "key", lambda folder: (folder / "fresh").touch()) / "fresh").exists()


def test_a_cache_that_cannot_be_written_is_named(cache):
    cache.write_text("a file")
    with pytest.raises(Error, match="WARPSMITH_CACHE"):
        cached_product("things", "key", lambda _: None)
