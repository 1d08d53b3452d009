// One group a signal and one thread a butterfly. Stockham's order needs no bit reversal, but two arrays.
kernel void fft(global float2 *signals, local float2 *from, local float2 *to) {
    uint thread = get_local_id(0), butterflies = get_local_size(0);
    global float2 *signal = signals + get_group_id(0) * 2 * butterflies;
    from[thread] = signal[thread];
    from[thread + butterflies] = signal[thread + butterflies];
    float turn = -1.0f;
    for (uint span = 1; span <= butterflies; span *= 2, turn *= 0.5f) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint offset = thread & (span - 1), first = 2 * thread - offset;
        float angle = M_PI_F * turn * offset, cosine = native_cos(angle), sine = native_sin(angle);
        float2 even = from[thread], odd = from[thread + butterflies];
        float2 turned = (float2)(odd.x * cosine - odd.y * sine, odd.x * sine + odd.y * cosine);
        to[first] = even + turned;
        to[first + span] = even - turned;
        local float2 *done = to;
        to = from;
        from = done;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    signal[thread] = from[thread];
    signal[thread + butterflies] = from[thread + butterflies];
}
