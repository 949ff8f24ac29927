// Lowering the cut by moving vertices in rounds, after Jet (Gilbert and others). Only a band of
// vertices around the cut takes part.
#pragma once

#include "common/steps.h"

struct Banding {
    struct EdgeColumns edges;
    u32* parts;
    const u64* loads;
    // For each item, its vertex on the level that `parts` is of.
    const u32* vertices;
    u32* item_parts;
    u64* item_loads;
    const u64* near;
    u64* flags;
};

STEP(fetch_parts, Banding) {
    a.item_parts[item] = a.parts[a.vertices[item]];
    if (a.item_loads) a.item_loads[item] = a.loads[a.vertices[item]];
}

STEP(store_parts, Banding) { a.parts[a.vertices[item]] = a.item_parts[item]; }

STEP(mark_cut_ends, Banding) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (a.parts[u] == a.parts[v]) return;
    set_flag(a.flags, u);
    set_flag(a.flags, v);
}

FLAG_STEP(flag_near_edges, Banding) { return has_flag(a.near, a.edges.u[item]) | has_flag(a.near, a.edges.v[item]); }

// A part that cannot take all who want to enter takes some of these random groups of them.
enum { QUEUES = 16 };

// Zero at the start of a round. Gains are signed, and wrap.
struct Mover {
    // Nonzero, with the part that it would enter in its low half.
    u64 wish;
    u64 toward;
    u64 inner;
    u64 confirmed_gain;
};

struct Moving {
    struct EdgeColumns edges;
    u32* parts;
    const u64* loads;
    struct Mover* movers;
    // The round of each vertex's last move. It rests in the next, or it would move back.
    u32* moved_in;
    u64* part_loads;
    // For each part and queue, the load that wants to enter; then whether it may.
    u64* queues;
    u64* cut;
    // The vertices from here on stay put.
    u64 movable;
    // From 2.
    u64 round;
    u64 most_load;
};

DEVICE void wish_for(const struct Moving a, u32 vertex, u32 part) {
    if (vertex >= a.movable || a.moved_in[vertex] + 1 == a.round) return;
    if (a.part_loads[part] + a.loads[vertex] > a.most_load) return;
    atomic_raise(&a.movers[vertex].wish, (u64)(scramble(a.round << 32 | part) | 1) << 32 | part);
}

// Each vertex on the cut draws one of the parts beside it. This also measures the cut.
STEP(draw_wishes, Moving) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (a.parts[u] == a.parts[v]) return;
    atomic_add(a.cut, a.edges.wide[item]);
    wish_for(a, u, a.parts[v]);
    wish_for(a, v, a.parts[u]);
}

DEVICE void weigh_wish(const struct Moving a, u32 vertex, u32 other, u64 weight) {
    struct Mover* mover = &a.movers[vertex];
    if (mover->wish == 0) return;
    if (a.parts[other] == (u32)mover->wish) atomic_add(&mover->toward, weight);
    if (a.parts[other] == a.parts[vertex]) atomic_add(&mover->inner, weight);
}

STEP(weigh_wishes, Moving) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (u == v) return;
    weigh_wish(a, u, v, a.edges.wide[item]);
    weigh_wish(a, v, u, a.edges.wide[item]);
}

// Moves that lose a little are tried too, since together they often gain.
DEVICE bool is_promising(const struct Mover* mover) { return mover->wish != 0 && 4 * mover->toward >= mover->inner; }

DEVICE u64 draw_of(const struct Moving a, u32 vertex) { return (u64)scramble(a.round << 32 | vertex) << 32 | vertex; }

// Counts an edge as if every better move were carried out first.
DEVICE void confirm(const struct Moving a, u32 vertex, u32 other, u64 weight) {
    struct Mover *own = &a.movers[vertex], *theirs = &a.movers[other];
    if (!is_promising(own)) return;
    const i64 lead = (theirs->toward - theirs->inner) - (own->toward - own->inner);
    const bool goes_first = is_promising(theirs) && (lead > 0 || (lead == 0 && draw_of(a, other) > draw_of(a, vertex)));
    const u32 part = goes_first ? (u32)theirs->wish : a.parts[other];
    if (part == (u32)own->wish) atomic_add(&own->confirmed_gain, weight);
    if (part == a.parts[vertex]) atomic_add(&own->confirmed_gain, 0 - weight);
}

STEP(confirm_wishes, Moving) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (u == v) return;
    confirm(a, u, v, a.edges.wide[item]);
    confirm(a, v, u, a.edges.wide[item]);
}

// Null for a vertex that stays.
DEVICE u64* queue_of(const struct Moving a, u32 vertex) {
    const struct Mover* mover = &a.movers[vertex];
    if (!is_promising(mover) || (i64)mover->confirmed_gain < 0) return 0;
    return &a.queues[(u32)mover->wish * QUEUES + (draw_of(a, vertex) >> 32) % QUEUES];
}

STEP(queue_movers, Moving) {
    u64* queue = queue_of(a, item);
    if (queue) atomic_add(queue, a.loads[item]);
}

STEP(admit_queues, Moving) {
    u64 load = a.part_loads[item];
    for (u64* queue = &a.queues[item * QUEUES]; queue < &a.queues[(item + 1) * QUEUES]; queue++) {
        const bool fits = load + *queue <= a.most_load;
        load += fits ? *queue : 0;
        *queue = fits;
    }
}

STEP(move_vertices, Moving) {
    const u64* queue = queue_of(a, item);
    if (!queue || !*queue) return;
    atomic_add(&a.part_loads[a.parts[item]], 0 - a.loads[item]);
    a.parts[item] = a.movers[item].wish;
    atomic_add(&a.part_loads[a.parts[item]], a.loads[item]);
    a.moved_in[item] = a.round;
}
