// A worker's share of a graph, and the messages that keep its ghosts up to date.
#pragma once

#include "color/queues.h"

// The flags of `own` and `ghosts` are of the whole graph's vertices.
struct Sharing {
    u32* u;
    u32* v;
    struct Ranked own;
    struct Ranked ghosts;
    u64* flags;
    u64 own_count;
};

FLAG_STEP(flag_own_edges, Sharing) { return has_flag(a.own.flags, a.u[item]) || has_flag(a.own.flags, a.v[item]); }

STEP(mark_ghosts, Sharing) {
    if (!has_flag(a.own.flags, a.u[item])) set_flag(a.flags, a.u[item]);
    if (!has_flag(a.own.flags, a.v[item])) set_flag(a.flags, a.v[item]);
}

DEVICE u32 local_number(const struct Sharing a, u32 id) {
    return has_flag(a.own.flags, id) ? rank_of(a.own, id) : a.own_count + rank_of(a.ghosts, id);
}

// Also flags the boundary.
STEP(number_locally, Sharing) {
    const u32 u = a.u[item] = local_number(a, a.u[item]), v = a.v[item] = local_number(a, a.v[item]);
    if (higher_of(u, v) >= a.own_count) set_flag(a.flags, lower_of(u, v));
}

// A message is a vertex's id above its state.
struct Messaging {
    struct Conflicts graph;
    struct Queues queues;
    struct Ranked ghosts;
    const u32* senders;
    u32* states;
    u64* messages;
};

QUEUE_STEP(queue_boundary, Messaging) { tell_others(a.graph, a.queues, pen, item); }

STEP(write_messages, Messaging) {
    if (item == 0) a.queues.counts->queued[TO_SEND] = 0;
    a.messages[item] = (u64)a.graph.ids[a.senders[item]] << 32 | a.states[a.senders[item]];
}

// A ghost that gets its state joins the queue, as its owner's vertex did.
QUEUE_STEP(read_messages, Messaging) {
    const u32 id = a.messages[item] >> 32;
    if (!has_flag(a.ghosts.flags, id)) return;
    const u32 ghost = a.graph.own_count + rank_of(a.ghosts, id);
    a.states[ghost] = a.messages[item];
    push_by_length(a.queues, pen, SMALL_ONES, a.graph.lists, ghost);
}
