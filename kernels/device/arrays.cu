// Steps on flags, indices, lists of edges and disjoint sets, which every algorithm builds on.

#include "common/steps.h"
#include "device/numbers.h"

enum { SCAN_GROUP = 32 };

struct Scanning {
    const u64* flags;
    u32* values;
    u32* sums;
    u64 value_count;
};

STEP(count_flags, Scanning) { a.values[item] = count_ones(a.flags[item]); }

STEP(add_up_flags, Scanning) {
    const u64 groups = (a.value_count + SCAN_GROUP - 1) / SCAN_GROUP;
    u32 sum = 0;
    for (u64 at = item; at < a.value_count; at += groups) sum += count_ones(a.flags[at]);
    atomic_add(a.sums, sum);
}

STEP(sum_groups, Scanning) {
    u32 sum = 0;
    for (u64 at = item * SCAN_GROUP; at < (item + 1) * SCAN_GROUP && at < a.value_count; at++) sum += a.values[at];
    a.sums[item] = sum;
}

// `sums` now has the total before each group.
STEP(scan_groups, Scanning) {
    u32 before = a.sums[item];
    for (u64 at = item * SCAN_GROUP; at < (item + 1) * SCAN_GROUP && at < a.value_count; at++) {
        const u32 value = a.values[at];
        a.values[at] = before;
        before += value;
    }
}

enum { LONGEST_CLIMB = 32 };

struct Indexing {
    const void* from;
    void* to;
    u32* indices;
    struct Ranked ranked;
    u64 count;
};

STEP(count_up, Indexing) { a.indices[item] = item; }

STEP(list_flagged, Indexing) {
    if (has_flag(a.ranked.flags, item)) a.indices[rank_of(a.ranked, item)] = item;
}

STEP(gather_narrow, Indexing) { ((u32*)a.to)[item] = ((const u32*)a.from)[a.indices[item]]; }

STEP(gather_wide, Indexing) { ((u64*)a.to)[item] = ((const u64*)a.from)[a.indices[item]]; }

STEP(invert, Indexing) { ((u32*)a.to)[a.indices[item]] = item; }

// Racing readers see an ancestor either way. The last go first, since parents often come later.
STEP(climb, Indexing) {
    const u32 start = a.count - 1 - item, before = a.indices[start];
    u32 at = before, above = a.indices[at];
    for (u32 step = 0; step < LONGEST_CLIMB && above != at; step++) at = above, above = a.indices[at];
    if (above != before) a.indices[start] = above;
    if (above != at) *(u32*)a.to = 1;
}

struct Placing {
    struct EdgeColumns from;
    struct EdgeColumns to;
    struct Ranked ranked;
};

DEVICE void copy_edge(const struct Placing a, u64 from, u64 to) {
    a.to.u[to] = a.from.u[from];
    a.to.v[to] = a.from.v[from];
    if (a.to.narrow) a.to.narrow[to] = a.from.narrow[from];
    if (a.to.wide) a.to.wide[to] = a.from.wide[from];
    if (a.to.ids) a.to.ids[to] = id_of(a.from, from);
}

STEP(copy_edges, Placing) { copy_edge(a, item, item); }

STEP(select_edges, Placing) {
    if (has_flag(a.ranked.flags, item)) copy_edge(a, item, rank_of(a.ranked, item));
}

// The flags are those of the edges' ids.
STEP(order_edges, Placing) { copy_edge(a, item, rank_of(a.ranked, id_of(a.from, item))); }

struct Marking {
    struct EdgeColumns edges;
    // Null stands for all edges.
    const u64* among;
    u64* flags;
};

STEP(mark_ids, Marking) {
    if (!a.among || has_flag(a.among, item)) set_flag(a.flags, id_of(a.edges, item));
}

STEP(mark_ends, Marking) {
    set_flag(a.flags, a.edges.u[item]);
    set_flag(a.flags, a.edges.v[item]);
}

struct Dividing {
    u64* first;
    u64* rest;
};

// `rest` starts with all the vertices, and `first` with any that should lead.
STEP(divide_flags, Dividing) {
    a.first[item] &= a.rest[item];
    a.rest[item] &= ~a.first[item];
}

struct Renaming {
    struct EdgeColumns edges;
    struct Ranked first;
    struct Ranked rest;
    u32* vertices;
    u64 first_count;
};

// All who write a place of `vertices` write the same.
DEVICE u32 dense_number(const struct Renaming a, u32 vertex) {
    const u32 number = has_flag(a.rest.flags, vertex) ? a.first_count + rank_of(a.rest, vertex) : rank_of(a.first, vertex);
    a.vertices[number] = vertex;
    return number;
}

STEP(renumber_ends, Renaming) {
    a.edges.u[item] = dense_number(a, a.edges.u[item]);
    a.edges.v[item] = dense_number(a, a.edges.v[item]);
}

struct Mapping {
    struct EdgeColumns edges;
    u32* vertices;
};

STEP(map_ends, Mapping) {
    a.edges.u[item] = a.vertices[a.edges.u[item]];
    a.edges.v[item] = a.vertices[a.edges.v[item]];
}

// A parent is lower than its child and only ever falls, so a set's root is its lowest member.
struct Joining {
    struct EdgeColumns edges;
    u32* parents;
    u64* flags;
    const u32* before;
};

DEVICE u32 root_of(u32* parents, u32 member) {
    for (;;) {
        const u32 parent = atomic_load(&parents[member]), grandparent = atomic_load(&parents[parent]);
        if (parent == grandparent) return parent;
        atomic_lower(&parents[member], grandparent);
        member = grandparent;
    }
}

STEP(join_sets, Joining) {
    for (u32 u = a.edges.u[item], v = a.edges.v[item];;) {
        u = root_of(a.parents, u);
        v = root_of(a.parents, v);
        const u32 low = u < v ? u : v, high = u ^ v ^ low;
        if (low == high || atomic_swap_if(&a.parents[high], high, low) == high) return;
    }
}

STEP(flatten_sets, Joining) {
    const u32 root = root_of(a.parents, item);
    if (atomic_load(&a.parents[item]) != root) atomic_lower(&a.parents[item], root);
}

FLAG_STEP(flag_roots, Joining) { return a.parents[item] == item; }

// The sets are flat, and end as their numbers.
STEP(number_sets, Joining) {
    const struct Ranked roots = {a.flags, a.before};
    a.parents[item] = rank_of(roots, a.parents[item]);
}
