/* Attention to a source, by its own tokens or by a step's beams. Shapes are those of caches.py.
 *
 * Keys and values are floats, or bytes with a scale for each head of each token.
 */

#include "common.h"

enum { BLOCK = 64, QUERIES = 6, ROWS_AHEAD = 24 };

typedef struct {
    char *keys, *values;              /* (sources, H, S / BLOCK, W, BLOCK) and (sources, H, S, W) */
    float *scales;                    /* (sources, H, 2, S), or null for floats */
    const int64_t *sources, *lengths; /* (B,) */
    int64_t batch, heads, slots, width;
} Cache;

typedef struct {
    char *keys, *values;
    float *scales;
    int64_t length;
} Head;

static Head head_of(const Cache *cache, int64_t sentence, int64_t head) {
    int64_t place = cache->sources[sentence] * cache->heads + head;
    int64_t start = place * cache->slots * cache->width * (cache->scales ? 1 : 4);
    float *scales = cache->scales ? cache->scales + place * 2 * cache->slots : 0;
    return (Head){cache->keys + start, cache->values + start, scales, cache->lengths[sentence]};
}

/* Filling the cache. */

typedef struct {
    Cache cache;
    const float *projected; /* (B, T, 2, H, W), with `step` floats from one token to the next */
    int64_t tokens, step, next;
} Filling;

static void fill_one_head(const Filling *job, int64_t sentence, int64_t number) {
    Head head = head_of(&job->cache, sentence, number);
    int64_t width = job->cache.width, size = width * (head.scales ? 1 : 4);
    uint8_t rounded[width];
    if (head.length % BLOCK) /* a block is multiplied whole */
        memset(head.keys + head.length / BLOCK * BLOCK * size, 0, BLOCK * size);
    for (int64_t slot = 0; slot < head.length; slot++) {
        const float *key = job->projected + (sentence * job->tokens + slot) * job->step + number * width;
        const float *value = key + job->cache.heads * width;
        int64_t column = slot / BLOCK * BLOCK * width + slot % BLOCK;
        for (int64_t n = 0; n < width; n += CACHE_LINE / 4) {
            __builtin_prefetch(key + 8 * job->step + n);
            __builtin_prefetch(value + 8 * job->step + n);
        }
        if (head.scales) {
            uint8_t *values = (uint8_t *)head.values + slot * size;
            head.scales[slot] = round_row(key, rounded, width);
            head.scales[job->cache.slots + slot] = round_row(value, values, width);
            for (int64_t n = 0; n < width; n++)
                head.keys[column + n * BLOCK] = (char)rounded[n];
        } else {
            memcpy(head.values + slot * size, value, size);
            for (int64_t n = 0; n < width; n++)
                ((float *)head.keys)[column + n * BLOCK] = key[n];
        }
    }
}

static void fill_some_heads(void *shared) {
    Filling *job = shared;
    for (int64_t task; (task = take(&job->next, 1)) < job->cache.batch * job->cache.heads;)
        fill_one_head(job, task / job->cache.heads, task % job->cache.heads);
}

void fill_source(char *keys, char *values, float *scales, const int64_t *sources,
                 const int64_t *lengths, const float *projected, int64_t batch, int64_t heads,
                 int64_t slots, int64_t width, int64_t tokens, int64_t step, int64_t threads) {
    Cache cache = {keys, values, scales, sources, lengths, batch, heads, slots, width};
    run_in_threads(fill_some_heads, &(Filling){cache, projected, tokens, step, 0}, threads);
}

/* Both products of attention are weighted sums of rows. */

typedef struct {
    const float *weights; /* (queries, count) */
    const char *rows;     /* (count, BLOCK) */
    float *sums;          /* (queries, BLOCK) */
    int64_t count, weights_step, rows_step, sums_step;
} Sum;

SPECIALIZED Floats as_floats(int is_bytes, const char *row, int column) {
    if (!is_bytes)
        return *(const Floats *)((const float *)row + column);
#ifdef __AVX512F__
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(row + column))));
#else
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(row + column))));
#endif
}

SPECIALIZED void sum_rows_of(int queries, int is_bytes, Sum job) {
    int64_t size = is_bytes ? 1 : 4, step = job.rows_step * size;
    for (int column = 0; column < BLOCK; column += VECTORS * LANES) {
        Floats total[QUERIES][VECTORS];
        UNROLLED for (int query = 0; query < queries; query++)
            UNROLLED for (int n = 0; n < VECTORS; n++)
                total[query][n] = (Floats){0};
        for (int64_t number = 0; number < job.count; number++) {
            const char *row = job.rows + number * step;
            if (column == 0)
                UNROLLED for (int line = 0; line < BLOCK * size; line += CACHE_LINE)
                    __builtin_prefetch(row + ROWS_AHEAD * step + line, 0, 2);
            Floats values[VECTORS];
            UNROLLED for (int n = 0; n < VECTORS; n++)
                values[n] = as_floats(is_bytes, row, column + n * LANES);
            UNROLLED for (int query = 0; query < queries; query++)
                UNROLLED for (int n = 0; n < VECTORS; n++)
                    total[query][n] += job.weights[query * job.weights_step + number] * values[n];
        }
        UNROLLED for (int query = 0; query < queries; query++)
            UNROLLED for (int n = 0; n < VECTORS; n++)
                ((Floats *)(job.sums + query * job.sums_step + column))[n] = total[query][n];
    }
}

static void sum_rows(int64_t queries, int is_bytes, Sum job) {
#define WITH(n) case n: is_bytes ? sum_rows_of(n, 1, job) : sum_rows_of(n, 0, job); break
    switch (queries) { WITH(1); WITH(2); WITH(3); WITH(4); WITH(5); WITH(6); }
#undef WITH
}

/* Attention. */

typedef struct {
    Cache cache;
    const float *queries; /* (B, Q, H, W), with `step` floats from one query to the next */
    const float *bias;    /* (H, Q, Q) to add to a source's scores for itself, or null */
    float *mixed;         /* (B, Q, H, W) */
    float *room;          /* (threads, QUERIES, S + W), to work in */
    float scale;
    int64_t count, step, next_thread, next;
} Attention;

/* From a query's products with the keys to its weights on the values. Its mixture of the values is
 * then too large by `excess`, since bytes count from ZERO, and needs dividing by `total`. */
typedef struct {
    float excess, total;
} Weights;

static Weights to_weights(float *restrict scores, const float *query, const float *restrict bias,
                          Head head, const Cache *cache) {
    float query_sum = 0, weights_sum = 0;
    if (head.scales) {
        for (int64_t n = 0; n < cache->width; n++)
            query_sum += query[n];
        for (int64_t n = 0; n < head.length; n++)
            scores[n] = (scores[n] - ZERO * query_sum) * head.scales[n];
    }
    for (int64_t n = 0; bias && n < head.length; n++)
        scores[n] += bias[n];
    float total = to_exponentials(scores, head.length);
    for (int64_t n = 0; head.scales && n < head.length; n++)
        weights_sum += scores[n] *= head.scales[cache->slots + n];
    return (Weights){ZERO * weights_sum, total};
}

static void attend_one_head(const Attention *job, int64_t sentence, int64_t number, float *room) {
    Head head = head_of(&job->cache, sentence, number);
    int64_t slots = job->cache.slots, width = job->cache.width, step = job->cache.heads * width;
    int64_t tiles = parts_of(job->count, QUERIES), size = head.scales ? 1 : 4;
    float *queries = room, *scores = room + QUERIES * width;

    for (int64_t tile = 0; tile < tiles; tile++) {
        int64_t first = tile * job->count / tiles, count = (tile + 1) * job->count / tiles - first;
        const float *given = job->queries + (sentence * job->count + first) * job->step + number * width;
        const float *bias = job->bias ? job->bias + (number * job->count + first) * job->count : 0;
        float *mixed = job->mixed + (sentence * job->count + first) * step + number * width;
        Weights weights[QUERIES];

        for (int64_t query = 0; query < count; query++)
            for (int64_t n = 0; n < width; n++)
                queries[query * width + n] = given[query * job->step + n] * job->scale;
        for (int64_t slot = 0; slot < head.length; slot += BLOCK) {
            const char *keys = head.keys + slot * width * size;
            sum_rows(count, size == 1, (Sum){queries, keys, scores + slot, width, width, BLOCK, slots});
        }
        for (int64_t query = 0; query < count; query++)
            weights[query] = to_weights(scores + query * slots, queries + query * width,
                                        bias ? bias + query * job->count : 0, head, &job->cache);
        for (int64_t column = 0; column < width; column += BLOCK) {
            const char *values = head.values + column * size;
            sum_rows(count, size == 1, (Sum){scores, values, mixed + column, head.length, slots, width, step});
        }
        for (int64_t query = 0; query < count; query++, mixed += step)
            for (int64_t n = 0; n < width; n++)
                mixed[n] = (mixed[n] - weights[query].excess) / weights[query].total;
    }
}

static void attend_some_heads(void *shared) {
    Attention *job = shared;
    const Cache *cache = &job->cache;
    float *room = job->room + take(&job->next_thread, 1) * QUERIES * (cache->slots + cache->width);
    for (int64_t task; (task = take(&job->next, 1)) < cache->batch * cache->heads;)
        attend_one_head(job, task / cache->heads, task % cache->heads, room);
}

void attend_to_source(char *keys, char *values, float *scales, const int64_t *sources,
                      const int64_t *lengths, const float *queries, const float *bias, float *mixed,
                      float *room, int64_t batch, int64_t heads, int64_t slots, int64_t width,
                      int64_t count, int64_t step, float scale, int64_t threads) {
    Cache cache = {keys, values, scales, sources, lengths, batch, heads, slots, width};
    Attention job = {cache, queries, bias, mixed, room, scale, count, step, 0, 0};
    run_in_threads(attend_some_heads, &job, threads);
}
