// Contraction: the edges between groups of vertices, summed in a hash table.
#pragma once

#include "common/steps.h"

// Neighbours in the list often join the same two groups, and are summed before they are entered.
enum { EDGES_AN_ITEM = 8 };
// The first probes lie where the lower end does, which keeps any locality. The rest are scattered.
enum { NEAR_PROBES = 4, MOST_PROBES = 128 };

// A key of 0 is a free slot.
struct Slot {
    u64 key;
    u64 weight;
};

struct EnterEdgesArgs {
    struct EdgeColumns edges;
    struct Slot* slots;
    // Each vertex's group. Without it a group is a run of 2^`run_shift`, and keeps its inner edges.
    const u32* groups;
    u32* has_overflowed;
    u64 edge_count;
    u64 slot_count;
    // Slots for each group, times 2^16.
    u64 stride;
    u64 run_shift;
    // An edge is entered if the hash of its id is below this.
    u64 sampled_below;
};

DEVICE void enter(const struct EnterEdgesArgs a, u64 key, u64 weight) {
    if (weight == 0) return;
    const u64 near = ((key >> 32) * a.stride >> 16) + scramble(key) % (1 + (a.stride >> 16));
    for (u64 probe = 0; probe < MOST_PROBES; probe++) {
        const bool is_near = probe < NEAR_PROBES && near + probe < a.slot_count;
        struct Slot* slot = &a.slots[is_near ? near + probe : scramble(key + (probe << 56)) * a.slot_count >> 32];
        u64 seen = atomic_load(&slot->key);
        if (seen == 0) seen = atomic_swap_if(&slot->key, 0ull, key + 1);
        if (seen == 0 || seen == key + 1) {
            atomic_add(&slot->weight, weight);
            return;
        }
        if (probe > NEAR_PROBES && atomic_load(a.has_overflowed)) return;
    }
    atomic_or(a.has_overflowed, 1u);
}

DEVICE u32 group_of(const struct EnterEdgesArgs a, u32 vertex) { return a.groups ? a.groups[vertex] : vertex >> a.run_shift; }

DEVICE void add_to(const struct EnterEdgesArgs a, struct Slot* pending, u64 key, u64 weight) {
    if (pending->key != key) {
        enter(a, pending->key, pending->weight);
        pending->key = key;
        pending->weight = 0;
    }
    pending->weight += weight;
}

STEP(enter_edges, EnterEdgesArgs) {
    // Fetched before any atomic, so that the cache misses overlap.
    u64 keys[EDGES_AN_ITEM];
    for (u64 at = 0; at < EDGES_AN_ITEM; at++) {
        const u64 edge = item * EDGES_AN_ITEM + at < a.edge_count ? item * EDGES_AN_ITEM + at : 0;
        const u64 u = group_of(a, a.edges.u[edge]), v = group_of(a, a.edges.v[edge]);
        keys[at] = u < v ? u << 32 | v : v << 32 | u;
    }
    struct Slot inner = {0, 0}, crossing = {0, 0};
    for (u64 at = 0, edge = item * EDGES_AN_ITEM; at < EDGES_AN_ITEM && edge < a.edge_count; at++, edge++) {
        if (scramble(id_of(a.edges, edge)) >= a.sampled_below) continue;
        const u64 weight = a.edges.wide ? a.edges.wide[edge] : 1;
        if (keys[at] >> 32 != (u32)keys[at]) {
            add_to(a, &crossing, keys[at], weight);
        } else if (!a.groups) {
            add_to(a, &inner, keys[at], weight);
        }
    }
    enter(a, inner.key, inner.weight);
    enter(a, crossing.key, crossing.weight);
}

struct ListSlotsArgs {
    const struct Slot* slots;
    struct Ranked used;
    struct EdgeOutput edges;
};

FLAG_STEP(flag_used_slots, ListSlotsArgs) { return a.slots[item].key != 0; }

STEP(list_slots, ListSlotsArgs) {
    const struct Slot slot = a.slots[item];
    if (slot.key == 0) return;
    const u32 edge = rank_of(a.used, item);
    a.edges.u[edge] = (slot.key - 1) >> 32;
    a.edges.v[edge] = slot.key - 1;
    a.edges.wide[edge] = slot.weight;
}

// The loads and sizes of the runs that make the first level.
struct WeighArgs {
    struct EdgeColumns edges;
    u64* loads;
    u32* sizes;
    u64 vertex_count;
    u64 run_shift;
    u64 per_vertex;
    u64 per_edge_end;
};

STEP(weigh_runs, WeighArgs) {
    const u64 left = a.vertex_count - (item << a.run_shift), whole = 1ull << a.run_shift;
    a.sizes[item] = left < whole ? left : whole;
    a.loads[item] = a.sizes[item] * a.per_vertex;
}

STEP(weigh_edges, WeighArgs) {
    atomic_add(&a.loads[a.edges.u[item]], a.edges.wide[item] * a.per_edge_end);
    atomic_add(&a.loads[a.edges.v[item]], a.edges.wide[item] * a.per_edge_end);
}
