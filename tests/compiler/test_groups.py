"""Built-ins that involve a thread's place or other threads, on the model."""

import numpy as np
import pytest

import warpsmith

PLACES = """
kernel void places(global uint *out) {
    uint row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    out += (row * get_global_size(0) + get_global_id(0)) * 32;
    for (uint axis = 0; axis < 4; axis++, out += 8)
        vstore8((uint8)(get_global_id(axis), get_local_id(axis), get_group_id(axis), get_local_size(axis),
                        get_global_size(axis), get_num_groups(axis), get_global_offset(axis),
                        get_work_dim()), 0, out);
}
"""
ATOMICS = """
#define UPDATE(p) \\
    atomic_add(p + 0, value); atom_sub(p + 1, value); atomic_inc(p + 2); atomic_dec(p + 3); \\
    atomic_min(p + 4, value); atomic_max(p + 5, value); atomic_and(p + 6, value | 0x555); \\
    atomic_or(p + 7, value & 0x555); atomic_xor(p + 8, value); \\
    atomic_add(p + 10, atomic_xchg(p + 9, value)); \\
    for (T seen = 0, old; (old = atomic_cmpxchg(p + 11, seen, seen + value)) != seen;) seen = old;

kernel void update(global T *in_global, global T *in_local, global const T *values) {
    local T copy[12];
    T value = values[get_local_id(0)];
    event_t copied = async_work_group_copy(copy, in_local, 12, 0);
    wait_group_events(1, &copied);
    UPDATE(in_global)
    UPDATE(copy)
    barrier(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_strided_copy(in_local, copy, 12, 2, 0);
    wait_group_events(1, &copied);
}
"""


@pytest.mark.parametrize("optimization", [0, 2])
@pytest.mark.parametrize(("size", "group"), [((67,), (32,)), ((5,), (8,)), ((7, 5, 3), (4, 2, 3))])
def test_work_item_functions_with_partial_groups(gpu, write, size, group, optimization):
    whole, full = (np.array([*shape, 1, 1, 1][:4]) for shape in (size, group))
    ids = np.indices(whole[::-1]).reshape(4, -1)[::-1].T
    actual = np.minimum(full, whole - ids // full * full)
    columns = np.broadcast_arrays(
        ids, ids % full, ids // full, actual, whole, -(-whole // full), 0, len(size)
    )
    out = np.zeros((len(ids), 4, 8), np.uint32)
    kernel = gpu.compile(write(PLACES), optimization=optimization)["places"]
    kernel.launch(out, global_size=size, local_size=group)
    np.testing.assert_array_equal(out, np.stack(columns, axis=-1))


@pytest.mark.parametrize(("name", "dtype"), [("int", np.int32), ("uint", np.uint32)])
def test_atomics_and_group_copies(gpu, write, name, dtype):
    values = np.random.default_rng(0).integers(-1000, 1000, 70).astype(dtype)
    in_global, in_local = np.full(12, 7, dtype), np.full(24, 7, dtype)
    kernel = gpu.compile(write(ATOMICS), defines={"T": name})["update"]
    kernel.launch(in_global, in_local, values, global_size=70, local_size=70)
    total = int(values.sum())
    expected = [7 + total, 7 - total, 77, -63, min(7, values.min()), max(7, values.max())]
    expected += [np.bitwise_and.reduce(values | 0x555) & 7, np.bitwise_or.reduce(values & 0x555) | 7]
    expected += [np.bitwise_xor.reduce(values) ^ 7, 14 + total, 7 + total]
    for results in (in_global, in_local[::2]):
        # Whichever exchange came last, every other value was handed back exactly once.
        seen = np.add.reduceat(results, [*range(10), 11], dtype=dtype)
        np.testing.assert_array_equal(seen, np.array(expected, np.int64).astype(dtype))
    assert set(in_local[1::2]) == {7}


def test_only_the_kernels_that_need_doubles_are_refused(gpu, write):
    source = """kernel void single(global float *y) { y[0] = y[0] * 0.1 + exp(0.0); }
        kernel void wide(global double *y) { y[0] *= y[1]; }
        kernel void narrowed(global float *y) { y[0] = exp((double)y[0]) - 1; }"""
    kernels, y = gpu.compile(write(source)), np.array([5, 0], np.float32)
    kernels["single"].launch(y, global_size=1)
    assert y[0] == 1.5
    for name, array, line in (("wide", np.ones(2), 2), ("narrowed", y, 3)):
        with pytest.raises(warpsmith.Error, match=rf"(?s)(?=.*f64)(?=.*kernel\.cl:{line})"):
            kernels[name].launch(array, global_size=1)
