// The part of tiles.cu for the points of words.h. A thread scores 8 queries against 8 references. A pair whose
// score gives its key is flagged only if it enters its query's list as that stands.
#pragma once

#include "points/words.h"

// Tiles that one block of `shortlist_by_shared_bits` goes through.
constexpr u32 BIT_SPAN = 8;

// One word of a thread's eight queries and eight references.
struct Words {
    u32 own[8], other[8];

    DEVICE Words(const u32* queries, const u32* references, u32 word) {
        fetch(own, queries + u64(word) * TILE);
        fetch(other, references + u64(word) * TILE);
    }
};

DEVICE const u32* words_of_tile(const uint4* packed, u32 words, u32 tile) { return reinterpret_cast<const u32*>(packed) + u64(tile) * words * TILE; }

DEVICE Limit limit_of_query(const TileArgs& p, u32 query, u32 last) {
    // No score is within this, so a place past the last query has no near pair.
    if (query >= p.queries.count) return {-1, 0};
    return limit_of(p.rows, p.scale, p.queries.best_keys[(u64(query) + 1) * p.queries.k - 1], last);
}

DEVICE u32 component_of_query(const TileArgs& p, u32 query) { return p.components ? p.queries.components[min(query, p.queries.count - 1)] : 0; }

// Without components, it is one that no query has.
DEVICE u32 component_or_none(const TileArgs& p, u32 reference) { return p.components ? component_of_reference(p, reference) : NONE; }

// Flags the pairs of one query that `near` has a bit for, and that may enter its list. The whole warp calls it,
// and SHARING consecutive lanes have the same query.
template <u32 SHARING>
DEVICE void write_flags(const TileArgs& p, u32 query, u32 first_reference, u32 turn, u32 near, const u32 (&scores)[8], u32 own_last, const u32 (&other_lasts)[8]) {
    u32 flags = 0, have_keys = 0;
    double least = ENDLESS;
    ROLLED for (; near != 0; near &= near - 1) {
        const u32 place = lowest_one(near), reference = first_reference + place;
        if (reference >= p.reference_count) break;
        u32 score = 0, other_last = 0;
        UNROLLED for (u32 j = 0; j < 8; j++) score = j == place ? scores[j] : score, other_last = j == place ? other_lasts[j] : other_last;
        const double own = key_of_score(p.rows.norm, p.rows.layers, p.rows.dimensions, p.scale, score, own_last, other_last);
        const double key = p.cores ? fmax(own, fmax(p.cores[reference], p.queries.cores[query])) : own;
        const u64 last = (u64(query) + 1) * p.queries.k - 1;
        const u32 id = p.ids[reference];
        if (!is_nearer(key, id, p.queries.best_keys[last], p.queries.best_ids[last]) || (p.is_own && id == p.queries.ids[query])) continue;
        flags |= 1 << place;
        if (own >= 0) have_keys |= 1 << place, least = fmin(least, key);
    }
    // A search for one neighbour often starts without a bound, and would read the rows of whole tiles.
    if (p.queries.k == 1 && any_lane(have_keys != 0)) {
        double least_of_all = least;
        UNROLLED for (u32 apart = 1; apart < SHARING; apart *= 2) least_of_all = fmin(least_of_all, __shfl_xor_sync(ALL_LANES, least_of_all, apart));
        if (least > least_of_all) flags &= ~have_keys;
    }
    if (query < p.queries.count) reinterpret_cast<u8*>(p.cleared)[(u64(query) * p.order.turns + turn) * 16 + first_reference % TILE / 8] = ~flags;
}

// A block takes two tiles, and a warp stops once all its pairs have scored too much.
template <u32 NORM>
DEVICE void shortlist_words(const TileArgs& p) {
    const u32 query_tile = blockIdx.x / p.order.turns, turn = blockIdx.x % p.order.turns;
    if (!(near_turns(p, query_tile, turn) >> turn % 32 & 1)) return;
    const u32 tile = tile_of_turn(p.order, query_tile, turn), words = p.words, layers = p.rows.layers;
    const u32 first_query = query_tile * TILE + threadIdx.x / 16 * 8, first_reference = tile * TILE + threadIdx.x % 16 * 8;
    const u32 *const own_tile = words_of_tile(p.packed.fragments, words, query_tile), *const other_tile = words_of_tile(p.packed_references.fragments, words, tile);
    const u32 *const own = own_tile + first_query % TILE, *const other = other_tile + first_reference % TILE;
    // Above any limit, as a count and as a float.
    constexpr u32 RULED_OUT = 0x7f800000;

    // The bits of floats order as they do, since none is negative.
    u32 scores[8][8];
    int limits[8];
    {
        const Words lasts(own, other, words - 1);
        u32 most = 0, components[8];
        UNROLLED for (u32 j = 0; j < 8; j++) most = max(most, lasts.other[j]), components[j] = component_or_none(p, first_reference + j);
        UNROLLED for (u32 i = 0; i < 8; i++) {
            const Limit limit = limit_of_query(p, first_query + i, lasts.own[i]);
            const float highest = limit.base + (NORM == MISMATCHES ? 0 : limit.slope * float_of(most));
            limits[i] = limit.base < 0 ? -1 : NORM == MISMATCHES ? int(fminf(highest, 1 << 30)) : int(float_bits(fminf(highest, 3e38f)));
            const u32 component = component_of_query(p, first_query + i);
            UNROLLED for (u32 j = 0; j < 8; j++) scores[i][j] = component == components[j] ? RULED_OUT : 0;
        }
    }
    const auto is_near = [&](u32 i, u32 j) { return int(scores[i][j]) <= limits[i]; };

    Words next(own, other, 0);
    const u32 words_between_looks = NORM == MISMATCHES ? 4 * layers : 32;
    ROLLED for (u32 word = 0; word + 1 < words;) {
        bool may_enter = false;
        UNROLLED for (u32 pair = 0; pair < 64; pair++) may_enter |= is_near(pair / 8, pair % 8);
        if (!any_lane(may_enter)) break;
        const u32 end = min(word + words_between_looks, words - 1);
        // The words up to the look after the next, a line a thread.
        for (u32 line = threadIdx.x % TILE; line < 4 * words_between_looks && end + line / 4 < words; line += TILE) {
            asm volatile("prefetch.global.L2 [%0];" ::"l"((threadIdx.x < TILE ? own_tile : other_tile) + u64(end) * TILE + line * 32));
        }
        if (NORM == MISMATCHES) {
            ROLLED while (word < end) {
                u32 unequal[8][8] = {};
#pragma unroll 2
                for (u32 plane = 0; plane + 1 < layers; plane++) {
                    const Words now = next;
                    next = Words(own, other, ++word);
                    UNROLLED for (u32 pair = 0; pair < 64; pair++) unequal[pair / 8][pair % 8] |= now.own[pair / 8] ^ now.other[pair % 8];
                }
                const Words marks = next;
                next = Words(own, other, ++word);
                UNROLLED for (u32 pair = 0; pair < 64; pair++) scores[pair / 8][pair % 8] += __popc(unequal[pair / 8][pair % 8] & marks.own[pair / 8] & marks.other[pair % 8]);
            }
        } else {
#pragma unroll 2
            while (word < end) {
                const Words now = next;
                next = Words(own, other, ++word);
                UNROLLED for (u32 pair = 0; pair < 64; pair++) {
                    const float gap = fabsf(float_of(now.own[pair / 8]) - float_of(now.other[pair % 8])), score = float_of(scores[pair / 8][pair % 8]);
                    scores[pair / 8][pair % 8] = float_bits(NORM == LARGEST ? fmaxf(score, gap) : score + gap);
                }
            }
        }
    }

    const Words lasts(own, other, words - 1);
    UNROLLED for (u32 i = 0; i < 8; i++) {
        u32 near = 0;
        UNROLLED for (u32 j = 0; j < 8; j++) near |= u32(is_near(i, j)) << j;
        write_flags<16>(p, first_query + i, first_reference, turn, near, scores[i], lasts.own[i], lasts.other);
    }
}

KERNEL __launch_bounds__(BLOCK, 1) shortlist_by_mismatches(const TileArgs p) { shortlist_words<MISMATCHES>(p); }
KERNEL __launch_bounds__(BLOCK, 2) shortlist_by_differences(const TileArgs p) { shortlist_words<ABSOLUTE>(p); }
KERNEL __launch_bounds__(BLOCK, 2) shortlist_by_largest_difference(const TileArgs p) { shortlist_words<LARGEST>(p); }

// Adds up 256 bits of 16 queries and 8 references across a warp. Lane 4g + t holds the same two words of the
// queries g (`upper`) and g + 8 (`lower`) and of reference g, and those queries' counts for the references 2t and
// 2t + 1. The oldest tensor cores count the bits that differ, and newer ones only those that both rows have.
DEVICE void count_bits(u32* upper_counts, u32* lower_counts, uint2 upper, uint2 lower, uint2 reference) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
    asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%4}, {%8}, {%0, %1};\n"
        "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%2, %3}, {%5}, {%8}, {%2, %3};\n"
        "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%6}, {%9}, {%0, %1};\n"
        "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%2, %3}, {%7}, {%9}, {%2, %3};"
#endif
        : "+r"(upper_counts[0]), "+r"(upper_counts[1]), "+r"(lower_counts[0]), "+r"(lower_counts[1])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(reference.x), "r"(reference.y));
}

DEVICE u32 differing_of_count(u32 count, u32 tallies) {
#if __CUDA_ARCH__ >= 800
    return tallies - 2 * count;
#else
    return count;
#endif
}

// For rows of one layer, on tensor cores. A warp takes 64 queries and 32 references of each pair of tiles.
KERNEL __launch_bounds__(BLOCK, 2) shortlist_by_shared_bits(const TileArgs p) {
    const u32 spans = (p.order.turns + BIT_SPAN - 1) / BIT_SPAN, query_tile = blockIdx.x / spans, first_turn = blockIdx.x % spans * BIT_SPAN;
    u32 turns = near_turns(p, query_tile, first_turn) >> first_turn % 32 & ((1 << BIT_SPAN) - 1);
    if (turns == 0) return;
    // A thread's queries lie 8 apart.
    const u32 warp = threadIdx.x / WARP, own_place = warp / 4 * 64 + lane() / 4, first_query = query_tile * TILE + own_place;
    const u32 *const own_tile = words_of_tile(p.packed.fragments, p.words, query_tile), tallies = (p.words - 1) * TILE;
    __shared__ Limit limits[TILE];
    __shared__ u32 own_tallies[TILE], own_components[TILE];
    if (threadIdx.x < TILE) {
        own_tallies[threadIdx.x] = own_tile[tallies + threadIdx.x];
        limits[threadIdx.x] = limit_of_query(p, query_tile * TILE + threadIdx.x, own_tallies[threadIdx.x]);
        own_components[threadIdx.x] = component_of_query(p, query_tile * TILE + threadIdx.x);
    }
    __syncthreads();
    const uint4* const own = reinterpret_cast<const uint4*>(own_tile) + own_place * 4 + lane() % 4;
    for (; turns != 0; turns &= turns - 1) {
        const u32 turn = first_turn + lowest_one(turns), tile = tile_of_turn(p.order, query_tile, turn);
        const u32* const other_tile = words_of_tile(p.packed_references.fragments, p.words, tile);
        // The references are dealt so that those whose counts a lane receives are consecutive.
        const uint4* const other = reinterpret_cast<const uint4*>(other_tile) + (warp % 4 * 32 + lane() / 8 * 8 + lane() / 4 % 2) * 4 + lane() % 4;
        u32 counts[8][8] = {};
        ROLLED for (u32 offset = 0; offset < tallies / 4; offset += TILE * TENSOR_WORDS / 4) {
            uint4 columns[4];
            UNROLLED for (u32 j = 0; j < 4; j++) columns[j] = __ldg(other + offset + j * 2 * 4);
            UNROLLED for (u32 i = 0; i < 8; i += 2) {
                const uint4 upper = __ldg(own + offset + i * 8 * 4), lower = __ldg(own + offset + (i + 1) * 8 * 4);
                UNROLLED for (u32 j = 0; j < 4; j++) count_bits(&counts[i][2 * j], &counts[i + 1][2 * j], {upper.x, upper.y}, {lower.x, lower.y}, {columns[j].x, columns[j].y});
                UNROLLED for (u32 j = 0; j < 4; j++) count_bits(&counts[i][2 * j], &counts[i + 1][2 * j], {upper.z, upper.w}, {lower.z, lower.w}, {columns[j].z, columns[j].w});
            }
        }
        const u32 other_place = warp % 4 * 32 + lane() % 4 * 8, first_reference = tile * TILE + other_place;
        FETCHED(u32, other_tallies, other_tile + tallies + other_place, 8);
        u32 components[8];
        UNROLLED for (u32 j = 0; j < 8; j++) components[j] = component_or_none(p, first_reference + j);
        UNROLLED for (u32 i = 0; i < 8; i++) {
            const Limit limit = limits[own_place + 8 * i];
            const u32 tally = own_tallies[own_place + 8 * i], component = own_components[own_place + 8 * i];
            u32 near = 0;
            UNROLLED for (u32 j = 0; j < 8; j++) {
                counts[i][j] = differing_of_count(counts[i][j], tally + other_tallies[j]);
                near |= u32(float(counts[i][j]) <= limit.base + limit.slope * float(other_tallies[j]) && component != components[j]) << j;
            }
            write_flags<4>(p, first_query + 8 * i, first_reference, turn, near, counts[i], tally, other_tallies);
        }
    }
}

// The columns of a group in which two rows differ.
DEVICE u32 differing(u32 layers, const u32* a, const u32* b) {
    const u32 last = BLOCK_GROUPS * (layers - 1);
    u32 unequal = 0;
    for (u32 word = 0; word < last; word += BLOCK_GROUPS) unequal |= a[word] ^ b[word];
    return layers == 1 ? a[0] ^ b[0] : unequal & a[last] & b[last];
}

// Eight lanes to a pair of rows, one for each group of a block.
DEVICE double key_of_bit_rows(const TileArgs& p, u32 query, u32 reference) {
    const u32* const own = static_cast<const u32*>(p.query_rows.values) + query * (p.rows.row_bytes / 4);
    const u32* const other = static_cast<const u32*>(p.rows.values) + reference * (p.rows.row_bytes / 4);
    u32 count = 0;
    for (u32 first = BLOCK_GROUPS + lane() % 8; first < p.rows.row_bytes / 4; first += BLOCK_GROUPS * p.rows.layers) {
        count += __popc(differing(p.rows.layers, own + first, other + first));
    }
    for (u32 distance = 1; distance < 8; distance *= 2) count += __shfl_xor_sync(ALL_LANES, count, distance);
    return linked_key(p.rows, own, other, key_of_count(p.rows.norm, count, own[0] + other[0]));
}
