// Searching by sketches: making them, and turning the shortlisted pairs into lists.
//
// Two points are no nearer than their sketches, less the two errors of rounding. So a point's limit, which
// follows from the last key of its list, passes every pair that could enter that list.

#include "points/rows.h"
#include "points/shortlist.h"
#if ON_GPU
#include "points/shortlist.cuh"
#include "points/warp_lists.cuh"
#endif
#if ON_CPU
#include "points/shortlist_on_cpu.h"
#endif

// No gap reaches OPEN_LIMIT in so many dimensions, and no sum of a limit and a product overflows.
enum { MOST_SKETCH_DIMENSIONS = 16384, SKETCH_REACH = 127, OPEN_LIMIT = 1 << 30, ERROR_STEPS = 4096 };

struct SketchArgs {
    struct Rows rows;
    const double* centre;
    u32* words;
    int* halves;
    // The greatest squared error of any sketch, in ERROR_STEPS to a unit of length.
    u64* error;
    double scale;
    u64 chunks;
};

// Values beyond the reach are clamped. That brings no two points further apart, so it counts as no error.
VECTOR_STEP(sketch_rows, SketchArgs) {
    const double ROUNDER = 6755399441055744.0;
    u64 error = 0;
    int squares = 0;
    for (u32 first = 0; first < a.chunks * SKETCH_CHUNK; first += SKETCH_CHUNK) {
        const u32 count = lower_of(a.rows.dimensions - first, (u64)SKETCH_CHUNK);
        double values[SKETCH_CHUNK];
        union {
            signed char bytes[SKETCH_CHUNK];
            u32 words[SKETCH_CHUNK / 4];
        } chunk = {{0}};
        u32 errors = 0;
        widen(row_of(a.rows, item), first, count, values);
        for (u64 axis = 0; axis < count; axis++) {
            const double moved = exact_product(values[axis] - a.centre[first + axis], a.scale), low = higher_of(moved, -(double)SKETCH_REACH);
            values[axis] = lower_of(low, (double)SKETCH_REACH);
        }
        for (u64 axis = 0; axis < count; axis++) {
            const double rounded = exact_sum(values[axis], ROUNDER) - ROUNDER;
            const int whole = (int)rounded, off = (int)(fabs(values[axis] - rounded) * (int)ERROR_STEPS) + 1;
            chunk.bytes[axis] = whole, squares += whole * whole, errors += off * off;
        }
        for (u32 word = 0; word < SKETCH_CHUNK / 4; word++) a.words[(item * a.chunks * SKETCH_CHUNK + first) / 4 + word] = chunk.words[word];
        error += errors;
    }
    a.halves[item] = squares / 2;
    atomic_raise(a.error, error);
}

struct ScatterArgs {
    u32* order;
    u64 stride;
    u64 count;
};

STEP(scatter_points, ScatterArgs) { a.order[item] = item * a.stride % a.count; }

// Which end of a hit is offered the other one.
enum { TO_VISITORS = 1, TO_ROWS = 2 };

// The offers are grouped by the point that gets them: counted, and then put in their places.
struct OfferArgs {
    const struct Hit* hits;
    // If there are any, a point gets no offer beyond its limit.
    int* limits;
    // If there are any, a visitor is not offered to the row in the low half of its word.
    const u64* homes;
    // Each point's count, then its first place, and in the end the place after its last.
    u32* ends;
    u32* others;
    int* gaps;
    u32 takers;
    // Whether the visitors and the rows are the same points.
    u32 is_own;
};

DEVICE void make_offers(const struct OfferArgs a, const struct Hit pair, bool are_placed) {
    if ((a.is_own && pair.visitor == pair.row) || (a.homes && (u32)a.homes[pair.visitor] == pair.row)) return;
    for (u32 taker = TO_VISITORS; taker <= TO_ROWS; taker++) {
        const u32 point = taker == TO_ROWS ? pair.row : pair.visitor;
        if (!(a.takers & taker) || (a.limits && pair.gap > a.limits[point])) continue;
        const u32 place = atomic_add(&a.ends[point], 1);
        if (are_placed) a.others[place] = taker == TO_ROWS ? pair.visitor : pair.row, a.gaps[place] = pair.gap;
    }
}

STEP(count_offers, OfferArgs) { make_offers(a, a.hits[item], false); }
STEP(place_offers, OfferArgs) { make_offers(a, a.hits[item], true); }

// Queries with their lists, in which an empty place has NONE and the query's bound.
struct SeekArgs {
    struct Rows rows;
    struct Rows other_rows;
    // By point, if there are any.
    const double* cores;
    const double* other_cores;
    int* limits;
    // Each query's point.
    const u32* points;
    double* keys;
    u32* others;
    // As OfferArgs leaves them.
    const u32* ends;
    const u32* offered;
    const int* gaps;
    // The queries that a step is about, and for `guess_limits` each point's place in the order.
    const u32* chosen;
    double scale;
    // The errors of the two sides' sketches together.
    double slack;
    u64 k;
    u64 count;
    // For `guess_limits`.
    u64 place;
    u64 first_guessing;
};

// With room for the rounding and underflow of the key.
DEVICE int gap_limit(const struct SeekArgs a, double key) {
    const double reach = (sqrt(key) * (1 + 1e-9) + 1e-150) * a.scale + a.slack, limit = reach * reach / 2;
    return limit < (int)OPEN_LIMIT ? (int)limit : (int)OPEN_LIMIT;
}

DEVICE double last_key(const struct SeekArgs a, u64 query) { return a.keys[(query + 1) * a.k - 1]; }

STEP(want_none, SeekArgs) { a.limits[item] = WANTS_NONE; }

STEP(reset_limits, SeekArgs) {
    const u32 query = a.chosen ? a.chosen[item] : item;
    a.limits[a.points[query]] = gap_limit(a, last_key(a, query));
}

// A query that has met only a sample of the points can expect its list to end before the key in `place`.
STEP(guess_limits, SeekArgs) {
    const u32 point = a.points[item];
    if (a.chosen && a.chosen[point] < a.first_guessing) return;
    const int guess = gap_limit(a, a.keys[item * a.k + a.place]);
    a.limits[point] = lower_of(a.limits[point], guess);
}

FLAG_STEP(flag_wrong_guesses, SeekArgs) { return a.limits[a.points[item]] < gap_limit(a, last_key(a, item)); }

DEVICE u32 first_offer(const struct SeekArgs a, u32 point) { return point > 0 ? a.ends[point - 1] : 0; }

FLAG_STEP(flag_offered, SeekArgs) { return first_offer(a, a.points[item]) < a.ends[a.points[item]]; }

// A query takes its offers a bunch at a time, and in each the nearest first, so that few need their keys.
// An offer is a word with its gap above its point. One that is made twice is taken once.
enum { BUNCH = 256 };

#if ON_GPU
// The least of the warp's words from `least` on, or all ones.
DEVICE u64 next_offer(const u64 (&words)[BUNCH / WARP], u64 least) {
    u64 next = ~0ull;
    UNROLLED for (u32 i = 0; i < BUNCH / WARP; i++) next = words[i] >= least ? min(next, words[i]) : next;
    return warp_min(next);
}

DEVICE void take_offers(const SeekArgs& a, u32 query) {
    const u32 point = a.points[query], end = a.ends[point], k = a.k;
    const double own_core = a.cores ? a.cores[point] : 0;
    WarpList list = {a.keys + u64(query) * k, a.others + u64(query) * k, k};
    list.last_key = list.keys[k - 1], list.last_id = list.ids[k - 1];
    int limit = a.limits[point];
    for (u32 first = first_offer(a, point); first < end; first += BUNCH) {
        u64 words[BUNCH / WARP], least = 0;
        UNROLLED for (u32 i = 0; i < BUNCH / WARP; i++) {
            const u32 place = first + i * WARP + lane();
            words[i] = place < end ? u64(a.gaps[place]) << 32 | a.offered[place] : ~0ull;
        }
        for (u32 gathered = 4; gathered == 4;) {
            u32 own_other = NONE;
            for (gathered = 0; gathered < 4;) {
                const u64 word = next_offer(words, least);
                if (word >> 32 > u32(limit)) break;
                least = word + 1;
                bool is_listed = false;
                for (u32 place = lane(); place < k; place += WARP) is_listed |= list.ids[place] == u32(word);
                if (any_lane(is_listed)) continue;
                if (a.cores && !is_nearer(fmax(own_core, a.other_cores[u32(word)]), u32(word), list.last_key, list.last_id)) continue;
                if (lane() / 8 == gathered++) own_other = word;
            }
            if (gathered == 0) break;
            const u32 first_other = __shfl_sync(ALL_LANES, own_other, 0), other = own_other == NONE ? first_other : own_other;
            const double key = key_by_lanes<16>(a.rows, point, a.other_rows, other, a.rows.scales || a.other_rows.scales);
            list.offer(own_other != NONE && lane() % 8 == 0, a.cores ? fmax(key, fmax(own_core, a.other_cores[other])) : key, other);
            limit = min(limit, gap_limit(a, list.last_key));
        }
    }
    __syncwarp();
    if (lane() == 0) a.limits[point] = limit;
}

constexpr u32 OFFERS_BLOCK = 64;

// A warp to each of the `count` chosen queries.
KERNEL __launch_bounds__(OFFERS_BLOCK, 12) take_offers_in_warps(const SeekArgs a) {
    const u64 item = u64(blockIdx.x) * (OFFERS_BLOCK / WARP) + threadIdx.x / WARP;
    if (item < a.count) take_offers(a, a.chosen[item]);
}
#endif

#if ON_CPU
// A query of up to so many dimensions is widened once for all its keys.
enum { WIDENED_QUERY = 4096 };

VECTOR_STEP(take_offers_on_cpu, SeekArgs) {
    const u32 query = a.chosen[item], point = a.points[query], end = a.ends[point], dimensions = a.rows.dimensions;
    double* const keys = a.keys + query * a.k;
    u32* const ids = a.others + query * a.k;
    double values[WIDENED_QUERY];
    struct Row own = row_of(a.rows, point);
    if (dimensions <= WIDENED_QUERY) widen(own, 0, dimensions, values), own = (struct Row){values, 0, DOUBLE};
    for (u32 first = first_offer(a, point); first < end; first += BUNCH) {
        u64 words[BUNCH];
        u32 count = 0;
        for (u32 place = first; place < lower_of(first + BUNCH, end); place++) {
            if (a.gaps[place] > a.limits[point]) continue;
            const u64 word = (u64)a.gaps[place] << 32 | a.offered[place];
            u32 to = count++;
            for (; to > 0 && words[to - 1] > word; to--) words[to] = words[to - 1];
            words[to] = word;
        }
        for (u32 next = 0; next < count && (int)(words[next] >> 32) <= a.limits[point]; next++) {
            const u32 other = words[next];
            const struct Row ahead = row_of(a.other_rows, (u32)words[lower_of(next + 1, count - 1)]);
            for (u64 byte = 0; byte < a.other_rows.row_bytes; byte += 64) __builtin_prefetch((const char*)ahead.values + byte);
            __builtin_prefetch(ahead.scale);
            u32 is_listed = 0;
            for (u64 place = 0; place < a.k; place++) is_listed |= ids[place] == other;
            const double core = a.cores ? higher_of(a.cores[point], a.other_cores[other]) : 0;
            u64 place = a.k - 1;
            if (is_listed || !is_nearer(core, other, keys[place], ids[place])) continue;
            const double apart = key_of_floats(SQUARES, dimensions, own, row_of(a.other_rows, other), keys[place]), key = higher_of(apart, core);
            if (!is_nearer(key, other, keys[place], ids[place])) continue;
            for (; place > 0 && is_nearer(key, other, keys[place - 1], ids[place - 1]); place--) keys[place] = keys[place - 1], ids[place] = ids[place - 1];
            keys[place] = key, ids[place] = other;
            const int limit = gap_limit(a, keys[a.k - 1]);
            a.limits[point] = lower_of(a.limits[point], limit);
        }
    }
}
#endif

// A point's home is its gap to the nearest centre of a cell, above the number of that cell.
struct HomeArgs {
    const struct Hit* hits;
    u64* homes;
    int* limits;
    const u64* settled;
    u32* sizes;
    // A point probes the cells whose gaps exceed that of its home by at most this.
    u64 breadth;
};

STEP(leave_homes, HomeArgs) { a.homes[item] = ~0ull, a.limits[item] = OPEN_LIMIT; }

STEP(move_homes, HomeArgs) {
    const struct Hit pair = a.hits[item];
    atomic_lower_wide(&a.homes[pair.visitor], (u64)pair.gap << 32 | pair.row);
    if (pair.gap < relaxed_load(&a.limits[pair.visitor])) atomic_lower((u32*)&a.limits[pair.visitor], pair.gap);
}

// It leaves only the cell of each home.
STEP(count_homes, HomeArgs) { atomic_add(&a.sizes[a.homes[item] &= NONE], 1); }

STEP(limit_probes, HomeArgs) { a.limits[item] = lower_of((a.settled[item] >> 32) + a.breadth, (u64)OPEN_LIMIT); }

#if ON_CPU
// Lists that a block has found, and those of all blocks. A point that is in both is kept once.
struct MergeListsArgs {
    // No query stands here twice.
    const u32* queries;
    const double* found_keys;
    const u32* found_others;
    // The id of each point that was found, unless it is given by that.
    const u32* ids;
    double* keys;
    u32* others;
    u64 k;
};

// It counts how many of each list stay, and then fills the places from the last, so that it needs no copy.
STEP(merge_lists, MergeListsArgs) {
    const double* found_keys = a.found_keys + item * a.k;
    const u32* found = a.found_others + item * a.k;
    double* keys = a.keys + a.queries[item] * a.k;
    u32* others = a.others + a.queries[item] * a.k;
    if (found[0] == NONE) return;
#define ID(place) (a.ids ? a.ids[found[place]] : found[place])
    u64 kept = 0, added = 0;
    for (u64 place = 0; place < a.k; place++) {
        const u32 id = found[added] == NONE ? NONE : ID(added);
        const bool is_new = id != NONE && is_nearer(found_keys[added], id, keys[kept], others[kept]);
        added += is_new || (id != NONE && id == others[kept]), kept += !is_new;
    }
    for (u64 place = a.k; added > 0; place--) {
        const u32 id = ID(added - 1);
        if (kept > 0 && !is_nearer(keys[kept - 1], others[kept - 1], found_keys[added - 1], id)) {
            added -= others[--kept] == id;
            keys[place - 1] = keys[kept], others[place - 1] = others[kept];
        } else {
            keys[place - 1] = found_keys[--added], others[place - 1] = id;
        }
    }
#undef ID
}
#endif
