/* Attention of a step's beams to what each has written. Shapes are those of caches.py. */

#include "common.h"

enum { SLOTS_AHEAD = 4, CHUNK = VECTORS * LANES };

typedef struct {
    const float *projected; /* (B, K, 3, H, W): the step's queries, keys and values */
    float *states;          /* (rows, H, S, 2, W) */
    const int64_t *rows;    /* (B,) */
    const int64_t *paths;   /* (B, K, T): each beam's slots, the last of which is this step's */
    const float *bias;      /* (H, T), or null */
    float *mixed;           /* (B, K, H, W) */
    float *room;            /* (threads, T), to work in */
    float scale;
    int64_t batch, beams, steps, heads, slots, width, next_thread, next;
} Attention;

static inline float dot(const float *a, const float *b, int64_t width) {
    Floats products = {0};
    for (int64_t start = 0; start < width; start += CHUNK)
        UNROLLED for (int n = 0; n < VECTORS; n++)
            products += ((const Floats *)(a + start))[n] * ((const Floats *)(b + start))[n];
#ifdef __AVX512F__
    return _mm512_reduce_add_ps(products);
#else
    __m128 half = _mm256_castps256_ps128(products) + _mm256_extractf128_ps(products, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
#endif
}

static void attend_one_beam(const Attention *job, int64_t beam, int64_t head, float *states,
                            float *scores) {
    int64_t width = job->width, steps = job->steps, part = job->heads * width;
    const int64_t *path = job->paths + beam * steps;
    const float *query = job->projected + beam * 3 * part + head * width;
    for (int n = 0; n < 2; n++)
        memcpy(states + (2 * path[steps - 1] + n) * width, query + (1 + n) * part, 4 * width);

    for (int64_t step = 0; step < steps; step++) {
        if (beam % job->beams == 0 && step + SLOTS_AHEAD < steps) /* the others share most slots */
            for (int64_t n = 0; n < 2 * width; n += CACHE_LINE / 4)
                __builtin_prefetch(states + 2 * path[step + SLOTS_AHEAD] * width + n);
        scores[step] = dot(query, states + 2 * path[step] * width, width) * job->scale;
    }
    for (int64_t step = 0; job->bias && step < steps; step++)
        scores[step] += job->bias[head * steps + step];
    float total = to_exponentials(scores, steps);

    for (int64_t start = 0; start < width; start += CHUNK) {
        Floats sums[VECTORS] = {0};
        for (int64_t step = 0; step < steps; step++) {
            const Floats *values = (const Floats *)(states + (2 * path[step] + 1) * width + start);
            UNROLLED for (int n = 0; n < VECTORS; n++)
                sums[n] += scores[step] * values[n];
        }
        UNROLLED for (int n = 0; n < VECTORS; n++)
            ((Floats *)(job->mixed + beam * part + head * width + start))[n] = sums[n] / total;
    }
}

static void attend_some_heads(void *shared) {
    Attention *job = shared;
    float *scores = job->room + take(&job->next_thread, 1) * job->steps;
    for (int64_t task; (task = take(&job->next, 1)) < job->batch * job->heads;) {
        int64_t sentence = task / job->heads, head = task % job->heads;
        float *states = job->states + (job->rows[sentence] * job->heads + head) * job->slots * 2 * job->width;
        for (int64_t beam = 0; beam < job->beams; beam++)
            attend_one_beam(job, sentence * job->beams + beam, head, states, scores);
    }
}

void attend_to_target(const float *projected, float *states, const int64_t *rows,
                      const int64_t *paths, const float *bias, float *mixed, float *room,
                      int64_t batch, int64_t beams, int64_t steps, int64_t heads, int64_t slots,
                      int64_t width, float scale, int64_t threads) {
    Attention job = {projected, states, rows,  paths, bias,  mixed, room, scale,
                     batch,     beams,  steps, heads, slots, width, 0,    0};
    run_in_threads(attend_some_heads, &job, threads);
}
