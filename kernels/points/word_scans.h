// The part of cells.cu that packs the words of words.h, and goes through tiles of them on the CPU.
#pragma once

#include "points/list.h"
#include "points/turns.h"
#include "points/words.h"

STEP(pack_words, PackWordsArgs) {
    const struct Row point = row_of(a.rows, a.ids[lower_of(item, a.ids_length - 1)]);
    const u32 place = item % a.across;
    u32* group = a.to + (item - place) * a.words;
    group[(a.words - 1) * a.across + place] = a.rows.layers ? pack_bit_words(a, (const u32*)point.values, group, place) : float_bits(pack_floats(a, point, group, place));
}

#if ON_CPU

// So many queries lie side by side, and meet so many references at a time.
enum { STRIP = 32, SCANNED_REFERENCES = 4 };

// One tile of queries with their sorted lists of ids, and the tiles of references that it meets.
struct ScanWordsArgs {
    struct Rows query_rows;
    const u32* query_ids;
    u64 query_ids_length;
    struct Filter query_filter;
    const u32* query_words;
    struct Rows rows;
    const u32* ids;
    u64 ids_length;
    struct Filter filter;
    // The references' words, point by point. Bits are read from their rows.
    const u32* reference_words;
    const u32* tiles;
    u64 tiles_length;
    double* keys;
    u32* others;
    double scale;
    u64 words;
    u64 k;
    u64 is_own;
    // The widest that the processor has. With 64, it also counts the ones in each lane.
    u64 vector_bytes;
};

#ifndef BINDINGS

// What a tile's queries need of a pair, in single precision.
struct Wanted {
    float bases[TILE], slopes[TILE], bounds[TILE];
    u32 groups[TILE], lasts[TILE];
    bool has_changed[TILE];
};

DEVICE struct HeapList list_of_query(const struct ScanWordsArgs* a, u32 query) {
    const struct HeapList list = {a->keys + query * a->k, a->others + query * a->k, a->k};
    return list;
}

DEVICE void set_limit(const struct ScanWordsArgs* a, struct Wanted* wanted, u32 query) {
    const double bound = a->keys[(query + 1) * a->k - 1];
    const struct Limit limit = limit_of(a->rows, a->scale, bound, wanted->lasts[query]);
    wanted->bases[query] = limit.base, wanted->slopes[query] = limit.slope, wanted->bounds[query] = bound;
}

COLD void consider_score(const struct ScanWordsArgs* a, struct Wanted* wanted, u32 query, u32 reference, u32 score, u32 last) {
    const struct HeapList list = list_of_query(a, query);
    const u32 id = a->ids[reference];
    const double core = a->filter.cores ? higher_of(a->filter.cores[reference], a->query_filter.cores[query]) : 0;
    double key = key_of_score(a->rows.norm, a->rows.layers, a->rows.dimensions, a->scale, score, wanted->lasts[query], last);
    if (!enters(list, higher_of(key, core), id) || (a->is_own && id == a->query_ids[query])) return;
    if (key < 0) {
        const struct Row own = row_of(a->query_rows, a->query_ids[query]), other = row_of(a->rows, id);
        key = a->rows.layers ? linked_key(a->rows, own.values, other.values, 0) : mst_cluster_key_of_floats(a->rows.norm, a->rows.dimensions, &own, &other, ENDLESS, a->vector_bytes > 16);
        if (!enters(list, higher_of(key, core), id)) return;
    }
    replace_root(list, list.k, higher_of(key, core), id);
    set_limit(a, wanted, query);
    wanted->has_changed[query] = true;
}

// A lane's bytes may each count up to 8 words, before `sum_of_bytes` adds them up.
#define sum_of_bytes(counts) (((((counts) & 0x00ff00ff) + ((counts) >> 8 & 0x00ff00ff)) * 0x10001) >> 16)

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_BYTES 64
#define VARIANT(name) name##_avx512
#define WITH_VECTORS __attribute__((target("avx512f,avx512dq,avx512vpopcntdq")))
#define partial_counts(bits) (Words) _mm512_popcnt_epi32((__m512i)(bits))
#define whole_counts(counts) (counts)
#define lanes_within(scores, limits) _mm512_cmp_ps_mask((__m512)(scores), (__m512)(limits), _CMP_LE_OQ)
#define larger_lanes(one, other) (Floats) _mm512_max_ps((__m512)(one), (__m512)(other))
#include "points/word_scan.h"

#define VECTOR_BYTES 32
#define VARIANT(name) name##_avx2
#define WITH_VECTORS WITH_AVX2
#define ones_of_nibbles(bits) \
    (Words) _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4)), (__m256i)((bits) & 0x0f0f0f0f))
#define partial_counts(bits) (ones_of_nibbles(bits) + ones_of_nibbles((bits) >> 4))
#define whole_counts sum_of_bytes
#define lanes_within(scores, limits) _mm256_movemask_ps((__m256)((scores) <= (limits)))
#define larger_lanes(one, other) (Floats) _mm256_max_ps((__m256)(one), (__m256)(other))
#include "points/word_scan.h"
#endif

#define VECTOR_BYTES 16
#define VARIANT(name) name##_plain
#define WITH_VECTORS
#define partial_counts(bits)                                               \
    ({                                                                     \
        const Words twos = (bits) - ((bits) >> 1 & 0x55555555);            \
        const Words fours = (twos & 0x33333333) + (twos >> 2 & 0x33333333); \
        (fours + (fours >> 4)) & 0x0f0f0f0f;                               \
    })
#define whole_counts sum_of_bytes
#define lanes_within(scores, limits)                                       \
    ({                                                                     \
        const Words bits = (Words)((scores) <= (limits)) & (Words){1, 2, 4, 8}; \
        bits[0] | bits[1] | bits[2] | bits[3];                             \
    })
#define larger_lanes(one, other) (Floats)((Words)(one) ^ (((Words)(one) ^ (Words)(other)) & (Words)((one) < (other))))
#include "points/word_scan.h"

#endif

// It has one item.
STEP(scan_words, ScanWordsArgs) {
    struct Wanted wanted = {0};
    for (u32 query = item; query < TILE; query++) {
        wanted.bases[query] = -1;
        if (query >= a.query_ids_length) continue;
        wanted.lasts[query] = a.query_words[(query / STRIP * a.words + a.words - 1) * STRIP + query % STRIP];
        wanted.groups[query] = a.filter.groups ? a.query_filter.groups[query] : 0;
        set_limit(&a, &wanted, query);
    }
#ifdef __x86_64__
    if (a.vector_bytes == 64) scan_tiles_avx512(&a, &wanted);
    if (a.vector_bytes == 32) scan_tiles_avx2(&a, &wanted);
#endif
    if (a.vector_bytes == 16) scan_tiles_plain(&a, &wanted);
    for (u32 query = 0; query < a.query_ids_length; query++) {
        if (wanted.has_changed[query]) sort_list(list_of_query(&a, query));
    }
}

#endif
