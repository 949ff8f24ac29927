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

// Each vertex's arcs. An arc has its far end in the high half, and its weight in the low.
struct AdjacencyArgs {
    struct EdgeColumns edges;
    // Each vertex's degree, then where its arcs start, and at last where they end.
    u32* ends;
    u64* arcs;
};

STEP(count_degrees, AdjacencyArgs) {
    if (a.edges.u[item] == a.edges.v[item]) return;
    atomic_add(&a.ends[a.edges.u[item]], 1u);
    atomic_add(&a.ends[a.edges.v[item]], 1u);
}

// A vertex's arcs come in any order, and nothing that reads them depends on it.
STEP(list_arcs, AdjacencyArgs) {
    const u64 u = a.edges.u[item], v = a.edges.v[item], weight = lower_of(a.edges.wide[item], 0xffffffffull);
    if (u == v) return;
    a.arcs[atomic_add(&a.ends[u], 1u)] = v << 32 | weight;
    a.arcs[atomic_add(&a.ends[v], 1u)] = u << 32 | weight;
}

// Those who want to enter a part queue by their gain, and at random among like gains. A part that
// cannot take them all takes the first queues that fit.
enum { GAIN_CLASSES = 8, QUEUES_A_CLASS = 8, QUEUES = 64 };
// A vertex with more neighbours stays put: it would hold up a whole round.
enum { MOST_MOVABLE_DEGREE = 2048 };
// One item measures this many edges, which spares most atomics.
enum { EDGES_A_SUM = 8 };

struct Move {
    // By how much the cut falls if no other vertex moves.
    i64 gain;
    // NONE for a vertex that stays.
    u32 to;
    // Its place among that part's queues, or NONE if the move is not confirmed.
    u32 queue;
};

struct MoveArgs {
    struct EdgeColumns edges;
    const u32* arc_ends;
    const u64* arcs;
    u32* parts;
    const u64* loads;
    struct Move* moves;
    // The round of each vertex's last move. It rests in the next, or it would move back.
    u32* moved_in;
    u64* part_loads;
    // For each part and queue, the load that wants to enter; then whether it may.
    u64* queues;
    u64* cut;
    u64 edge_count;
    // The vertices from here on stay put.
    u64 movable;
    // From 2.
    u64 round;
    u64 most_load;
};

STEP(measure_cut, MoveArgs) {
    u64 cut = 0;
    for (u64 edge = item * EDGES_A_SUM; edge < lower_of((item + 1) * EDGES_A_SUM, a.edge_count); edge++) {
        cut += a.parts[a.edges.u[edge]] != a.parts[a.edges.v[edge]] ? a.edges.wide[edge] : 0;
    }
    if (cut > 0) atomic_add(a.cut, cut);
}

DEVICE u32 first_arc(const struct MoveArgs a, u64 vertex) { return vertex == 0 ? 0 : a.arc_ends[vertex - 1]; }

// A vertex proposes the part with room to which most of its weight leads. Moves that lose a little
// are proposed too, since together they often gain.
STEP(propose_moves, MoveArgs) {
    const u32 first = first_arc(a, item), end = a.arc_ends[item], home = a.parts[item];
    a.moves[item].to = NONE;
    if (a.moved_in[item] + 1 == a.round || end - first > MOST_MOVABLE_DEGREE) return;
    // A slot has a part's key above the weight that leads there. Of two parts that fall into one
    // slot, the higher key stays, and the keys change with each round.
    const u64 salt = scramble(a.round << 32 | item) % 65536;
    u64 slots[64], used = 0, inner = 0;
    for (u32 arc = first; arc < end; arc++) {
        const u64 part = a.parts[a.arcs[arc] >> 32], weight = (u32)a.arcs[arc], slot = part % 64, key = part ^ salt;
        if (part == home) {
            inner += weight;
        } else if (!(used >> slot & 1) || slots[slot] >> 48 < key) {
            slots[slot] = key << 48 | weight;
            used |= 1ull << slot;
        } else if (slots[slot] >> 48 == key) {
            slots[slot] += weight;
        }
    }
    u64 best = 0;
    for (; used != 0; used &= used - 1) {
        const u64 slot = slots[lowest_of_wide(used)], key = slot >> 48;
        if (a.part_loads[key ^ salt] + a.loads[item] <= a.most_load) best = higher_of(best, slot << 16 | key);
    }
    const u64 toward = best >> 16;
    if (best == 0 || 4 * toward < inner) return;
    a.moves[item].gain = toward - inner;
    a.moves[item].to = best % 65536 ^ salt;
}

DEVICE u64 draw_of(const struct MoveArgs a, u32 vertex) { return (u64)scramble(a.round << 32 | vertex) << 32 | vertex; }

// A move joins a queue if it loses nothing once every better move is carried out.
STEP(confirm_moves, MoveArgs) {
    const u32 home = a.parts[item], to = a.moves[item].to;
    a.moves[item].queue = NONE;
    if (to == NONE) return;
    i64 gain = 0, degree = 1;
    for (u32 arc = first_arc(a, item); arc < a.arc_ends[item]; arc++) {
        const u32 other = a.arcs[arc] >> 32;
        u32 part = a.parts[other];
        if (other < a.movable && a.moves[other].to != NONE) {
            const i64 lead = a.moves[other].gain - a.moves[item].gain;
            if (lead > 0 || (lead == 0 && draw_of(a, other) > draw_of(a, item))) part = a.moves[other].to;
        }
        gain += (i64)(u32)a.arcs[arc] * ((part == to) - (part == home));
        degree += (u32)a.arcs[arc];
    }
    if (gain < 0) return;
    // The classes go by the gain's share of the vertex's weight: above a half, a quarter, and so on.
    const u32 rank = gain == 0 ? GAIN_CLASSES - 1 : highest_one((u32)lower_of(degree / gain, 1 << (GAIN_CLASSES - 2)));
    a.moves[item].queue = rank * QUEUES_A_CLASS + (draw_of(a, item) >> 32) % QUEUES_A_CLASS;
    atomic_add(&a.queues[to * QUEUES + a.moves[item].queue], a.loads[item]);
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
    if (a.moves[item].queue == NONE || !a.queues[a.moves[item].to * QUEUES + a.moves[item].queue]) return;
    atomic_add(&a.part_loads[a.parts[item]], 0 - a.loads[item]);
    a.parts[item] = a.moves[item].to;
    atomic_add(&a.part_loads[a.parts[item]], a.loads[item]);
    a.moved_in[item] = a.round;
}
