// Steps that pick, from a chunk of edges, those of one subgraph.

#include "common/steps.h"
#include "common/keys.h"

// The subgraph is the parts from `first_part` up to `end_part`.
struct PartFilterArgs {
    struct EdgeColumns edges;
    // The part of each run of 2^`run_shift` vertices.
    const u32* parts;
    u64* boundary;
    u64 run_shift;
    u64 first_part;
    u64 end_part;
};

DEVICE bool is_inside(const struct PartFilterArgs a, u32 vertex) {
    return a.parts[vertex >> a.run_shift] - a.first_part < a.end_part - a.first_part;
}

// Also marks the subgraph's end of each cut edge as on the boundary.
FLAG_STEP(flag_inner_edges, PartFilterArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    const bool has_u = is_inside(a, u), has_v = is_inside(a, v);
    if (has_u != has_v) set_flag(a.boundary, has_u ? u : v);
    return has_u & has_v;
}

// A cut edge belongs to the subgraph of its first end.
FLAG_STEP(flag_cut_edges, PartFilterArgs) { return is_inside(a, a.edges.u[item]) & !is_inside(a, a.edges.v[item]); }

// A range of the order of preference, which is by key and then by id.
struct WindowFilterArgs {
    struct EdgeColumns edges;
    // Null if each vertex is its own.
    const u32* roots;
    // Null, or the members of one set. If that has most vertices, few roots are read, and these flags fit a cache.
    const u64* largest;
    u64 weight_type;
    // All ones for a maximum forest.
    u64 key_flip;
    u64 first_key;
    u64 first_id;
    u64 end_key;
    u64 end_id;
};

DEVICE u64 weight_key(const struct WindowFilterArgs a, u64 edge) { return (a.edges.wide ? key_of_wide(a.edges.wide[edge], a.weight_type) : a.edges.narrow[edge]) ^ a.key_flip; }

// Many files list each edge's mirror copy right after it. Such a copy loses the tie, and is in no forest.
DEVICE bool mirrors_last(const struct WindowFilterArgs a, u64 edge) {
    const struct EdgeColumns edges = a.edges;
    if (edge == 0 || edges.u[edge] != edges.v[edge - 1] || edges.v[edge] != edges.u[edge - 1]) return false;
    return edges.wide ? edges.wide[edge] == edges.wide[edge - 1] : edges.narrow && edges.narrow[edge] == edges.narrow[edge - 1];
}

FLAG_STEP(flag_open_edges, WindowFilterArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (mirrors_last(a, item)) return false;
    const u32 inside = a.largest ? has_flag(a.largest, u) + has_flag(a.largest, v) : 0;
    return inside > 0 ? inside == 1 : a.roots ? a.roots[u] != a.roots[v] : u != v;
}

DEVICE bool precedes(u64 key, u64 id, u64 other_key, u64 other_id) { return (key < other_key) | ((key == other_key) & (id < other_id)); }

FLAG_STEP(flag_window, WindowFilterArgs) {
    const u64 key = weight_key(a, item);
    // Most edges lie far from a window.
    if ((key < a.first_key) | (key > a.end_key)) return false;
    const u64 id = id_of(a.edges, item);
    return (!precedes(key, id, a.first_key, a.first_id) & precedes(key, id, a.end_key, a.end_id)) && flag_open_edges_item(a, item);
}

// All edges before the end, open or not, which takes no branch.
FLAG_STEP(flag_lighter, WindowFilterArgs) { return precedes(weight_key(a, item), id_of(a.edges, item), a.end_key, a.end_id); }

struct MemberArgs {
    const u32* roots;
    u64 root;
};

FLAG_STEP(flag_members, MemberArgs) { return a.roots[item] == a.root; }

// The flagged items were copied out, in order, to the places from `first` on. `picked` has a flag for each place.
struct MarkPickedArgs {
    struct Ranked ranked;
    const u64* picked;
    u64* marks;
    u64 first;
};

// An item is a word of flags.
STEP(mark_picked, MarkPickedArgs) {
    u64 place = a.first + a.ranked.before[item], marks = 0;
    for (u64 left = a.ranked.flags[item]; left != 0; left &= left - 1) marks |= (u64)has_flag(a.picked, place++) << lowest_of_wide(left);
    a.marks[item] |= marks;
}
