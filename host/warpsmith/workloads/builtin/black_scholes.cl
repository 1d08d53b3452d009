inline float normal_distribution(float x) {
    return 0.5f * erfc(-x * M_SQRT1_2_F);
}

kernel void price(global float *calls, global const float *spots, global const float *strikes,
                  global const float *years, float rate, float volatility) {
    uint i = get_global_id(0);
    float spread = volatility * sqrt(years[i]);
    float upper = (log(spots[i] / strikes[i]) + rate * years[i]) / spread + 0.5f * spread;
    calls[i] = spots[i] * normal_distribution(upper)
             - strikes[i] * exp(-rate * years[i]) * normal_distribution(upper - spread);
}
