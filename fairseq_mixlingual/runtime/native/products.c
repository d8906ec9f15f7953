/* A linear layer, in float32 or in bytes, on weights that panels.py has laid out.
 *
 * A word is one float or four bytes, so both precisions run the same loops. A panel holds the weights
 * of PANEL columns, a word of each in turn. While one panel is multiplied, the next is fetched from
 * memory, so that a step of a few dozen rows does not wait for its weights.
 */

#include "common.h"

enum { PANEL = VECTORS * LANES, PANEL_BYTES = 4 * PANEL };
enum { ROWS = 6, BYTE_ROWS = LANES == 16 ? 6 : 4 }; /* of a tile, whose sums fill the registers */
enum { DEPTH = 1024, BAND = 256 }; /* so many words of so many rows stay in the second cache */

typedef int32_t Words __attribute__((vector_size(4 * LANES), aligned(4)));

typedef struct {
    const int32_t *inputs;                   /* (rows, depth) */
    const int32_t *weights;                  /* (panels, depth, PANEL) */
    const float *bias;                       /* (panels * PANEL,), as are the columns' others */
    const float *row_scales, *column_scales; /* these three are null in float32 */
    const int32_t *offsets;                  /* what the inputs' ZERO adds to each column */
    float *outputs;                          /* (rows, columns) */
    int64_t rows, columns, depth, threads, next_thread;
} Product;

typedef struct {
    int64_t row, column, start, depth; /* it multiplies `depth` words, from the word `start` on */
    const char *ahead;                 /* it fetches later weights from here, */
    int64_t pace;                      /* so many bytes for each word */
} Tile;

/* In assembly, since gcc moves sums to memory where their type is cast. */
SPECIALIZED Words add_products(int is_bytes, Words sums, Words inputs, Words weights) {
    if (!is_bytes) {
        __asm__("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
        return sums;
    }
#if defined __AVX512VNNI__
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
#else /* A pair of products is added in 16 bits, so the weights may have only 7. */
    Words pairs, ones = (Words){0} + 0x10001;
    __asm__("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
            : "+v"(sums), "=&v"(pairs)
            : "v"(inputs), "v"(weights), "v"(ones));
#endif
    return sums;
}

SPECIALIZED void store_row(int is_bytes, const Product *job, Tile tile, int row, const Words *sums) {
    float *outputs = job->outputs + (tile.row + row) * job->columns + tile.column, spare[PANEL];
    int64_t columns = job->columns - tile.column;
    float *whole_panel = columns < PANEL ? memcpy(spare, outputs, 4 * columns) : outputs;
    UNROLLED for (int n = 0; n < VECTORS; n++) {
        int64_t column = tile.column + n * LANES;
        Floats values = (Floats)sums[n], *place = (Floats *)whole_panel + n;
        if (is_bytes) {
            Words exact = tile.start ? sums[n] : sums[n] - *(const Words *)(job->offsets + column);
            Floats scales = *(const Floats *)(job->column_scales + column);
            values = __builtin_convertvector(exact, Floats) * scales;
            __asm__("" : "+v"(values)); /* or the order of rounding would depend on the tile */
            values *= job->row_scales[tile.row + row];
        }
        *place = values + (tile.start ? *place : *(const Floats *)(job->bias + column));
    }
    if (columns < PANEL)
        memcpy(outputs, spare, 4 * columns);
}

SPECIALIZED void multiply_tile_of(int rows, int is_bytes, const Product *job, Tile tile) {
    int64_t stride = job->depth;
    const int32_t *inputs = job->inputs + tile.row * stride + tile.start;
    const Words *weights = (const Words *)(job->weights + tile.column * stride + tile.start * PANEL);
    Words sums[ROWS][VECTORS];
    UNROLLED for (int row = 0; row < rows; row++)
        UNROLLED for (int n = 0; n < VECTORS; n++)
            sums[row][n] = (Words){0};

    for (int64_t word = 0; word < tile.depth; word++, weights += VECTORS, tile.ahead += tile.pace) {
        __builtin_prefetch(tile.ahead, 0, 2);
        if (tile.pace > CACHE_LINE)
            UNROLLED for (int line = 1; line < PANEL_BYTES / CACHE_LINE; line++)
                __builtin_prefetch(tile.ahead + line * CACHE_LINE, 0, 2);
        UNROLLED for (int row = 0; row < rows; row++) {
            Words input = (Words){0} + inputs[row * stride + word];
            UNROLLED for (int n = 0; n < VECTORS; n++)
                sums[row][n] = add_products(is_bytes, sums[row][n], input, weights[n]);
        }
    }
    UNROLLED for (int row = 0; row < rows; row++)
        store_row(is_bytes, job, tile, row, sums[row]);
}

static void multiply_tile(int64_t rows, const Product *job, Tile tile) {
#define WITH(n) \
    case n: job->offsets ? multiply_tile_of(n, 1, job, tile) : multiply_tile_of(n, 0, job, tile); break
    switch (rows) { WITH(1); WITH(2); WITH(3); WITH(4); WITH(5); WITH(6); }
#undef WITH
}

/* The tiles take turns to fetch the weights that come next. A lone one stays just ahead of itself. */
static void multiply_panel(const Product *job, int64_t first, int64_t rows, int64_t column) {
    int64_t tiles = parts_of(rows, job->offsets ? BYTE_ROWS : ROWS);
    int64_t pace = parts_of(PANEL_BYTES, tiles);
    for (int64_t start = 0; start < job->depth; start += DEPTH) {
        int64_t depth = job->depth - start < DEPTH ? job->depth - start : DEPTH;
        int64_t later = start + (tiles > 1 ? depth : 32);
        const char *ahead = (const char *)(job->weights + column * job->depth + later * PANEL);
        for (int64_t n = 0; n < tiles; n++, ahead += depth * pace) {
            int64_t row = n * rows / tiles, end = (n + 1) * rows / tiles;
            multiply_tile(end - row, job, (Tile){first + row, column, start, depth, ahead, pace});
        }
    }
}

/* A thread's share is a run of panels that follow each other in memory. */
static void multiply_some_panels(void *shared) {
    Product *job = shared;
    int64_t panels = parts_of(job->columns, PANEL), bands = parts_of(job->rows, BAND);
    for (int64_t share; (share = take(&job->next_thread, 1)) < job->threads;) {
        int64_t end = (share + 1) * bands * panels / job->threads;
        for (int64_t task = share * bands * panels / job->threads; task < end; task++) {
            int64_t band = task / panels, first = band * job->rows / bands;
            multiply_panel(job, first, (band + 1) * job->rows / bands - first, task % panels * PANEL);
        }
    }
}

void multiply(const int32_t *inputs, const int32_t *weights, const float *bias,
              const float *row_scales, const float *column_scales, const int32_t *offsets,
              float *outputs, int64_t rows, int64_t columns, int64_t depth, int64_t threads) {
    Product job = {inputs,  weights, bias,    row_scales, column_scales, offsets,
                   outputs, rows,    columns, depth,      threads,       0};
    run_in_threads(multiply_some_panels, &job, threads);
}
