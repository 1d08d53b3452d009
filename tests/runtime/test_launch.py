from pathlib import Path

import numpy as np
import pytest

import warpsmith
from warpsmith import Local

KERNELS = Path(__file__).with_name("kernels.cl")
ITEM = np.dtype([("tag", "i1"), ("weight", "f4"), ("pair", "i2", 2)], align=True)


def ints(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def test_scalars_vectors_and_structures_are_packed_by_their_types(kernels):
    wide, reals = np.zeros(7, np.int64), np.zeros(4, np.float32)
    item = np.array((-7, 3.0, (1, -2)), ITEM)
    kernels["scalars"].launch(
        *(wide, reals, -3, 65535, np.uint32(2**32 - 5), 2**40 + 1, 2, (0.5, 1, 1e-40), item, None),
        global_size=1,
    )
    assert wide.tolist() == [-3, 65535, -5, 2**40 + 1, -7, -2, 1]
    assert reals.tolist() == [2, 0.5, np.float32(1e-40), 1.5]


@pytest.mark.parametrize(
    ("global_size", "local_size"),
    [
        *((n, 32) for n in (1, 15, 16, 17, 31, 33, 63, 64, 65, 66, 67)),
        (700, 512),
        ((19, 7), (8, 3)),
        ((5, 9, 7), (3, 4, 5)),
        ([1, 1, 70], [1, 1, 33]),
    ],
)
def test_each_thread_runs_once_with_its_own_ids(kernels, global_size, local_size):
    dimensions = np.size(global_size)
    threads, group = (np.append(size, [1, 1])[:3] for size in (global_size, local_size))
    rows = np.zeros((threads.prod() + 1, 11), np.uint32)
    kernels["ids"].launch(rows, global_size=global_size, local_size=local_size)
    ids = np.indices(threads[::-1]).reshape(3, -1)[::-1].T
    sizes = np.minimum(group, threads - ids // group * group)
    ones = np.ones((len(ids), 1))
    assert (rows[:-1] == np.hstack([ones, ids % group, ids // group, sizes, ones * dimensions])).all()
    assert not rows[-1].any()


@pytest.mark.parametrize(
    ("global_size", "group"), [(1024, [64, 1, 1]), (100, [50, 1, 1]), (67, [64, 1, 1]), ((8, 40), [8, 8, 1])]
)
def test_the_default_group_divides_the_grid_if_it_sensibly_can(kernels, global_size, group):
    rows = np.zeros((np.prod(global_size), 11), np.uint32)
    kernels["ids"].launch(rows, global_size=global_size)
    assert rows[0, 7:10].tolist() == group
    assert (rows[:, 0] == 1).all()


def test_a_required_group_size_is_the_default(kernels):
    size = np.zeros(1, np.uint32)
    kernels["fixed_group"].launch(size, global_size=(16, 4))
    assert size[0] == 32


def test_local_arguments_follow_the_fixed_lds_and_are_aligned(kernels):
    values = ints(301)
    kernels["reverse"].launch(values, Local(301), Local(16 * 301), global_size=301, local_size=301)
    assert (values == ints(301)[::-1] + 201).all()


def test_a_large_group_gets_code_with_fewer_registers(kernels):
    assert kernels["hungry"].info.vector_registers > 64
    values, expected = np.arange(512, dtype=np.uint32), np.zeros(512, np.uint32)
    for n in reversed(range(80)):
        expected = (expected ^ values + n) * 3 + values
    kernels["hungry"].launch(values, global_size=512, local_size=512)
    assert (values == expected).all()


@pytest.mark.parametrize(
    "view", [lambda a: a[::2, 1::3], lambda a: a.T, lambda a: a[::-1], lambda a: a.view(">i4")]
)
def test_any_view_is_updated_in_place(kernels, view):
    whole, expected = ints(6, 9), ints(6, 9)
    part = view(whole)
    ones = np.broadcast_to(np.int32(1), part.shape)
    kernels["add"].launch(part, part, ones, global_size=part.size)
    view(expected)[...] += 1
    assert (whole == expected).all()


def test_overlapping_arrays_overlap_on_the_device(kernels):
    values, wide = ints(9), np.zeros(8, np.int64)
    kernels["add"].launch(values[4:], values[:5], values[4:], global_size=4)
    assert values.tolist() == [0, 1, 2, 3, 4, 6, 8, 10, 8]
    item = np.array((0, 3.0, (0, 0)), ITEM)
    kernels["scalars"].launch(
        wide, wide.view(np.float32)[12:], 1, 2, 3, 4, 1.0, (0, 0, 0), item, None, global_size=1
    )
    assert wide[:4].tolist() == [1, 2, 3, 4]
    assert wide.view(np.float32)[15] == 1.5


def test_interleaved_views_do_not_count_as_overlapping(kernels):
    values = ints(8)
    kernels["add"].launch(values[::2], values[1::2], values[1::2], global_size=4)
    assert values.tolist() == [2, 1, 6, 3, 10, 5, 14, 7]


def test_a_buffer_stays_on_the_device_and_can_be_rewritten(gpu, kernels):
    original = ints(2, 20)
    buffer = gpu.buffer(original)
    for _ in range(3):
        kernels["add"].launch(buffer, buffer, buffer, global_size=40)
    assert (buffer.read() == 8 * original).all()
    buffer.write(-original)
    kernels["add"].launch(buffer, buffer, buffer, global_size=40)
    assert (buffer.read() == -2 * ints(2, 20)).all()


def test_a_launch_takes_the_same_cycles_whatever_ran_before(gpu, kernels):
    def add():
        return kernels["add"].launch(ints(500), ints(500), ints(500), global_size=500)

    with gpu.recording() as runs:
        add()
        kernels["reverse"].launch(gpu.buffer(ints(9000)), Local(8), Local(128), global_size=8)
        run = add()
    assert runs[0] == runs[2] == run != runs[1]
    assert sum(run.stalls.values()) == gpu.config.warps * run.cycles
    assert (
        run.stalls["issued"] == run.warp_instructions < run.thread_instructions <= 32 * run.warp_instructions
    )


def test_variables_keep_their_values_across_launches_and_recompilation(cuda):
    cuda.write("weights", np.int32([1, 2, 3, 4]))
    for threads in (8, 512, 8):
        values = ints(threads)
        cuda["weigh"].launch(values, global_size=threads, local_size=threads, shared_bytes=4 * threads)
        assert (values == ints(threads)[::-1] * np.resize([1, 2, 3, 4], threads)).all()
    assert cuda.read("launches", np.int32).tolist() == [13]


def test_recursion_has_a_stack_of_the_stated_size(cuda):
    values = ints(9)
    with pytest.raises(warpsmith.KernelFault, match=r"scratch|private"):
        cuda["recurse"].launch(values, global_size=9, stack_bytes=16)
    cuda["recurse"].launch(values, global_size=9)
    assert values.tolist() == [0, 1, 1, 2, 3, 5, 8, 13, 21]


def test_a_kernel_runs_although_its_neighbour_needs_doubles(cuda):
    values = ints(5)
    cuda["doubles"].launch(values, global_size=5)
    assert values.tolist() == [0, 2, 4, 6, 8]


def test_code_never_straddles_two_windows():
    gpu = warpsmith.Device()
    kernels = gpu.compile(KERNELS)
    code, values = kernels.code_object.code, ints(3)
    guard = gpu.buffer(ints(0)).span.start
    filler = gpu.buffer(np.zeros(2**20 - 2 * guard - code[len(code) // 2], np.uint8))
    kernels["add"].launch(values, values, values, global_size=3)
    assert values.tolist() == [0, 2, 4]
    assert not filler.read().any()


def test_a_ready_code_object_runs(gpu, kernels, tmp_path):
    path, values = tmp_path / "prêt à lancer.HSACO", ints(300)
    path.write_bytes(kernels.code_object.elf)
    add = gpu.compile(path)["add"]
    add.launch(values, values, values, global_size=300)
    assert (values == 2 * ints(300)).all()
    with pytest.raises(warpsmith.Error, match="groups of 256 threads at most"):
        add.launch(values, values, values, global_size=300, local_size=300)
    with pytest.raises(warpsmith.Error, match="warps of 32 threads"):
        warpsmith.Device(warp_size=64).compile(path)["add"].launch(values, values, values, global_size=1)
    with pytest.raises(warpsmith.Error, match="vector registers"):
        small = warpsmith.Device(vector_registers=256)
        small.compile(path)["hungry"].launch(values, global_size=256, local_size=256)
