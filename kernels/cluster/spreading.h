// Spreading labels along a forest: its edges are taken from the lightest, and one that would join two
// labelled groups is skipped. That is the minimum forest once all labelled vertices are made one, so
// Boruvka's rounds find it, with only the groups that lack a label choosing an edge.
#pragma once

#include "cluster/cuts.h"
#include "common/union_find.h"

struct SpreadArgs {
    struct CutArgs forest;
    // A group's label is that of its root.
    i64* labels;
    u32* parents;
    // The edges that may still be taken, and the roots that their ends had when the round began.
    const u32* open;
    u32* u;
    u32* v;
    // For each root without a label: the key of its best edge, and the first edge that has this key.
    u64* best_keys;
    u32* best_edges;
    const u64* was_unlabelled;
};

FLAG_STEP(flag_unlabelled, SpreadArgs) { return a.labels[item] < 0; }

FLAG_STEP(flag_edges_of_unlabelled, SpreadArgs) {
    return has_flag(a.was_unlabelled, a.forest.edges.u[item]) || has_flag(a.was_unlabelled, a.forest.edges.v[item]);
}

DEVICE u64 preference_of(const struct SpreadArgs a, u64 item) {
    const u64 key = key_of_edge(a.forest, a.open[item]);
    return a.forest.maximum ? ~key : key;
}

// An end's root if that has no label, and otherwise NONE.
DEVICE u32 choosing_root(const struct SpreadArgs a, u32 end) {
    const u32 root = root_of(a.parents, end);
    if (a.labels[root] >= 0) return NONE;
    relaxed_store(&a.best_keys[root], ~0ull);
    relaxed_store(&a.best_edges[root], NONE);
    return root;
}

STEP(find_choosing_roots, SpreadArgs) {
    a.u[item] = choosing_root(a, a.forest.edges.u[a.open[item]]);
    a.v[item] = choosing_root(a, a.forest.edges.v[a.open[item]]);
}

STEP(offer_keys_to_roots, SpreadArgs) {
    const u64 key = preference_of(a, item);
    if (a.u[item] != NONE) atomic_lower_wide(&a.best_keys[a.u[item]], key);
    if (a.v[item] != NONE) atomic_lower_wide(&a.best_keys[a.v[item]], key);
}

STEP(offer_edges_to_roots, SpreadArgs) {
    const u64 key = preference_of(a, item);
    if (a.u[item] != NONE && a.best_keys[a.u[item]] == key) atomic_lower(&a.best_edges[a.u[item]], item);
    if (a.v[item] != NONE && a.best_keys[a.v[item]] == key) atomic_lower(&a.best_edges[a.v[item]], item);
}

DEVICE bool is_chosen(const struct SpreadArgs a, u64 item) {
    return (a.u[item] != NONE && a.best_edges[a.u[item]] == item) || (a.v[item] != NONE && a.best_edges[a.v[item]] == item);
}

// The labelled end of an edge that has one.
DEVICE u32 labelled_end(const struct SpreadArgs a, u64 item) {
    return a.u[item] == NONE ? a.forest.edges.u[a.open[item]] : a.forest.edges.v[a.open[item]];
}

// Only groups without a label are joined, so the roots of the others stay as they are.
STEP(join_unlabelled_groups, SpreadArgs) {
    if (a.u[item] != NONE && a.v[item] != NONE && is_chosen(a, item)) join_members(a.parents, a.u[item], a.v[item]);
}

// Each group chose one edge, so at most one such edge leaves what has now been joined.
STEP(pass_labels_on, SpreadArgs) {
    if ((a.u[item] != NONE && a.v[item] != NONE) || !is_chosen(a, item)) return;
    a.labels[root_of(a.parents, lower_of(a.u[item], a.v[item]))] = a.labels[root_of(a.parents, labelled_end(a, item))];
}

FLAG_STEP(flag_edges_still_open, SpreadArgs) {
    if (is_chosen(a, item)) return false;
    return (a.u[item] != NONE && a.labels[root_of(a.parents, a.u[item])] < 0) ||
           (a.v[item] != NONE && a.labels[root_of(a.parents, a.v[item])] < 0);
}

// It changes no root's label, and flags the vertices that have gained one.
FLAG_STEP(take_labels_of_roots, SpreadArgs) {
    if (!has_flag(a.was_unlabelled, item)) return false;
    const u32 root = root_of(a.parents, item);
    if (root != item) a.labels[item] = a.labels[root];
    return a.labels[item] >= 0;
}
