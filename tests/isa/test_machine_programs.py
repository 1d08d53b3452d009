from warpsmith import Device
from warpsmith.fuzz.machine import check_program
from warpsmith.fuzz.machine_memory import TABLE_BYTES
from warpsmith.fuzz.machine_source import generate


def test_a_program_with_many_threads_stays_inside_its_table():
    device, seed = Device(), 1029
    assert generate(seed, device.config).slots_bytes > TABLE_BYTES - 4096
    assert check_program(device, seed).warp_instructions > 0
