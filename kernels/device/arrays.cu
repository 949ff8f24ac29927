// Steps on flags, indices, lists of edges and disjoint sets, which every algorithm builds on. They check
// each index that comes from their caller's data, so that src/device can offer them as safe functions.

#include "common/union_find.h"
#include "device/numbers.h"

enum { SCAN_GROUP = 32 };

struct CountFlagsArgs {
    const u64* flags;
    u64 flags_length;
    u32* counts;
};

STEP(count_flags, CountFlagsArgs) { a.counts[item] = count_ones(a.flags[item]); }

// There is one count, which starts as 0.
STEP(add_up_flags, CountFlagsArgs) {
    const u64 groups = (a.flags_length + SCAN_GROUP - 1) / SCAN_GROUP;
    u32 sum = 0;
    for (u64 at = item; at < a.flags_length; at += groups) sum += count_ones(a.flags[at]);
    atomic_add(a.counts, sum);
}

struct ScanArgs {
    u32* values;
    u64 values_length;
    u32* sums;
};

STEP(sum_groups, ScanArgs) {
    u32 sum = 0;
    for (u64 at = item * SCAN_GROUP; at < (item + 1) * SCAN_GROUP && at < a.values_length; at++) sum += a.values[at];
    a.sums[item] = sum;
}

// `sums` now has the total before each group.
STEP(scan_groups, ScanArgs) {
    u32 before = a.sums[item];
    for (u64 at = item * SCAN_GROUP; at < (item + 1) * SCAN_GROUP && at < a.values_length; at++) {
        const u32 value = a.values[at];
        a.values[at] = before;
        before += value;
    }
}

struct ListIndicesArgs {
    struct Ranked ranked;
    u32* indices;
    u64 indices_length;
};

STEP(count_up, ListIndicesArgs) { a.indices[item] = item; }

RANKED_STEP(list_flagged, ListIndicesArgs) { AT(a.indices, rank) = item; }

struct FillArgs {
    u32* to;
    // Its halves are written in turn.
    u64 word;
};

STEP(fill_words, FillArgs) { a.to[item] = a.word >> item % 2 * 32; }

// A wide value is two words.
struct GatherArgs {
    const u32* indices;
    const u32* from;
    u64 from_length;
    u32* to;
    u64 to_length;
};

STEP(gather_narrow, GatherArgs) { a.to[item] = AT(a.from, a.indices[item]); }

STEP(gather_wide, GatherArgs) { ((u64*)a.to)[item] = ((const u64*)a.from)[checked(a.indices[item], a.from_length / 2)]; }

STEP(invert, GatherArgs) { relaxed_store(&AT(a.to, a.indices[item]), item); }

// Rows of `words` words. Where a list of rows is null, they are consecutive. A row has 2^`spread` items.
struct MoveRowsArgs {
    const u32* from;
    u64 from_length;
    const u32* from_rows;
    u32* to;
    u64 to_length;
    const u32* to_rows;
    u64 words;
    u64 spread;
};

STEP(move_rows, MoveRowsArgs) {
    const u64 row = item >> a.spread, from = (a.from_rows ? a.from_rows[row] : row) * a.words, to = (a.to_rows ? a.to_rows[row] : row) * a.words;
    checked(from + a.words - 1, a.from_length), checked(to + a.words - 1, a.to_length);
    for (u64 word = item - (row << a.spread); word < a.words; word += 1ull << a.spread) relaxed_store(&a.to[to + word], a.from[from + word]);
}

enum { LONGEST_CLIMB = 32 };

struct ClimbArgs {
    u32* links;
    u64 links_length;
    u32* is_unfinished;
};

// Pointer jumping. Racing readers see an ancestor either way. The last go first, since parents often come later.
STEP(climb, ClimbArgs) {
    const u32 start = a.links_length - 1 - item, before = relaxed_load(&a.links[start]);
    u32 at = before, above = relaxed_load(&AT(a.links, at));
    for (u32 step = 0; step < LONGEST_CLIMB && above != at; step++) at = above, above = relaxed_load(&AT(a.links, at));
    if (above != before) relaxed_store(&a.links[start], above);
    if (above != at) relaxed_store(a.is_unfinished, 1);
}

struct CopyEdgesArgs {
    struct EdgeColumns from;
    struct EdgeOutput to;
    struct Ranked ranked;
    // The places of `to`.
    u64 count;
};

DEVICE void copy_edge(const struct CopyEdgesArgs a, u64 from, u64 to) {
    checked(to, a.count);
    a.to.u[to] = a.from.u[from];
    a.to.v[to] = a.from.v[from];
    if (a.to.narrow) a.to.narrow[to] = a.from.narrow[from];
    if (a.to.wide) a.to.wide[to] = a.from.wide[from];
    if (a.to.ids) a.to.ids[to] = id_of(a.from, from);
}

STEP(copy_edges, CopyEdgesArgs) { copy_edge(a, item, item); }

RANKED_STEP(select_edges, CopyEdgesArgs) { copy_edge(a, item, rank); }

// The flags are those of the edges' ids.
STEP(order_edges, CopyEdgesArgs) { copy_edge(a, item, rank_of(a.ranked, id_of(a.from, item))); }

struct MarkArgs {
    struct EdgeColumns edges;
    // Null stands for all edges.
    const u64* among;
    u64* marks;
    u64 marks_length;
};

DEVICE void mark(const struct MarkArgs a, u64 index) { set_flag(a.marks, checked(index, 64 * a.marks_length)); }

STEP(mark_ids, MarkArgs) {
    if (!a.among || has_flag(a.among, item)) mark(a, id_of(a.edges, item));
}

STEP(mark_ends, MarkArgs) {
    mark(a, a.edges.u[item]);
    mark(a, a.edges.v[item]);
}

struct DivideFlagsArgs {
    u64* first;
    u64* rest;
};

// `rest` starts with all the vertices, and `first` with any that should lead.
STEP(divide_flags, DivideFlagsArgs) {
    a.first[item] &= a.rest[item];
    a.rest[item] &= ~a.first[item];
}

// Every end is flagged in `first` or in `rest`.
struct RenumberArgs {
    struct EdgeOutput edges;
    struct Ranked first;
    struct Ranked rest;
    u32* originals;
    u64 first_count;
};

DEVICE u32 dense_number(const struct RenumberArgs a, u32 vertex) {
    return has_flag(a.rest.flags, vertex) ? a.first_count + rank_of(a.rest, vertex) : rank_of(a.first, vertex);
}

// An item is a word of flags.
STEP(list_originals, RenumberArgs) {
    for (u64 left = a.rest.flags[item] | (a.first.flags ? a.first.flags[item] : 0); left != 0; left &= left - 1) {
        const u32 vertex = 64 * item + lowest_of_wide(left);
        a.originals[dense_number(a, vertex)] = vertex;
    }
}

STEP(renumber_ends, RenumberArgs) {
    a.edges.u[item] = dense_number(a, a.edges.u[item]);
    a.edges.v[item] = dense_number(a, a.edges.v[item]);
}

struct MapEndsArgs {
    struct EdgeOutput edges;
    const u32* vertices;
    u64 vertices_length;
};

STEP(map_ends, MapEndsArgs) {
    a.edges.u[item] = AT(a.vertices, a.edges.u[item]);
    a.edges.v[item] = AT(a.vertices, a.edges.v[item]);
}

struct UnionFindArgs {
    struct EdgeColumns edges;
    u32* parents;
    u64 parents_length;
    struct Ranked roots;
    u64 edge_count;
};

STEP(join_sets, UnionFindArgs) {
    LOOK_AHEAD(a.parents, a.edges.u, a.edge_count);
    LOOK_AHEAD(a.parents, a.edges.v, a.edge_count);
    join_members(a.parents, checked(a.edges.u[item], a.parents_length), checked(a.edges.v[item], a.parents_length));
}

// No other item can write a lower parent than the root.
STEP(flatten_sets, UnionFindArgs) { relaxed_store(&a.parents[item], root_of(a.parents, item)); }

FLAG_STEP(flag_roots, UnionFindArgs) { return a.parents[item] == item; }

// The sets are flat, and end as their numbers.
STEP(number_sets, UnionFindArgs) { a.parents[item] = rank_of(a.roots, a.parents[item]); }
