// The shortlist on the CPU. A task takes a meeting, lays its visitors out once, and passes the rows by them.
#pragma once

#include "points/shortlist.h"

#ifndef BINDINGS
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif
#endif

enum { ROWS_AT_ONCE = 6 };

DEVICE const signed char* sketch_of(const struct Side side, u32 point, u64 width) { return (const signed char*)side.sketches + point * width; }

// In loops that any compiler turns into vectors. The visitors are shorts, one after another, and are
// followed by room for the rows.
DEVICE void multiply_shorts(short* visitors, u32 count, const signed char** rows, u64 width, int (*products)[MOST_VISITORS]) {
    short* const wide = visitors + MOST_VISITORS * width;
    for (u64 row = 0; row < ROWS_AT_ONCE; row++) {
        for (u64 axis = 0; axis < width; axis++) wide[row * width + axis] = rows[row][axis];
    }
    for (u64 first = 0; first < count; first += 4) {
        for (u64 row = 0; row < ROWS_AT_ONCE; row += 2) {
            int sums[8] = {0};
            for (u64 axis = 0; axis < width / SKETCH_CHUNK * SKETCH_CHUNK; axis++) {
                _Pragma("GCC unroll 8") for (u64 pair = 0; pair < 8; pair++) sums[pair] += visitors[(first + pair % 4) * width + axis] * wide[(row + pair / 4) * width + axis];
            }
            for (u64 pair = 0; pair < 8; pair++) products[row + pair / 4][first + pair % 4] = sums[pair];
        }
    }
}

#ifdef __x86_64__
// The visitors' bytes are raised by 128, since one factor has no sign. Four axes of all visitors lie together.
__attribute__((target("avx512f,avx512bw,avx512vnni"))) static void multiply_bytes(const u32* visitors, u32 count, const signed char** rows, u64 width, int (*products)[MOST_VISITORS]) {
    int raised[ROWS_AT_ONCE];
    for (u32 row = 0; row < ROWS_AT_ONCE; row++) {
        __m512i sum = _mm512_setzero_si512();
        for (u64 axis = 0; axis < width; axis += 64) sum = _mm512_dpbusd_epi32(sum, _mm512_set1_epi8(-128), _mm512_loadu_si512(rows[row] + axis));
        raised[row] = _mm512_reduce_add_epi32(sum);
    }
    for (u32 first = 0; first < count; first += 64) {
        __m512i sums[4 * ROWS_AT_ONCE];
        _Pragma("GCC unroll 24") for (u32 i = 0; i < 4 * ROWS_AT_ONCE; i++) sums[i] = _mm512_set1_epi32(-raised[i / 4]);
        for (u64 axis = 0; axis < width; axis += 4) {
            __m512i own[4];
            _Pragma("GCC unroll 4") for (u32 i = 0; i < 4; i++) own[i] = _mm512_load_si512(visitors + axis / 4 * MOST_VISITORS + first + 16 * i);
            _Pragma("GCC unroll 6") for (u32 row = 0; row < ROWS_AT_ONCE; row++) {
                int word;
                memcpy(&word, rows[row] + axis, 4);
                const __m512i other = _mm512_set1_epi32(word);
                // With the intrinsic, GCC copies each sum to another register and back.
                _Pragma("GCC unroll 4") for (u32 i = 0; i < 4; i++) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[4 * row + i]) : "v"(own[i]), "v"(other));
            }
        }
        _Pragma("GCC unroll 24") for (u32 i = 0; i < 4 * ROWS_AT_ONCE; i++) _mm512_storeu_si512(products[i / 4] + first + i % 4 * 16, sums[i]);
    }
}
#else
#define multiply_bytes(...) stop_program()
#endif

// Hits take their places some at a time, so that the threads seldom meet at the tally.
enum { HELD_HITS = 1024 };

DEVICE bool place_hits(const struct ShortlistArgs a, const struct Hit* held, u32 count) {
    const u32 first = atomic_add(&a.tallies[WANTED_PLACES], count);
    if (first < a.capacity) memcpy(a.hits + first, held, lower_of(count, a.capacity - first) * sizeof *held);
    return first + count <= a.capacity;
}

// Moves the meeting's first row on, as far as its hits find places.
DEVICE void pass_rows(const struct ShortlistArgs a, struct Meeting* meeting, void* laid_out) {
    const u64 width = a.width;
    const u32 count = meeting->visitors, *visitors = a.visitors.order + meeting->first_visitor;
    int halves[MOST_VISITORS], limits[MOST_VISITORS], products[ROWS_AT_ONCE][MOST_VISITORS];
    for (u32 place = 0; place < count; place++) {
        const signed char* sketch = sketch_of(a.visitors, visitors[place], width);
        halves[place] = a.visitors.halves[visitors[place]], limits[place] = a.visitors.limits[visitors[place]];
        for (u64 word = 0; word < (a.has_byte_products ? width / 4 : 0); word++) ((u32*)laid_out)[word * MOST_VISITORS + place] = ((const u32*)sketch)[word] ^ 0x80808080u;
        for (u64 axis = 0; axis < (a.has_byte_products ? 0 : width); axis++) ((short*)laid_out)[place * width + axis] = sketch[axis];
    }
    struct Hit held[HELD_HITS + ROWS_AT_ONCE * MOST_VISITORS];
    u32 held_count = 0;
    for (u32 first = meeting->first_row; first < meeting->end_row; first += ROWS_AT_ONCE) {
        const u32 end = lower_of(first + ROWS_AT_ONCE, meeting->end_row);
        const signed char* rows[ROWS_AT_ONCE];
        for (u32 row = 0; row < ROWS_AT_ONCE; row++) {
            rows[row] = sketch_of(a.rows, a.rows.order[lower_of(first + row, end - 1)], width);
            const u32 next = a.rows.order[lower_of(end + row, meeting->end_row - 1)];
            for (u64 axis = 0; axis < width; axis += 64) __builtin_prefetch(sketch_of(a.rows, next, width) + axis);
            __builtin_prefetch(a.rows.halves + next);
            if (a.rows.limits) __builtin_prefetch(a.rows.limits + next);
        }
        if (a.has_byte_products) multiply_bytes((const u32*)laid_out, count, rows, width, products);
        else multiply_shorts((short*)laid_out, count, rows, width, products);
        for (u32 place = first; place < end; place++) {
            const u32 row = a.rows.order[place];
            const int half = a.rows.halves[row], limit = a.rows.limits ? a.rows.limits[row] : WANTS_NONE, *own = products[place - first];
            int far = -1;
            for (u32 visitor = 0; visitor < count; visitor++) far &= higher_of(limits[visitor], limit) - (halves[visitor] + half - own[visitor]);
            for (u32 visitor = 0; visitor < (far < 0 ? 0 : count); visitor++) {
                const int gap = halves[visitor] + half - own[visitor];
                if (gap > higher_of(limits[visitor], limit) || (a.rows.groups && a.rows.groups[row] == a.visitors.groups[visitors[visitor]])) continue;
                held[held_count++] = (struct Hit){visitors[visitor], row, higher_of(gap, 0)};
            }
        }
        if (held_count < HELD_HITS && end < meeting->end_row) continue;
        if (!place_hits(a, held, held_count)) return;
        meeting->first_row = end, held_count = 0;
    }
}

VECTOR_STEP(shortlist_on_cpu, ShortlistArgs) {
    struct Meeting* meeting = &a.meetings[item];
    if (meeting->first_row < meeting->end_row && atomic_load(&a.tallies[WANTED_PLACES]) < a.capacity) {
        // Absent visitors have arbitrary values, and nothing reads their products.
        void* laid_out = aligned_alloc(64, (MOST_VISITORS + ROWS_AT_ONCE) * sizeof(short) * a.width);
        if (!laid_out) stop_program();
        pass_rows(a, meeting, laid_out);
        free(laid_out);
    }
    if (meeting->first_row < meeting->end_row) atomic_lower(&a.tallies[OPEN_MEETING], item);
}
