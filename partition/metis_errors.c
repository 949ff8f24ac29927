/* METIS reports a failure by raising SIGTERM or SIGABRT, and takes both signals from the whole
 * process during a call. With these symbols defined first, the linker leaves that code out, and a
 * failure jumps straight back to the call's entry. */

#include <setjmp.h>
#include <signal.h>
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
