// Boruvka's algorithm on the complete graph of a point set, and the columns of results. Points go by
// their positions in a search's order, and a component by its root's.
//
// Each point has a list of others, and a floor under the key of every foreign point that is not listed.
// A component's best listed pair is in the tree unless a member's floor casts doubt on it. Lists are in
// the order of ids where keys tie, so a floor that only ties with that pair seldom does.

#include "points/distance.h"

// A root that joins another leaves its edge in its own `least_keys` and `least_pairs` for good.
struct SpanArgs {
    const u32* ids;
    const double* cores;
    double* list_keys;
    u32* list_others;
    u32* components;
    // Each point's best listed point of another component, or NONE, and its key.
    u32* nearest;
    double* keys;
    double* floors;
    u64* least_keys;
    u64* least_pairs;
    u32* hooks;
    u32* sizes;
    // The components that do not join another in this round.
    u64* waiting;
    // The largest component's size above its root.
    u64* largest;
    // In a domain, the bits of a floor under each component's keys to other domains; otherwise null. A root
    // that joins another keeps its own for good.
    u64* borders;
    // A search: its queries, and the `found_k` places of each.
    const u32* queries;
    double* bounds;
    const double* found_keys;
    const u32* found_others;
    u64 found_k;
    u64 k;
    // Only one in so many runs of SAMPLED_RUN points searches in this pass.
    u64 sampled_one_in;
    double reach;
};

enum { SAMPLED_RUN = 32 };

DEVICE void take_best_listed(const struct SpanArgs a, u32 point) {
    u32 best = NONE;
    double best_key = ENDLESS;
    for (u64 place = point * a.k; place < (point + 1) * a.k && a.list_others[place] != NONE; place++) {
        const u32 other = a.list_others[place];
        if (a.components[other] == a.components[point]) continue;
        double key = a.list_keys[place];
        if (key > best_key) break;
        if (a.cores) key = higher_of(key, higher_of(a.cores[point], a.cores[other]));
        if (best == NONE || key < best_key || (key == best_key && a.ids[other] < a.ids[best])) best = other, best_key = key;
    }
    a.nearest[point] = best, a.keys[point] = best_key;
}

// The components are already the points themselves.
STEP(start_spanning, SpanArgs) {
    const double last = a.list_keys[(item + 1) * a.k - 1];
    a.floors[item] = a.cores ? higher_of(last, a.cores[item]) : last;
    a.least_keys[item] = a.least_pairs[item] = ~0ull;
    a.hooks[item] = NONE, a.sizes[item] = 1;
    take_best_listed(a, item);
}

STEP(propose_listed, SpanArgs) {
    if (a.nearest[item] != NONE && a.components[a.nearest[item]] == a.components[item]) take_best_listed(a, item);
    if (a.nearest[item] != NONE) atomic_lower_wide(&a.least_keys[a.components[item]], double_bits(a.keys[item]));
}

DEVICE u64 pair_of_ids(u64 one, u64 other) { return lower_of(one, other) << 32 | higher_of(one, other); }

// A point that is not listed, and whose key equals the floor, has at least this id.
DEVICE u32 floor_id(const struct SpanArgs a, u32 point) {
    u64 last = point * a.k + a.k - 1;
    if (a.found_k < a.k && a.list_others[point * a.k + a.found_k] == NONE) last -= a.k - a.found_k;
    return a.list_others[last] != NONE && a.list_keys[last] == a.floors[point] ? a.ids[a.list_others[last]] + 1 : 0;
}

DEVICE bool casts_doubt(const struct SpanArgs a, u32 point) {
    const u64 floor = double_bits(a.floors[point]), least = a.least_keys[a.components[point]];
    if (floor != least) return floor < least;
    return pair_of_ids(a.ids[point], floor_id(a, point)) < a.least_pairs[a.components[point]];
}

STEP(mark_doubts, SpanArgs) {
    if (casts_doubt(a, item)) set_flag(a.waiting, a.components[item]);
}

STEP(skip_largest, SpanArgs) { set_flag(a.waiting, (u32)a.largest[item]); }

FLAG_STEP(flag_queries, SpanArgs) {
    return (item / SAMPLED_RUN & (a.sampled_one_in - 1)) == 0 && casts_doubt(a, item) && !has_flag(a.waiting, a.components[item]);
}

STEP(bound_searches, SpanArgs) {
    const u64 best = a.least_keys[a.components[a.queries[item]]];
    a.bounds[item] = best == ~0ull ? ENDLESS : double_of(best) * a.reach;
}

STEP(keep_found, SpanArgs) {
    const u32 point = a.queries[item], *others = a.found_others + item * a.found_k;
    const double* keys = a.found_keys + item * a.found_k;
    if (keys[0] < 0) {
        set_flag(a.waiting, a.components[point]);
        return;
    }
    for (u32 place = 0; place < a.found_k; place++) a.list_keys[point * a.k + place] = keys[place], a.list_others[point * a.k + place] = others[place];
    if (a.found_k < a.k) a.list_others[point * a.k + a.found_k] = NONE;
    a.nearest[point] = others[0], a.keys[point] = keys[0], a.floors[point] = keys[a.found_k - 1];
    if (others[0] == NONE) return;
    const u32 component = a.components[point];
    // The pair of a key that is beaten makes way for the next `break_ties`.
    if (double_bits(keys[0]) < atomic_load(&a.least_keys[component])) relaxed_store(&a.least_pairs[component], ~0ull);
    atomic_lower_wide(&a.least_keys[component], double_bits(keys[0]));
}

DEVICE u64 pair_of(const struct SpanArgs a, u32 point) { return pair_of_ids(a.ids[point], a.ids[a.nearest[point]]); }

DEVICE bool holds_least_key(const struct SpanArgs a, u32 point) {
    return a.nearest[point] != NONE && double_bits(a.keys[point]) == a.least_keys[a.components[point]];
}

// Among a component's edges of least key, the lowest pair of ids wins.
STEP(break_ties, SpanArgs) {
    if (holds_least_key(a, item)) atomic_lower_wide(&a.least_pairs[a.components[item]], pair_of(a, item));
}

// Of two components that pick each other, the lower stays a root.
STEP(hook_components, SpanArgs) {
    if (!holds_least_key(a, item) || has_flag(a.waiting, a.components[item])) return;
    const u32 own = a.components[item], other = a.components[a.nearest[item]];
    const u64 pair = pair_of(a, item);
    if (a.least_pairs[own] == pair && (a.least_pairs[other] != pair || other < own || has_flag(a.waiting, other))) a.hooks[own] = other;
}

FLAG_STEP(follow_hooks, SpanArgs) {
    if (a.hooks[item] != NONE) a.components[item] = a.hooks[item];
    return a.hooks[item] != NONE;
}

STEP(close_round, SpanArgs) {
    const u32 root = a.components[item];
    if (root == item) a.least_keys[item] = a.least_pairs[item] = ~0ull;
    if (a.hooks[item] == NONE) return;
    a.hooks[item] = NONE;
    if (a.borders) atomic_lower_wide(&a.borders[root], a.borders[item]);
    atomic_raise(a.largest, (u64)(atomic_add(&a.sizes[root], a.sizes[item]) + a.sizes[item]) << 32 | root);
}

#include "points/listed_forest.h"

// The root sorts last, and the pairs are packed so that the sort has fewer digits.
struct ListPairsArgs {
    u64* pairs;
    u32* u;
    u32* v;
    u64* records;
    u64 count;
    u64 id_bits;
};

STEP(pack_pairs, ListPairsArgs) {
    const u64 pair = a.pairs[item] == ~0ull ? (a.count - 1) << 32 | (a.count - 1) : a.pairs[item];
    a.pairs[item] = pair >> 32 << a.id_bits | (u32)pair;
}

// A record is the pair's position in SciPy's condensed distance matrix.
STEP(unpack_pairs, ListPairsArgs) {
    const u64 u = a.pairs[item] >> a.id_bits, v = a.pairs[item] & ((1ull << a.id_bits) - 1);
    a.u[item] = u, a.v[item] = v;
    a.records[item] = u * a.count - u * (u + 1) / 2 + (v - u - 1);
}

struct ExportArgs {
    const u32* query_ids;
    const u32* ids;
    const double* keys;
    const u32* others;
    double* to_keys;
    u32* to_others;
    u64 k;
    u64 column;
    double divisor;
};

// Turns positions into ids, for the queries' rows and their neighbours alike.
STEP(name_neighbours, ExportArgs) {
    const u64 row = item / a.k, to = a.query_ids[row] * a.k + (item - row * a.k);
    a.to_keys[to] = a.keys[item], a.to_others[to] = a.others[item] == NONE ? NONE : a.ids[a.others[item]];
}

STEP(take_column, ExportArgs) {
    if (a.to_keys) a.to_keys[a.query_ids ? a.query_ids[item] : item] = a.keys[item * a.k + a.column];
    if (a.to_others) a.to_others[item] = a.others[item * a.k + a.column];
}

// `keys` has each list's bound, if there are any.
STEP(empty_places, ExportArgs) { a.to_keys[item] = a.keys ? a.keys[item / a.k] : ENDLESS, a.to_others[item] = NONE; }

STEP(floor_empty_places, ExportArgs) {
    if (a.to_others[item] == NONE) a.to_keys[item] = just_above(a.to_keys[item]);
}

FLAG_STEP(flag_short_lists, ExportArgs) { return a.others[(item + 1) * a.k - 1] == NONE; }

FLAG_STEP(flag_negative, ExportArgs) { return a.keys[item] < 0; }

STEP(take_roots, ExportArgs) { a.to_keys[item] = sqrt(a.to_keys[item]); }

// A count of mismatches above the `k` columns stands for no link.
STEP(take_counts, ExportArgs) { a.to_keys[item] = a.to_keys[item] > a.k ? ENDLESS : a.to_keys[item] / a.divisor; }

// Between unit vectors, the squared distance is twice one less their product.
STEP(take_halves, ExportArgs) { a.to_keys[item] = lower_of(a.to_keys[item] / 2, 2.0); }
