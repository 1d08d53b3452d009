// A thread reads its point once for each centre. The L1 serves those reads only while few warps compete.
kernel void assign(global int *nearest, global const float *points, global const float *centres,
                   uint clusters, uint features) {
    uint i = get_global_id(0);
    float best = INFINITY;
    for (uint cluster = 0; cluster < clusters; cluster++) {
        float distance = 0.0f;
        for (uint feature = 0; feature < features; feature++) {
            float difference = points[i * features + feature] - centres[cluster * features + feature];
            distance += difference * difference;
        }
        if (distance < best) {
            best = distance;
            nearest[i] = cluster;
        }
    }
}
