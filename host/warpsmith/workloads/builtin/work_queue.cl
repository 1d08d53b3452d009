// Persistent threads: each takes the next task from a shared counter until none is left.
kernel void work(global uint *results, global uint *claims, global const uint *lengths, uint tasks,
                 global uint *next_task) {
    for (uint task = atomic_inc(next_task); task < tasks; task = atomic_inc(next_task)) {
        uint state = task + 1;
        for (uint step = lengths[task]; step > 0; step--) {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
        }
        results[task] = state;
        claims[task]++;
    }
}
