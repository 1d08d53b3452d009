import pytest

import warpsmith
from warpsmith.fuzz.opencl import WrongResult, check_program


@pytest.mark.parametrize(
    "seed", [*range(7), *(pytest.param(s, marks=pytest.mark.slow) for s in range(7, 200))]
)
def test_the_device_agrees_with_the_host(seed):
    assert check_program(warpsmith.Device(warp_size=(32, 64)[seed % 2]), seed).cycles > 0


def test_a_wrong_result_is_reported_with_its_seed(gpu):
    class WithOneOperatorWrong:
        def compile(self, path, **options):
            path.write_text(path.read_text().replace("* 31 +", "* 31 -"))
            return gpu.compile(path, **options)

    with pytest.raises(WrongResult, match=r"seed 4, -O1: thread \d+ wrote"):
        check_program(WithOneOperatorWrong(), 4)
