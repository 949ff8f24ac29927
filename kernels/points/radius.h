// Searches at one radius: the arguments of their walks, and the steps that turn what they find into groups
// and pairs. This is a part of spatial.cu. Points go by their positions.

#include "common/union_find.h"

// A count goes into the total in portions of this size.
enum { COUNTED_PORTION = 1024 };

// The queries are the tree's own points, from `first_query` on. Two points are close if their key is at most `key`.
struct RadiusArgs {
    // Only its tree is used and, if its filter has groups, its labels.
    struct WalkArgs walk;
    u64 levels;
    u64 first_query;
    double key;

    // Counting stops at `enough`. With a `total`, a pair counts only at its higher position, and all
    // counting stops once the total is past `most_pairs`.
    u32* counts;
    u64 enough;
    u64* total;
    u64 most_pairs;

    // Only core points are joined. Null stands for all.
    const u64* cores;
    u32* parents;
    // For each point, how many of the first leaves it has yet to go through; NONE before its first walk.
    u32* leaves_left;
    u32* is_unfinished;
    // A walk stops once it has met so many leaves and close points.
    u64 most_meetings;

    // Listing starts each query's pairs at the place that `counts` has for it.
    u64* pairs;
    double* keys;
};

// The branches that a walk has yet to enter, a byte for each level. The lowest byte of `pending` is that
// of `node`, and older ones spill into `spilled`.
struct Trail {
    u64 spilled;
    u32 pending;
    u32 node;
};

DEVICE void enter_node(struct Trail* trail, u32 node, u32 branches) {
    trail->spilled = trail->spilled << FAN | trail->pending >> (32 - FAN);
    trail->pending = trail->pending << FAN | branches, trail->node = node;
}

DEVICE void leave_node(struct Trail* trail) {
    trail->pending = trail->pending >> FAN | (u32)trail->spilled << (32 - FAN);
    trail->spilled >>= FAN, trail->node = (trail->node - 1) / FAN;
}

// Those of a leaf's points that come before this position.
DEVICE u32 points_before(u32 leaf, u64 position) { return position >= (u64)(leaf + 1) * LEAF ? (1u << LEAF) - 1 : (1u << position % LEAF) - 1; }

struct CountsArgs {
    const u32* counts;
    u64 counts_length;
    u64* total;
    u64 enough;
};

FLAG_STEP(flag_full_counts, CountsArgs) { return a.counts[item] >= a.enough; }

STEP(add_up_counts, CountsArgs) {
    u64 sum = 0;
    SWEEP(index, a.counts_length) sum += a.counts[index];
    if (sum > 0) atomic_add(a.total, sum);
}

// Joining by lists of each query's `k` nearest core points in other sets.
struct JoinListedArgs {
    // Null stands for all.
    const u64* cores;
    // A filter's cores, which put the other points `beyond` the radius.
    double* least_keys;
    double beyond;
    // The points that may still be close to another set.
    u64* unfinished;
    const u32* roots;
    u32* sizes;
    // The most unfinished members that a set has, above its root.
    u64* largest;
    const u32* queries;
    const u32* found_others;
    u32* parents;
    u64 k;
};

FLAG_STEP(start_joining, JoinListedArgs) {
    const bool is_core = !a.cores || has_flag(a.cores, item);
    if (a.least_keys) a.least_keys[item] = is_core ? 0 : a.beyond;
    return is_core;
}

// The sizes start as 0.
STEP(find_largest_set, JoinListedArgs) {
    if (has_flag(a.unfinished, item)) atomic_raise(a.largest, (u64)(atomic_add(&a.sizes[a.roots[item]], 1) + 1) << 32 | a.roots[item]);
}

FLAG_STEP(flag_joining_queries, JoinListedArgs) { return has_flag(a.unfinished, item) && a.roots[item] != (u32)*a.largest; }

// A list with room to spare has all the close points of other sets.
STEP(join_listed, JoinListedArgs) {
    const u32 query = a.queries[item], *others = a.found_others + item * a.k;
    for (u32 place = 0; place < a.k && others[place] != NONE; place++) join_members(a.parents, query, others[place]);
    // Its flag is set, so this clears it.
    if (others[a.k - 1] == NONE) atomic_add(&a.unfinished[query / 64], 0 - (1ull << query % 64));
}

// Lists of each query's `k` nearest hosts, where the queries are guests and only the hosts are in sets.
struct JoinGuestsArgs {
    const u32* queries;
    const u32* found_others;
    u64 k;
    u32* parents;
    // For each guest, the first host that it found, or NONE.
    u32* anchors;
    u64* is_full;
};

STEP(join_guests, JoinGuestsArgs) {
    const u32 query = a.queries[item], *others = a.found_others + item * a.k;
    if (a.anchors[query] == NONE) a.anchors[query] = others[0];
    for (u32 place = 0; place < a.k && others[place] != NONE; place++) join_members(a.parents, a.anchors[query], others[place]);
    if (others[a.k - 1] != NONE) set_flag(a.is_full, query);
}

// `rows` has no values if the points are those of a matrix.
struct BorderArgs {
    struct Rows rows;
    const u32* ids;
    const u64* cores;
    u32* nearest;
    // It may be null.
    double* nearest_keys;
    // For a filter that lets the other points find only core points.
    u32* groups;
    const u32* queries;
    const double* found_keys;
    const u32* found_others;
    u64 k;
};

FLAG_STEP(start_borders, BorderArgs) {
    const bool is_core = has_flag(a.cores, item);
    a.nearest[item] = is_core ? item : NONE, a.groups[item] = is_core;
    return !is_core;
}

// It flags a query whose whole list is tied, so that there may be more.
FLAG_STEP(choose_nearest_cores, BorderArgs) {
    const u32* others = a.found_others + item * a.k;
    const double* keys = a.found_keys + item * a.k;
    u32 best = others[0], place = 1;
    for (; place < a.k && others[place] != NONE && keys[place] == keys[0]; place++) {
        if (has_lower_values(a.rows, a.ids[others[place]], a.ids[best])) best = others[place];
    }
    a.nearest[a.queries[item]] = best;
    if (a.nearest_keys) a.nearest_keys[a.queries[item]] = keys[0];
    return place == a.k;
}

// Groups are numbered in the order of their lowest core ids.
struct NumberGroupsArgs {
    const u32* ids;
    const u32* roots;
    // Each point's nearest core point, or NONE. Null if all are core points.
    const u32* nearest;
    // For each root. They start as NONE and as 0.
    u32* lowest_ids;
    u32* sizes;
    u64 min_size;
    // A flag for the lowest id of each group that is kept.
    u64* firsts;
    struct Ranked ranked_firsts;
    i64* labels;
    // A flag for each id, or null.
    u64* core_ids;
};

// Counting stops at `min_size`, so that a large group's members do not all wait for one counter.
STEP(survey_groups, NumberGroupsArgs) {
    if (a.nearest && a.nearest[item] != item) return;
    const u32 root = a.roots[item], id = a.ids[item];
    if (atomic_load(&a.lowest_ids[root]) > id) atomic_lower(&a.lowest_ids[root], id);
    if (a.sizes && atomic_load(&a.sizes[root]) < a.min_size) atomic_add(&a.sizes[root], 1);
    if (a.core_ids) set_flag(a.core_ids, id);
}

STEP(keep_large_groups, NumberGroupsArgs) {
    if (a.lowest_ids[item] == NONE) return;
    if (a.sizes && a.sizes[item] < a.min_size) a.lowest_ids[item] = NONE;
    else set_flag(a.firsts, a.lowest_ids[item]);
}

STEP(label_groups, NumberGroupsArgs) {
    const u32 core = a.nearest ? a.nearest[item] : item, lowest_id = core == NONE ? NONE : a.lowest_ids[a.roots[core]];
    a.labels[a.ids[item]] = lowest_id == NONE ? -1 : (i64)rank_of(a.ranked_firsts, lowest_id);
}

// A pair is its lower id above its higher, in `id_bits` bits each while it is sorted.
struct SortPairsArgs {
    u64* pairs;
    u32* u;
    u32* v;
    u64 id_bits;
};

STEP(narrow_pairs, SortPairsArgs) { a.pairs[item] = a.pairs[item] >> 32 << a.id_bits | (u32)a.pairs[item]; }

STEP(split_pairs, SortPairsArgs) { a.u[item] = a.pairs[item] >> a.id_bits, a.v[item] = a.pairs[item] & ((1ull << a.id_bits) - 1); }
