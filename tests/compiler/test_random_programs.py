import numpy as np
import pytest

import warpsmith
from warpsmith.fuzz.opencl import WrongResult, check_program

# Every -O level, and two programs that LLVM 22 gets wrong unaided.
QUICK = (*range(7), 37, 164)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=() if seed in QUICK else pytest.mark.slow) for seed in range(200)]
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


def test_a_cast_in_one_arm_of_a_switch_reaches_its_own_threads(evaluate):
    """LLVM 22 alone gives the threads of the last arm the value that `wide` had before."""
    choice, old, new = np.random.default_rng(0).integers(0, 200, (3, 64), np.uint32)
    prelude = """ulong wide = old + 1000UL;
        switch (choice % 6) {
            case 2: all_old[i] = 1; break;
            case 1: all_choice[i] = new * 3; break;
            default: wide = new;
        }"""
    (result,) = evaluate(
        ["wide"], "u8", prelude=prelude, choice=choice.copy(), old=old.copy(), new=new
    ).values()
    np.testing.assert_array_equal(result, np.where(np.isin(choice % 6, (1, 2)), old + 1000, new))
