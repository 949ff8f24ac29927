// Lists without repeats (CSR), and making them from edges. While it is filled, each list is a hash table,
// so a hub costs no more than its arcs and nothing is sorted.
#pragma once

#include "common/steps.h"

// Where each list starts is in `narrow` or, from 2^32 arcs on, in `wide`.
struct Csr {
    const u32* narrow;
    const u64* wide;
    const u32* ends;
};

DEVICE u64 list_start(const struct Csr lists, u32 owner) { return lists.narrow ? lists.narrow[owner] : lists.wide[owner]; }
DEVICE u32 list_length(const struct Csr lists, u32 owner) { return list_start(lists, owner + 1) - list_start(lists, owner); }

// BOTH_WAYS drops self-loops, and BOTH_WAYS_AND_LOOPS puts every owner in its own list.
enum Direction { ONE_WAY, BOTH_WAYS, BOTH_WAYS_AND_LOOPS };

// An item is an edge or, after those, a vertex's loop. With `colors`, an end is listed as its colour.
struct BuildListsArgs {
    const u32* u;
    const u32* v;
    const u32* colors;
    // Each owner's number of arcs, and then the number before it.
    u32* counts;
    // An end plus one, or zero.
    u32* slots;
    struct Ranked filled;
    u32* ends;
    u64 edge_count;
    u32 direction;
    // Is added to each `u`, where a matrix's rows are vertices that follow its columns.
    u32 first_u;
};

DEVICE u32 first_slot(u32 arcs_before) { return arcs_before + arcs_before / 2; }

DEVICE void add_arc(const struct BuildListsArgs a, u32 owner, u32 end, bool only_counts) {
    if (only_counts) {
        atomic_add(&a.counts[owner], 1);
        return;
    }
    const u32 first = first_slot(a.counts[owner]), stop = first_slot(a.counts[owner + 1]);
    const u32 entry = (a.colors ? a.colors[end] : end) + 1;
    for (u32 slot = first + ((u64)scramble(entry) * (stop - first) >> 32);; slot = slot + 1 < stop ? slot + 1 : first) {
        const u32 seen = atomic_swap_if(&a.slots[slot], 0, entry);
        if (seen == 0 || seen == entry) return;
    }
}

DEVICE void add_arcs(const struct BuildListsArgs a, u64 item, bool only_counts) {
    const bool is_loop = item >= a.edge_count;
    const u32 u = is_loop ? item - a.edge_count : a.u[item] + a.first_u, v = is_loop ? u : a.v[item];
    if (is_loop || u != v || a.direction == ONE_WAY) add_arc(a, u, v, only_counts);
    if (u != v && a.direction != ONE_WAY) add_arc(a, v, u, only_counts);
}

STEP(count_arcs, BuildListsArgs) { add_arcs(a, item, true); }
STEP(insert_arcs, BuildListsArgs) { add_arcs(a, item, false); }
FLAG_STEP(flag_filled_slots, BuildListsArgs) { return a.slots[item] != 0; }

STEP(pack_ends, BuildListsArgs) {
    if (a.slots[item]) a.ends[rank_of(a.filled, item)] = a.slots[item] - 1;
}

STEP(pack_starts, BuildListsArgs) { a.counts[item] = rank_of(a.filled, first_slot(a.counts[item])); }

// `ends` has one entry, which is set if two neighbours have one colour.
STEP(find_clashes, BuildListsArgs) {
    if (a.u[item] != a.v[item] && a.colors[a.u[item]] == a.colors[a.v[item]]) relaxed_store(a.ends, 1);
}
