/* Rounding each row to bytes, with a scale of its own. */

#include "common.h"

enum { VALUES_A_TASK = 16384 };

typedef struct {
    const float *values;
    uint8_t *bytes;
    float *scales;
    int64_t rows, width, next;
} Rounding;

float round_row(const float *restrict values, uint8_t *restrict bytes, int64_t width) {
    int32_t bits = 0; /* without their signs, floats are in the order of their bits */
    for (int64_t n = 0; n < width; n++) {
        int32_t own;
        memcpy(&own, values + n, 4);
        own &= INT32_MAX;
        bits = own > bits ? own : bits;
    }
    float largest;
    memcpy(&largest, &bits, 4);
    float scale = (largest < 1e-20f ? 1e-20f : largest) / 127, inverse = 1 / scale;
    for (int64_t n = 0; n < width; n++)
        bytes[n] = (uint8_t)(int32_t)(values[n] * inverse + (ZERO + 0.5f));
    return scale;
}

static void round_some_rows(void *shared) {
    Rounding *job = shared;
    int64_t width = job->width, count = 1 + VALUES_A_TASK / width;
    for (int64_t first; (first = take(&job->next, count)) < job->rows;)
        for (int64_t row = first; row < first + count && row < job->rows; row++)
            job->scales[row] = round_row(job->values + row * width, job->bytes + row * width, width);
}

void round_rows(const float *values, uint8_t *bytes, float *scales, int64_t rows, int64_t width,
                int64_t threads) {
    Rounding job = {values, bytes, scales, rows, width, 0};
    run_in_threads(round_some_rows, &job, rows * width > 2 * VALUES_A_TASK ? threads : 1);
}
