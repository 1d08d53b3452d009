// Where a thread is, and how threads wait for each other and exchange values.

// The library's functions go by their symbols here, to leave their names free for the user.
#define PLACE(VARIABLE, SYMBOL) \
    LIBRARY size_t __##VARIABLE(uint axis) __asm(SYMBOL); \
    struct __##VARIABLE##Type { \
        AXIS(VARIABLE, x, 0) AXIS(VARIABLE, y, 1) AXIS(VARIABLE, z, 2) \
        BUILTIN operator dim3() const { return {x, y, z}; } \
        BUILTIN operator uint3() const { return {x, y, z}; } \
    }; \
    static constexpr __device__ __##VARIABLE##Type VARIABLE{};
#define AXIS(VARIABLE, NAME, NUMBER) \
    static BUILTIN uint get_##NAME() { return __##VARIABLE(NUMBER); } \
    __declspec(property(get = get_##NAME)) uint NAME;
PLACE(threadIdx, "_Z12get_local_idj")
PLACE(blockIdx, "_Z12get_group_idj")
PLACE(gridDim, "_Z14get_num_groupsj")
// The full size even in a partial block, so that blockIdx * blockDim + threadIdx is right there too.
PLACE(blockDim, "_Z23get_enqueued_local_sizej")
#undef AXIS
#undef PLACE

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

constexpr int warpSize = __WARPSMITH_WARP_SIZE__;

LIBRARY void __barrier(uint flags) __asm("_Z7barrierj");
LIBRARY void __fence(uint flags) __asm("_Z9mem_fencej");
BUILTIN void __syncthreads() { __barrier(0); }
BUILTIN void __threadfence_block() { __fence(0); }
BUILTIN void __threadfence() { __fence(0); }
BUILTIN void __threadfence_system() { __fence(0); }
BUILTIN void __trap() { __builtin_trap(); }

// The shader's cycle counter, which is 20 bits wide.
BUILTIN long long clock64() { return __builtin_readcyclecounter(); }
BUILTIN clock_t clock() { return clock64(); }

BUILTIN void __syncwarp(unsigned long long mask = ~0ULL) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

BUILTIN uint __lane_id() {
    uint low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
    return warpSize == 64 ? __builtin_amdgcn_mbcnt_hi(~0U, low) : low;
}

BUILTIN unsigned long long __ballot(int vote) {
#if __WARPSMITH_WARP_SIZE__ == 64
    return __builtin_amdgcn_ballot_w64(vote);
#else
    return __builtin_amdgcn_ballot_w32(vote);
#endif
}

BUILTIN unsigned long long __activemask() { return __ballot(1); }
BUILTIN int __any(int vote) { return __ballot(vote) != 0; }
BUILTIN int __all(int vote) { return __ballot(!vote) == 0; }

// CUDA source says 0xffffffff for "the whole warp", whatever its size.
BUILTIN unsigned long long __ballot_sync(unsigned long long mask, int vote) {
    return __ballot(vote) & (mask == ~0U ? ~0ULL : mask);
}
BUILTIN int __any_sync(unsigned long long mask, int vote) { return __ballot_sync(mask, vote) != 0; }
BUILTIN int __all_sync(unsigned long long mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

namespace __warpsmith {
LIBRARY int in_all_lanes(int result) __asm("llvm.amdgcn.strict.wwm.i32");
LIBRARY int or_idle(int value, int in_idle_lanes) __asm("llvm.amdgcn.set.inactive.i32");

BUILTIN int word_of_lane(int word, uint lane) {
    int near = __builtin_amdgcn_ds_bpermute(lane * sizeof(int), word);
#if __WARPSMITH_WARP_SIZE__ == 64
    // The permute stays within each half of the warp. Reading across takes a copy with the halves swapped,
    // which must be made in idle lanes too. It is one expression since at -O0 variables keep no idle lanes.
    int far = in_all_lanes(__builtin_amdgcn_ds_bpermute(or_idle(lane * sizeof(int), 0),
                                                        __builtin_amdgcn_permlane64(or_idle(word, 0))));
    return (lane ^ __lane_id()) & 32 ? far : near;
#else
    return near;
#endif
}

template <class T> BUILTIN T value_of_lane(T value, uint lane) {
    int words[(sizeof(T) + sizeof(int) - 1) / sizeof(int)] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (int &word : words) word = word_of_lane(word, lane);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}
}  // namespace __warpsmith

// `width` cuts the warp into segments. `lane` is the caller's, `place` its index in its segment.
#define SHUFFLE(NAME, OPERAND, SOURCE) \
    template <class T> BUILTIN T NAME(T value, uint OPERAND, uint width = warpSize) { \
        uint lane = __lane_id(), place = lane & (width - 1); \
        return __warpsmith::value_of_lane(value, SOURCE); \
    } \
    template <class T> \
    BUILTIN T NAME##_sync(unsigned long long mask, T value, uint OPERAND, uint width = warpSize) { \
        return NAME(value, OPERAND, width); \
    }
SHUFFLE(__shfl, source, lane - place + (source & (width - 1)))
SHUFFLE(__shfl_up, distance, distance <= place ? lane - distance : lane)
SHUFFLE(__shfl_down, distance, distance < width - place ? lane + distance : lane)
SHUFFLE(__shfl_xor, flip, (lane ^ flip) < lane - place + width ? lane ^ flip : lane)
#undef SHUFFLE

__device__ inline __attribute__((always_inline, nodebug)) int __syncthreads_count(int vote) {
    __shared__ int votes;
    __syncthreads();
    votes = 0;
    __syncthreads();
    if (vote) __scoped_atomic_fetch_add(&votes, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    __syncthreads();
    return votes;
}
BUILTIN int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
BUILTIN int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
