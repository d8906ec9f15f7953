/* What the compiled loops share. They are built once for each set of instructions in setup.py.
 *
 * An input's byte holds a value from -127 to 127, plus ZERO.
 */

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX512F__
enum { LANES = 16, VECTORS = 4 };
#else
enum { LANES = 8, VECTORS = 2 }; /* it has half as many registers */
#endif
enum { ZERO = 128, CACHE_LINE = 64 };

typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4)));

/* With constant arguments and no loops left, such a function keeps its sums in registers. */
#define SPECIALIZED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

/* Each of so many threads calls `work(job)`. */
void run_in_threads(void (*work)(void *), void *job, int64_t threads);

static inline int64_t take(int64_t *next, int64_t count) {
    return __atomic_fetch_add(next, count, __ATOMIC_RELAXED);
}

static inline int64_t parts_of(int64_t whole, int64_t most) { return (whole + most - 1) / most; }

/* The answer is the row's scale. */
float round_row(const float *restrict values, uint8_t *restrict bytes, int64_t width);

/* Scores become their exponentials over the largest one's. The answer is their sum. */
float to_exponentials(float *scores, int64_t length);
