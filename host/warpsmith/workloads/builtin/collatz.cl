// Neighbouring threads differ both in the branch that they take and in how long they run.
kernel void collatz(global ushort *steps, global const uint *starts) {
    uint i = get_global_id(0), count = 0;
    for (ulong value = starts[i]; value != 1; count++) {
        if (value & 1)
            value = 3 * value + 1;
        else
            value /= 2;
    }
    steps[i] = count;
}
