#include "common.h"

/* exp(x) for x <= 0, as exact as a float: a power of 2, times a series in what is left. */
static inline float exponential(float x) {
    float power = (x < -60 ? -60 : x) * 1.44269504f;
    int32_t whole = (int32_t)(power - 0.5f), bits = (whole + 127) << 23;
    float rest = (power - (float)whole) * 0.69314718f, scale, series = 1 / 720.f;
    memcpy(&scale, &bits, 4);
    const float coefficients[] = {1 / 120.f, 1 / 24.f, 1 / 6.f, 1 / 2.f, 1, 1};
    UNROLLED for (int n = 0; n < 6; n++)
        series = series * rest + coefficients[n];
    return scale * series;
}

float to_exponentials(float *scores, int64_t length) {
    float best = -3e38f, total = 0;
    for (int64_t n = 0; n < length; n++)
        best = scores[n] > best ? scores[n] : best;
    for (int64_t n = 0; n < length; n++)
        total += scores[n] = exponential(scores[n] - best);
    return total;
}
