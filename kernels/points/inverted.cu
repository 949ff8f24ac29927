// Nearest neighbours of sparse rows, by a list of each column's points.
//
// A key is two rows' sizes less twice their overlap. A query adds up its overlaps with a slab of points at a time,
// in single precision. Only the pairs that this leaves within its bound get an exact key. A first sweep takes
// the points with an overlap. A second takes the others, in the order of their sizes, while those could still enter.

#include "points/list.h"
#include "points/sparse.h"

// A query has a team of lanes: a warp on a GPU, and a single one on the CPU. Sizes come in whole groups.
enum { SIZE_GROUP = 128 };

#if defined(__CUDACC__)
#define TEAM WARP
#define SLAB 2048
#define LOOKED_AT 128
#define team_lane() lane()
#define team_ballot(holds) __ballot_sync(ALL_LANES, holds)
#define of_team_lane(value, lane) __shfl_sync(ALL_LANES, value, lane)
#define wait_for_team() __syncwarp()
#define read_only(at) __ldg(at)
#define PARTLY_UNROLLED _Pragma("unroll 4")
#else
#define TEAM 1
#define SLAB 8192
#define LOOKED_AT 32
#define team_lane() 0
#define team_ballot(holds) (u32)(holds)
#define of_team_lane(value, lane) (value)
#define wait_for_team()
#define read_only(at) (*(at))
#define PARTLY_UNROLLED UNROLLED
#endif

struct InvertedArgs {
    struct Rows rows;
    // The points go by their sizes, which NaN fills up.
    const u32* ids;
    u64 ids_length;
    const u32* positions_of_ids;
    const float* sizes;
    struct Filter filter;
    // For all entries, by column and then position: the column, and the bits of the weight above the position.
    const u32* columns;
    const u64* postings;
    u64 postings_length;
    // A weight is a value times this power of two.
    double scale;
    struct Rows query_rows;
    // These two go by the queries' positions.
    const u32* query_ids;
    struct Filter query_filter;
    const u32* positions;
    const double* bounds;
    // Three words for each entry of each query, from that query's start on.
    const u32* cursor_starts;
    u32* cursors;
    double* keys;
    u32* others;
    u64 k;
    u64 is_own;
};

DEVICE float size_of_row(u32 norm, double scale, const struct SparseRow row) {
    double size = 0;
    for (u32 entry = 0; entry < row.length; entry++) size += term(norm, fabs(entry_at(row, entry) * scale));
    return size;
}

struct MeasureSizesArgs {
    struct Rows rows;
    double scale;
    float* sizes;
};

STEP(measure_sizes, MeasureSizesArgs) { a.sizes[item] = size_of_row(a.rows.norm, a.scale, sparse_row(a.rows, item)); }

DEVICE float overlap_of(u32 norm, float own, float other) {
    if (norm != ABSOLUTE) return own * other;
    const float along = own < 0 ? -other : other, most = fabsf(own), shared = lower_of(along, most);
    return higher_of(shared, 0.0f);
}

struct SparseQuery {
    struct HeapList list;
    struct SparseRow row;
    u32* cursors;
    u32 id, group;
    double core;
    // The slack covers all rounding, as a share of the two sizes.
    float size, slack;
    // A point may enter only if its size times `factor`, less twice its overlap, is at most `threshold`.
    float factor, threshold;
    // Whether single precision can hold its sums. If not, it has no overlaps, and every point gets an exact key.
    bool has_weights;
    bool is_empty;
};

DEVICE double scale_of_keys(const struct InvertedArgs* a) { return a->rows.norm == SQUARES ? a->scale * a->scale : a->scale; }

DEVICE void set_threshold(const struct InvertedArgs* a, struct SparseQuery* query) {
    const double bound = query->list.keys[a->k - 1];
    if (!query->has_weights) {
        query->factor = 0, query->threshold = 0;
    } else if (a->rows.norm == SETS) {
        // Sets at a key of b differ in at most b / (2 - b) of their members together.
        const float factor = bound < 1 ? 1 - (float)bound / (2 - (float)bound) - query->slack : 0;
        query->factor = higher_of(factor, 0.0f), query->threshold = -query->size * query->factor;
    } else {
        query->factor = 1 - query->slack, query->threshold = bound * scale_of_keys(a) * (1 + 1e-6) + 1e-30 - query->size * query->factor;
    }
}

DEVICE void start_list(const struct InvertedArgs* a, struct SparseQuery* query, double bound) {
    wait_for_team();
    for (u32 place = team_lane(); place < a->k; place += TEAM) query->list.keys[place] = bound, query->list.ids[place] = NONE;
    wait_for_team();
    query->is_empty = true;
    set_threshold(a, query);
}

DEVICE bool may_enter(const struct SparseQuery* query, float size, float overlap) { return size * query->factor - 2 * overlap <= query->threshold; }

// Each lane that `holds` a point offers it. One that `estimates` gives it a key that is no lower than the true one.
DEVICE void consider_point(const struct InvertedArgs* a, struct SparseQuery* query, bool holds, u32 position, float overlap, bool estimates) {
    if (!any_lane(holds)) return;
    const u32 id = holds ? a->ids[position] : NONE;
    double key = holds && a->filter.cores ? higher_of(query->core, a->filter.cores[position]) : 0;
    holds = holds && (a->filter.groups ? a->filter.groups[position] != query->group : !a->is_own || id != query->id) && enters(query->list, key, id);
    if (holds) {
        const double sizes = (double)query->size + a->sizes[position];
        double own;
        if (a->rows.norm == SETS && query->has_weights && sizes < 1 << 24) own = key_of_count(SETS, sizes - 2 * overlap, sizes);
        else if (estimates) own = (sizes * (1 + query->slack) - 2 * overlap + 1e-30) * (1 + 1e-6) / scale_of_keys(a) + 1e-300;
        else own = key_of_sparse(a->rows.norm, query->row, sparse_row(a->rows, id));
        key = higher_of(key, own), holds = enters(query->list, key, id);
    }
    u32 offers = team_ballot(holds);
    if (offers == 0) return;
    for (; offers != 0; offers &= offers - 1) {
        if (team_lane() == (u32)lowest_one(offers) && enters(query->list, key, id)) replace_root(query->list, a->k, key, id);
        wait_for_team();
    }
    query->is_empty = false;
    set_threshold(a, query);
}

// The first place from `low` up to `high` whose word, `stride` apart, is at least `wanted`.
DEVICE u32 first_at_least(const u32* words, u64 stride, u32 low, u32 high, u32 wanted) {
    for (u32 count = high - low; count > 0; count /= 2) low += words[(low + count / 2) * stride] < wanted ? count - count / 2 : 0;
    return low;
}

// A cursor has the start and the end of its column's postings in the slab, and the end of them all.
DEVICE void start_cursors(const struct InvertedArgs* a, const struct SparseQuery* query) {
    for (u32 entry = team_lane(); entry < query->row.length; entry += TEAM) {
        u32* cursor = query->cursors + 3 * (u64)entry;
        const u32 column = column_at(query->row, entry);
        cursor[1] = first_at_least(a->columns, 1, 0, a->postings_length, column);
        cursor[2] = query->has_weights ? first_at_least(a->columns, 1, cursor[1], a->postings_length, column + 1) : cursor[1];
    }
}

// Moves the cursors on to this slab, and adds up the overlaps. It returns how many postings that took.
DEVICE u32 add_overlaps(const struct InvertedArgs* a, const struct SparseQuery* query, u32 norm, u32 slab, float* __restrict__ overlaps) {
    u32 taken = 0;
    for (u32 entry = team_lane(); entry - team_lane() < query->row.length; entry += TEAM) {
        u32 start = 0, end = 0;
        float weight = 0;
        if (entry < query->row.length) {
            u32* cursor = query->cursors + 3 * (u64)entry;
            start = end = cursor[0] = cursor[1];
            if (start < cursor[2] && (u32)a->postings[start] - slab < SLAB) {
                end = cursor[1] = first_at_least((const u32*)a->postings, 2, start, start + lower_of(cursor[2] - start, (u32)SLAB), slab + SLAB);
                weight = entry_at(query->row, entry) * a->scale;
            }
        }
        for (u32 holders = team_ballot(start < end); holders != 0; holders &= holders - 1) {
            const u32 first = of_team_lane(start, lowest_one(holders)), count = of_team_lane(end, lowest_one(holders)) - first;
            const float own = of_team_lane(weight, lowest_one(holders));
            PARTLY_UNROLLED for (u32 place = team_lane(); place < count; place += TEAM) {
                const u64 posting = read_only(a->postings + first + place);
                overlaps[(u32)posting % SLAB] += overlap_of(norm, own, float_of((u32)(posting >> 32)));
            }
            wait_for_team();
            taken = lower_of(taken + count, (u32)SLAB);
        }
    }
    return taken;
}

// For a slab in which few points have an overlap. It leaves zeros.
DEVICE void follow_postings(const struct InvertedArgs* a, struct SparseQuery* query, float* overlaps) {
    for (u32 entry = team_lane(); entry - team_lane() < query->row.length; entry += TEAM) {
        const u32 start = entry < query->row.length ? query->cursors[3 * (u64)entry] : 0, end = entry < query->row.length ? query->cursors[3 * (u64)entry + 1] : 0;
        for (u32 holders = team_ballot(start < end); holders != 0; holders &= holders - 1) {
            const u32 first = of_team_lane(start, lowest_one(holders)), count = of_team_lane(end, lowest_one(holders)) - first;
            for (u32 place = team_lane(); place - team_lane() < count; place += TEAM) {
                const u32 position = a->postings[first + (place < count ? place : 0)];
                const float overlap = place < count ? overlaps[position % SLAB] : 0;
                if (place < count) overlaps[position % SLAB] = 0;
                consider_point(a, query, overlap != 0 && may_enter(query, a->sizes[position], overlap), position, overlap, false);
            }
            wait_for_team();
        }
    }
}

// Goes through the slab's first `count` points that have an overlap, or those that have none.
DEVICE void scan_slab(const struct InvertedArgs* a, struct SparseQuery* query, u32 slab, u32 count, const float* overlaps, bool takes_overlapping, bool estimates) {
#define IS_WANTED(place) (may_enter(query, read_only(a->sizes + slab + (place)), overlaps[place]) & ((overlaps[place] != 0) == takes_overlapping))
    for (u64 first = 0; first < count; first += LOOKED_AT) {
        u32 wanted = 0;
        for (u32 step = 0; step < LOOKED_AT / TEAM; step++) wanted |= (u32)IS_WANTED(first + step * TEAM + team_lane()) << step;
        if (!any_lane(wanted != 0)) continue;
        ROLLED for (u32 step = 0; step < LOOKED_AT / TEAM; step++) {
            // A lane that is alone goes straight to its next point.
            if (TEAM == 1 && wanted >> step == 0) break;
            if (TEAM == 1) step += lowest_one(wanted >> step);
            const u32 place = first + step * TEAM + team_lane();
            consider_point(a, query, IS_WANTED(place), slab + place, overlaps[place], estimates);
        }
    }
#undef IS_WANTED
}

DEVICE void clear_overlaps(float* overlaps, u32 count) {
    wait_for_team();
    for (u32 place = team_lane(); place < count; place += TEAM) overlaps[place] = 0;
    wait_for_team();
}

// The points of the slab that starts there, in whole groups.
DEVICE u32 slab_length(const struct InvertedArgs* a, u32 slab) { return lower_of((a->ids_length - slab + SIZE_GROUP - 1) / SIZE_GROUP * SIZE_GROUP, SLAB); }

DEVICE void sweep_slabs(const struct InvertedArgs* a, struct SparseQuery* query, float* overlaps, bool takes_overlapping) {
    for (u32 slab = 0; slab < a->ids_length && (takes_overlapping || may_enter(query, a->sizes[slab], 0)); slab += SLAB) {
        if (slab == 0) start_cursors(a, query);
        const u32 count = slab_length(a, slab);
        const u32 taken = a->rows.norm == ABSOLUTE ? add_overlaps(a, query, ABSOLUTE, slab, overlaps) : add_overlaps(a, query, SQUARES, slab, overlaps);
        if (takes_overlapping && taken < count / 32) {
            if (taken > 0) follow_postings(a, query, overlaps);
            continue;
        }
        // Estimates give an empty list its bound, which spares most of the exact keys.
        ROLLED for (u32 passes = 1 + (takes_overlapping && query->is_empty && a->rows.norm != SETS); passes > 0; passes--) {
            scan_slab(a, query, slab, count, overlaps, takes_overlapping, passes == 2);
            if (passes == 2) start_list(a, query, query->list.keys[a->k - 1]);
        }
        clear_overlaps(overlaps, count);
    }
}

// A query has TEAM items, and a GPU's block has two teams.
VECTOR_STEP(search_inverted, InvertedArgs) {
#if defined(__CUDACC__)
    __shared__ float of_teams[2][SLAB];
    float* const overlaps = of_teams[threadIdx.x / WARP];
#else
    float overlaps[SLAB];
#endif
    const u64 number = item / TEAM;
    const u32 position = a.positions[number];
    struct SparseQuery query = {{a.keys + number * a.k, a.others + number * a.k, a.k}, sparse_row(a.query_rows, a.query_ids[position]), 0, 0, 0, 0, 0, 0, 0, 0, false, true};
    query.cursors = a.cursors + 3 * (u64)a.cursor_starts[number], query.id = a.query_ids[position];
    if (a.filter.groups) query.group = a.query_filter.groups[position];
    if (a.filter.cores) query.core = a.query_filter.cores[position];
    query.size = size_of_row(a.rows.norm, a.scale, query.row), query.slack = (query.row.length + 16.0f) * 0x1p-23f;
    query.has_weights = query.size < 1e30f && query.slack < 0.5f;
    start_list(&a, &query, a.bounds ? a.bounds[number] : ENDLESS);
    clear_overlaps(overlaps, slab_length(&a, 0));
    ROLLED for (u32 sweep = 0; sweep < 2; sweep++) sweep_slabs(&a, &query, overlaps, sweep == 0);
    wait_for_team();
    if (team_lane() == 0) sort_list(query.list);
    wait_for_team();
    for (u32 place = team_lane(); place < a.k; place += TEAM) {
        if (query.list.ids[place] == NONE) query.list.keys[place] = just_above(query.list.keys[place]);
        else query.list.ids[place] = a.positions_of_ids[query.list.ids[place]];
    }
}
