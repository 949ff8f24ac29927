/* METIS reports a failure by raising SIGTERM or SIGABRT, and takes both signals from the whole
 * process during a call. With these symbols defined first, the linker leaves that code out, and a
 * failure jumps straight back to the call's entry. */

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NESTED_CALLS = 128 };

__thread int gk_cur_jbufs = -1;
__thread jmp_buf gk_jbufs[MOST_NESTED_CALLS];
__thread jmp_buf gk_jbuf;

int gk_sigtrap(void) { return gk_cur_jbufs + 1 < MOST_NESTED_CALLS && ++gk_cur_jbufs >= 0; }

int gk_siguntrap(void) { return gk_cur_jbufs >= 0 && gk_cur_jbufs-- >= 0; }

void gk_errexit(int cause, char *format, ...) {
    (void)format;
    if (gk_cur_jbufs < 0) abort();
    longjmp(gk_jbufs[gk_cur_jbufs], cause);
}

void errexit(char *format, ...) { gk_errexit(SIGTERM, format); }

char *gk_strerror(int number) { return strerror(number); }

/* METIS draws from the C library's one generator, so concurrent calls would change each other's
 * results. Here each thread has its own, which every call seeds. */

static __thread uint64_t random_state;

void gk_randinit(uint64_t seed) { random_state = seed; }

uint64_t gk_randint64(void) {
    uint64_t mixed = random_state += 0x9E3779B97F4A7C15u;
    mixed = (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9u;
    return (mixed ^ mixed >> 29) >> 1;
}

uint32_t gk_randint32(void) { return gk_randint64() >> 32; }
