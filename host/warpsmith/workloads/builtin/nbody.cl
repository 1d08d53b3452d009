// A body is its position and, in w, its mass. Every thread reads the same one, so the loads are scalar.
kernel void attract(global float4 *restrict accelerations, global const float4 *restrict bodies, uint n,
                    float softening) {
    float3 here = bodies[get_global_id(0)].xyz, sum = 0.0f;
    for (uint other = 0; other < n; other++) {
        float3 offset = bodies[other].xyz - here;
        float inverse = rsqrt(dot(offset, offset) + softening);
        sum += offset * (bodies[other].w * inverse * inverse * inverse);
    }
    accelerations[get_global_id(0)] = (float4)(sum, 0.0f);
}
