/* The two loops of int8 decoding for which torch has no fused operator. native.py calls them.
 *
 * It is compiled once for AVX-512 and once for AVX2. A byte holds a value from -127 to 127, plus 128.
 */

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX512F__
enum { LANES = 16, VECTORS = 4 };
#else
enum { LANES = 8, VECTORS = 2 }; /* it has half as many registers */
#endif
enum { ZERO = 128, BLOCK = 64, BEAMS = 4, VALUES_A_TASK = 16384 };

typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4)));

static inline Floats widened(const uint8_t *bytes) {
#ifdef __AVX512F__
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes)));
#else
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes)));
#endif
}

/* Threads. They are torch's own, since a second pool would fight it for the cores. */

typedef void (*Parallel)(void (*work)(void *), void *job, unsigned threads, unsigned flags);
static Parallel parallel;

void use_threads(Parallel gomp_parallel) { parallel = gomp_parallel; }

static void run(void (*work)(void *), void *job, int64_t threads) {
    if (threads > 1)
        parallel(work, job, (unsigned)threads, 0);
    else
        work(job);
}

static inline int64_t take(int64_t *next, int64_t count) {
    return __atomic_fetch_add(next, count, __ATOMIC_RELAXED);
}

/* Rounding each row to bytes, with a scale of its own. */

typedef struct {
    const float *values;
    uint8_t *bytes;
    float *scales;
    int64_t rows, width, next;
} Rounding;

static inline float round_row(const float *restrict values, uint8_t *restrict bytes, int64_t width) {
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
    run(round_some_rows, &job, rows * width > 2 * VALUES_A_TASK ? threads : 1);
}

/* Attention of a step's beams to their source. Shapes are those of source_cache.py. */

typedef struct {
    const float *queries;             /* (B, K, H, W), scaled */
    const uint8_t *keys, *values;     /* (sources, H, S / BLOCK, W, BLOCK) and (sources, H, S, W) */
    const float *scales;              /* (sources, H, 2, S) */
    const int64_t *sources, *lengths; /* (B,) */
    float *mixed;                     /* (B, K, H, W) */
    float *scores;                    /* (threads, BEAMS, S), to work in */
    int64_t batch, beams, heads, slots, width, next_thread, next;
} Attention;

/* For each beam, BLOCK columns of the sum of `count` rows of bytes, each times that beam's weight. */
static inline __attribute__((always_inline)) void
sum_rows_of(int beams, const float *weights, int64_t weights_step, const uint8_t *rows,
            int64_t count, int64_t rows_step, float *sums, int64_t sums_step) {
    for (int column = 0; column < BLOCK; column += VECTORS * LANES) {
        Floats total[BEAMS][VECTORS] = {0};
        for (int64_t row = 0; row < count; row++) {
            const uint8_t *bytes = rows + row * rows_step + column;
            __builtin_prefetch(bytes + 32 * BLOCK);
            for (int n = 0; n < VECTORS; n++) {
                Floats values = widened(bytes + n * LANES);
                for (int beam = 0; beam < beams; beam++)
                    total[beam][n] += weights[beam * weights_step + row] * values;
            }
        }
        for (int beam = 0; beam < beams; beam++)
            for (int n = 0; n < VECTORS; n++)
                *(Floats *)(sums + beam * sums_step + column + n * LANES) = total[beam][n];
    }
}

/* With a constant number of beams, the sums stay in registers. */
static void sum_rows(int beams, const float *weights, int64_t weights_step, const uint8_t *rows,
                     int64_t count, int64_t rows_step, float *sums, int64_t sums_step) {
#define WITH(n) sum_rows_of(n, weights, weights_step, rows, count, rows_step, sums, sums_step)
    beams == 1 ? WITH(1) : beams == 2 ? WITH(2) : beams == 3 ? WITH(3) : WITH(4);
#undef WITH
}

/* exp(x) for x <= 0, to five digits: a power of 2, times a series in what is left. */
static inline float exponential(float x) {
    float power = (x < -60 ? -60 : x) * 1.44269504f;
    int32_t whole = (int32_t)(power - 0.5f), bits = (whole + 127) << 23;
    float rest = (power - (float)whole) * 0.69314718f, scale;
    memcpy(&scale, &bits, 4);
    return scale * (1 + rest * (1 + rest * (1 / 2.f + rest * (1 / 6.f + rest * (1 / 24.f + rest / 120)))));
}

/* From one beam's products with the keys' bytes to its weights on the values' bytes, and their sum. */
static float to_weights(float *restrict scores, int64_t length, float query_sum,
                        const float *restrict key_scales, const float *restrict value_scales) {
    float best = -3e38f, total = 0, weighted = 0;
    for (int64_t n = 0; n < length; n++) {
        scores[n] = (scores[n] - ZERO * query_sum) * key_scales[n];
        best = scores[n] > best ? scores[n] : best;
    }
    for (int64_t n = 0; n < length; n++)
        total += scores[n] = exponential(scores[n] - best);
    for (int64_t n = 0; n < length; n++)
        weighted += scores[n] *= value_scales[n] / total;
    return weighted;
}

static void attend_one_head(const Attention *job, int64_t sentence, int64_t head, float *scores) {
    int64_t slots = job->slots, width = job->width, length = job->lengths[sentence];
    int64_t place = job->sources[sentence] * job->heads + head, step = job->heads * width;
    const uint8_t *keys = job->keys + place * slots * width;
    const uint8_t *values = job->values + place * slots * width;
    const float *scales = job->scales + place * 2 * slots;

    for (int64_t first = 0; first < job->beams; first += BEAMS) {
        int beams = job->beams - first < BEAMS ? (int)(job->beams - first) : BEAMS;
        int64_t start = (sentence * job->beams + first) * step + head * width;
        const float *queries = job->queries + start;
        float *mixed = job->mixed + start, totals[BEAMS];

        for (int64_t slot = 0; slot < length; slot += BLOCK)
            sum_rows(beams, queries, step, keys + slot * width, width, BLOCK, scores + slot, slots);
        for (int beam = 0; beam < beams; beam++) {
            float query_sum = 0;
            for (int64_t n = 0; n < width; n++)
                query_sum += queries[beam * step + n];
            totals[beam] = to_weights(scores + beam * slots, length, query_sum, scales, scales + slots);
        }
        for (int64_t column = 0; column < width; column += BLOCK)
            sum_rows(beams, scores, slots, values + column, length, width, mixed + column, step);
        for (int beam = 0; beam < beams; beam++)
            for (int64_t n = 0; n < width; n++)
                mixed[beam * step + n] -= ZERO * totals[beam];
    }
}

static void attend_some_heads(void *shared) {
    Attention *job = shared;
    float *scores = job->scores + take(&job->next_thread, 1) * BEAMS * job->slots;
    for (int64_t task; (task = take(&job->next, 1)) < job->batch * job->heads;)
        attend_one_head(job, task / job->heads, task % job->heads, scores);
}

void attend(const float *queries, const uint8_t *keys, const uint8_t *values, const float *scales,
            const int64_t *sources, const int64_t *lengths, float *mixed, float *scores,
            int64_t batch, int64_t beams, int64_t heads, int64_t slots, int64_t width,
            int64_t threads) {
    Attention job = {queries, keys,  values, scales, sources, lengths, mixed, scores,
                     batch,   beams, heads,  slots,  width,   0,       0};
    run(attend_some_heads, &job, threads);
}
