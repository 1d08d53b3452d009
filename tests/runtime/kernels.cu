__constant__ int weights[4];
__device__ int launches = 10;
extern __shared__ int staged[];

__global__ void weigh(int *values) {
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] * weights[threadIdx.x % 4];
    if (threadIdx.x == 0)
        launches++;
}

__device__ __attribute__((noinline)) int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recurse(int *values) {
    values[threadIdx.x] = fibonacci(values[threadIdx.x]);
}

__device__ __attribute__((noinline)) double cube(double x) {
    return x * x * x;
}

__global__ void cubes(double *values) {
    values[threadIdx.x] = cube(values[threadIdx.x]);
}

__device__ __attribute__((noinline)) int twice(int x) {
    return 2 * x;
}

__global__ void doubles(int *values) {
    values[threadIdx.x] = twice(values[threadIdx.x]);
}
