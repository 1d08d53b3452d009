// CHAINS independent chains of FMAs, with nothing else for the lanes to do.
kernel void fma_loop(global float *values, float scale, float offset, uint rounds) {
    uint i = get_global_id(0);
    float chains[CHAINS], sum = 0.0f;
    for (uint chain = 0; chain < CHAINS; chain++)
        chains[chain] = values[i] + chain;
    for (uint round = 0; round < rounds; round++)
        _Pragma("unroll") for (uint step = 0; step < STEPS * CHAINS; step++)
            chains[step % CHAINS] = fma(chains[step % CHAINS], scale, offset);
    for (uint chain = 0; chain < CHAINS; chain++)
        sum += chains[chain];
    values[i] = sum;
}
