// A worker's share of a graph, and the messages that keep its ghosts up to date.
#pragma once

#include "color/queues.h"

// The owner has the vertices from `first` up to `end` or, with `parts`, every `workers`-th part.
struct OwnEdgesArgs {
    struct EdgeColumns edges;
    // The part of each run of 2^`run_shift` vertices.
    const u32* parts;
    u64 parts_length;
    u32 run_shift;
    u32 workers;
    u32 owner;
    u32 first;
    u64 end;
};

DEVICE bool is_owned(const struct OwnEdgesArgs a, u32 vertex) {
    return a.parts ? AT(a.parts, vertex >> a.run_shift) % a.workers == a.owner : (vertex >= a.first) & (vertex < a.end);
}

FLAG_STEP(flag_own_edges, OwnEdgesArgs) { return is_owned(a, a.edges.u[item]) | is_owned(a, a.edges.v[item]); }

// The flags of `own` and `ghosts` are of the whole graph's vertices.
struct GhostArgs {
    struct EdgeOutput edges;
    struct Ranked own;
    struct Ranked ghosts;
    u64* marks;
    u64 own_count;
};

STEP(mark_ghosts, GhostArgs) {
    if (!has_flag(a.own.flags, a.edges.u[item])) set_flag(a.marks, a.edges.u[item]);
    if (!has_flag(a.own.flags, a.edges.v[item])) set_flag(a.marks, a.edges.v[item]);
}

DEVICE u32 local_number(const struct GhostArgs a, u32 id) {
    return has_flag(a.own.flags, id) ? rank_of(a.own, id) : a.own_count + rank_of(a.ghosts, id);
}

// Also flags the boundary.
STEP(number_locally, GhostArgs) {
    const u32 u = a.edges.u[item] = local_number(a, a.edges.u[item]), v = a.edges.v[item] = local_number(a, a.edges.v[item]);
    if (higher_of(u, v) >= a.own_count) set_flag(a.marks, lower_of(u, v));
}

// A message is a vertex's id above its state.
struct MessageArgs {
    struct Conflicts graph;
    struct Queues queues;
    struct Ranked ghosts;
    u32* states;
    u64* messages;
    // The first entry of TO_SEND that has no message yet.
    u64 first_sender;
};

QUEUE_STEP(queue_boundary, MessageArgs) { queue_for_sending(a.graph, a.queues, writer, item); }

STEP(write_messages, MessageArgs) {
    if (item == 0) a.queues.counts->queued[TO_SEND] = 0;
    const u32 sender = a.queues.items[TO_SEND][a.first_sender + item];
    a.messages[item] = (u64)a.graph.ids[sender] << 32 | a.states[sender];
}

// A ghost that gets its state joins the queue, as its owner's vertex did.
QUEUE_STEP(read_messages, MessageArgs) {
    const u32 id = a.messages[item] >> 32;
    if (!has_flag(a.ghosts.flags, id)) return;
    const u32 ghost = a.graph.own_count + rank_of(a.ghosts, id);
    a.states[ghost] = a.messages[item];
    push_by_length(a.queues, writer, SMALL_VERTICES, a.graph.lists, ghost);
}
