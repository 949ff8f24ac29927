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
    u64 weight_type;
    // All ones for a maximum forest.
    u64 key_flip;
    u64 first_key;
    u64 first_id;
    u64 end_key;
    u64 end_id;
};

DEVICE u64 weight_key(const struct WindowFilterArgs a, u64 edge) { return a.edges.wide ? key_of_wide(a.edges.wide[edge], a.weight_type) : a.edges.narrow[edge]; }

// Many files list each edge's mirror copy right after it. Such a copy loses the tie, and is in no forest.
DEVICE bool mirrors_last(const struct WindowFilterArgs a, u64 edge) {
    const struct EdgeColumns edges = a.edges;
    if (edge == 0 || edges.u[edge] != edges.v[edge - 1] || edges.v[edge] != edges.u[edge - 1]) return false;
    return edges.wide ? edges.wide[edge] == edges.wide[edge - 1] : edges.narrow && edges.narrow[edge] == edges.narrow[edge - 1];
}

FLAG_STEP(flag_open_edges, WindowFilterArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    return !mirrors_last(a, item) && (a.roots ? a.roots[u] != a.roots[v] : u != v);
}

FLAG_STEP(flag_window, WindowFilterArgs) {
    const u64 key = weight_key(a, item) ^ a.key_flip;
    // Most edges lie far from a window.
    if ((key < a.first_key) | (key > a.end_key)) return false;
    const u64 id = id_of(a.edges, item);
    const bool has_begun = (key > a.first_key) | ((key == a.first_key) & (id >= a.first_id));
    const bool has_ended = (key > a.end_key) | ((key == a.end_key) & (id >= a.end_id));
    return (has_begun & !has_ended) && flag_open_edges_item(a, item);
}

struct SliceFlagsArgs {
    const u64* flags;
    u64 first;
};

FLAG_STEP(slice_flags, SliceFlagsArgs) { return has_flag(a.flags, a.first + item); }
