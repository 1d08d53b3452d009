import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_examples_pass_outside_the_checkout(tmp_path):
    for example in ("cocotb_test", "amaranth_test", "kernel_test"):
        shutil.copytree(EXAMPLES / example, tmp_path / "my tésts" / example)
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert all(name in result.stdout for name in ("test_round_robin", "test_greedy", "test_clip"))
