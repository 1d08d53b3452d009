// Each operation rounds, as in the NumPy reference: near the set's edge one rounding changes the count.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uint *counts, float left, float top, float pixel, uint limit) {
    uint column = get_global_id(0), row = get_global_id(1), count = 0;
    float real = left + column * pixel, imaginary = top - row * pixel, x = 0.0f, y = 0.0f;
    while (count < limit && x * x + y * y <= 4.0f) {
        float next_x = x * x - y * y + real;
        y = (x + x) * y + imaginary;
        x = next_x;
        count++;
    }
    counts[row * (uint)get_global_size(0) + column] = count;
}
