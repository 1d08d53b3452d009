typedef struct { char tag; float weight; short pair[2]; } Item;

kernel void add(global int *sums, global const int *a, global const int *b) {
    uint i = get_global_id(0);
    sums[i] = a[i] + b[i];
}

kernel void scalars(global long *wide, global float *reals, char c, ushort s, int i, ulong l, float f,
                    float3 vector, Item item, global int *maybe) {
    wide[0] = c; wide[1] = s; wide[2] = i; wide[3] = l; wide[4] = item.tag; wide[5] = item.pair[1];
    wide[6] = maybe == 0;
    reals[0] = f; reals[1] = vector.x; reals[2] = vector.z; reals[3] = item.weight * 0.5;
}

// For each thread: how often it ran, then its local id, group id and local size along each axis.
kernel void ids(global uint *rows) {
    uint i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    global uint *row = rows + 11 * i;
    atomic_inc(row);
    for (uint axis = 0; axis < 3; axis++) {
        row[1 + axis] = get_local_id(axis);
        row[4 + axis] = get_group_id(axis);
        row[7 + axis] = get_local_size(axis);
    }
    row[10] = get_work_dim();
}

kernel void reverse(global int *values, local char *bytes, local int4 *vectors) {
    local int fixed[512];
    uint i = get_local_id(0), mirror = get_local_size(0) - 1 - i;
    fixed[i] = values[i];
    bytes[i] = 1;
    vectors[i] = (int4)(100);
    barrier(CLK_LOCAL_MEM_FENCE);
    values[i] = fixed[mirror] + bytes[mirror] + vectors[mirror].x + vectors[mirror].w;
}

kernel void poke(global int *values, long index) {
    values[0] = 1;
    values[index] = 2;
}

kernel void spin(volatile global int *flags) {
    flags[1] = 1;
    while (!flags[0]);
}

kernel void hungry(global uint *values) {
    uint i = get_global_id(0), kept[80], sum = 0;
    _Pragma("unroll") for (uint n = 0; n < 80; n++)
        kept[n] = ((volatile global uint *)values)[i] + n;
    _Pragma("unroll") for (int n = 79; n >= 0; n--)
        sum = (sum ^ kept[n]) * 3 + ((volatile global uint *)values)[i];
    values[i] = sum;
}

kernel __attribute__((reqd_work_group_size(8, 4, 1))) void fixed_group(global uint *size) {
    *size = get_local_size(0) * get_local_size(1);
}
