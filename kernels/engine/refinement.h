// Lowering the cut by moving vertices in rounds, after Jet (Gilbert and others). Only a band of
// vertices around the cut takes part.
#pragma once

#include "common/steps.h"

struct CopyPartsArgs {
    const u32* from;
    u32* to;
    const u32* vertices;
};

// `to` has each vertex's cluster, and ends with that cluster's part.
STEP(project_parts, CopyPartsArgs) { a.to[item] = a.from[a.to[item]]; }

// From the band's vertices to the level's.
STEP(store_parts, CopyPartsArgs) { a.to[a.vertices[item]] = a.from[item]; }

struct BandArgs {
    struct EdgeColumns edges;
    const u32* parts;
    // The vertices near the cut.
    u64* near;
};

STEP(mark_cut_ends, BandArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (a.parts[u] == a.parts[v]) return;
    set_flag(a.near, u);
    set_flag(a.near, v);
}

FLAG_STEP(flag_near_edges, BandArgs) { return has_flag(a.near, a.edges.u[item]) | has_flag(a.near, a.edges.v[item]); }

// A part that cannot take all who want to enter takes some of these random groups of them.
enum { QUEUES = 16 };

// Zero at the start of a round. Gains are signed, and wrap.
struct Move {
    // Nonzero, with the part that it would enter in its low half.
    u64 proposal;
    u64 toward;
    u64 inner;
    u64 confirmed_gain;
};

struct MoveArgs {
    struct EdgeColumns edges;
    u32* parts;
    const u64* loads;
    struct Move* movers;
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

DEVICE void propose(const struct MoveArgs a, u32 vertex, u32 part) {
    if (vertex >= a.movable || a.moved_in[vertex] + 1 == a.round) return;
    if (a.part_loads[part] + a.loads[vertex] > a.most_load) return;
    atomic_raise(&a.movers[vertex].proposal, (u64)(scramble(a.round << 32 | part) | 1) << 32 | part);
}

// Each vertex on the cut draws one of the parts beside it. This also measures the cut.
STEP(draw_proposals, MoveArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (a.parts[u] == a.parts[v]) return;
    atomic_add(a.cut, a.edges.wide[item]);
    propose(a, u, a.parts[v]);
    propose(a, v, a.parts[u]);
}

DEVICE void weigh_proposal(const struct MoveArgs a, u32 vertex, u32 other, u64 weight) {
    struct Move* mover = &a.movers[vertex];
    if (mover->proposal == 0) return;
    if (a.parts[other] == (u32)mover->proposal) atomic_add(&mover->toward, weight);
    if (a.parts[other] == a.parts[vertex]) atomic_add(&mover->inner, weight);
}

STEP(weigh_proposals, MoveArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (u == v) return;
    weigh_proposal(a, u, v, a.edges.wide[item]);
    weigh_proposal(a, v, u, a.edges.wide[item]);
}

// Moves that lose a little are tried too, since together they often gain.
DEVICE bool is_promising(const struct Move* mover) { return mover->proposal != 0 && 4 * mover->toward >= mover->inner; }

DEVICE u64 draw_of(const struct MoveArgs a, u32 vertex) { return (u64)scramble(a.round << 32 | vertex) << 32 | vertex; }

// Counts an edge as if every better move were carried out first.
DEVICE void confirm(const struct MoveArgs a, u32 vertex, u32 other, u64 weight) {
    struct Move *own = &a.movers[vertex], *theirs = &a.movers[other];
    if (!is_promising(own)) return;
    const i64 lead = (theirs->toward - theirs->inner) - (own->toward - own->inner);
    const bool goes_first = is_promising(theirs) && (lead > 0 || (lead == 0 && draw_of(a, other) > draw_of(a, vertex)));
    const u32 part = goes_first ? (u32)theirs->proposal : a.parts[other];
    if (part == (u32)own->proposal) atomic_add(&own->confirmed_gain, weight);
    if (part == a.parts[vertex]) atomic_add(&own->confirmed_gain, 0 - weight);
}

STEP(confirm_proposals, MoveArgs) {
    const u32 u = a.edges.u[item], v = a.edges.v[item];
    if (u == v) return;
    confirm(a, u, v, a.edges.wide[item]);
    confirm(a, v, u, a.edges.wide[item]);
}

// Null for a vertex that stays.
DEVICE u64* queue_of(const struct MoveArgs a, u32 vertex) {
    const struct Move* mover = &a.movers[vertex];
    if (!is_promising(mover) || (i64)mover->confirmed_gain < 0) return 0;
    return &a.queues[(u32)mover->proposal * QUEUES + (draw_of(a, vertex) >> 32) % QUEUES];
}

STEP(queue_movers, MoveArgs) {
    u64* queue = queue_of(a, item);
    if (queue) atomic_add(queue, a.loads[item]);
}

STEP(admit_queues, MoveArgs) {
    u64 load = a.part_loads[item];
    for (u64* queue = &a.queues[item * QUEUES]; queue < &a.queues[(item + 1) * QUEUES]; queue++) {
        const bool fits = load + *queue <= a.most_load;
        load += fits ? *queue : 0;
        *queue = fits;
    }
}

STEP(move_vertices, MoveArgs) {
    const u64* queue = queue_of(a, item);
    if (!queue || !*queue) return;
    atomic_add(&a.part_loads[a.parts[item]], 0 - a.loads[item]);
    a.parts[item] = a.movers[item].proposal;
    atomic_add(&a.part_loads[a.parts[item]], a.loads[item]);
    a.moved_in[item] = a.round;
}
