// The nodes at `depth` mark their unvisited neighbours. Threads that race write the same value.
kernel void expand(global int *depths, global const uint *starts, global const uint *neighbours,
                   int depth, global int *found) {
    uint node = get_global_id(0);
    if (depths[node] != depth)
        return;
    for (uint edge = starts[node], end = starts[node + 1]; edge < end; edge++) {
        uint neighbour = neighbours[edge];
        if (depths[neighbour] < 0) {
            depths[neighbour] = depth + 1;
            *found = 1;
        }
    }
}
