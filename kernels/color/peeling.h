// The steps of one round of peeling; src/color/peel.rs runs the rounds. A state is a vertex's remaining
// degree, until it is removed and has its rank. The peak is raised to inverted degrees, so it gives the least.
#pragma once

#include "color/order.h"
#include "color/queues.h"

#define RANKED 0x80000000u

struct PeelArgs {
    struct Conflicts graph;
    struct Queues queues;
    struct Frontier frontier;
    u32* states;
    // How many members each net has lost in this round.
    u32* lost;
    u32 least;
    u32 threshold;
    u32 horizon;
    u32 first_rank;
};

// With nets, another vertex counts once for each net that the two share.
STEP(start_degrees, PeelArgs) {
    u32 degree = item < a.graph.own_count ? 0 : GHOST;
    if (a.graph.has_nets) {
        FOR_LIST(arc, a.graph.lists, item) degree += list_length(a.graph.members, a.graph.lists.ends[arc]) - 1;
    } else if (degree == 0) {
        degree = list_length(a.graph.lists, item);
    }
    a.states[item] = degree;
}

QUEUE_STEP(find_least_degree, PeelArgs) {
    if (a.states[item] < GHOST) raise_peak(writer, ~a.states[item]);
}

// Removes the vertices up to the threshold, and lists the others up to the horizon. Without entries, it
// looks at all vertices.
QUEUE_STEP(remove_lowest, PeelArgs) {
    const u32 vertex = a.frontier.entries ? a.frontier.entries[item] : item, left = a.states[vertex];
    if (left <= a.threshold) {
        a.states[vertex] = RANKED | (a.first_rank + (left - a.least));
        push_by_length(a.queues, writer, SMALL_VERTICES, a.graph.lists, vertex);
        queue_for_sending(a.graph, a.queues, writer, vertex);
    } else if (left < GHOST) {
        raise_peak(writer, ~left);
        if (left <= a.horizon) push(a.queues, writer, LISTED, vertex);
    }
}

// Exactly one decrement brings a vertex within the horizon, and lists it.
DEVICE void decrement(const struct PeelArgs a, struct QueueWriter* writer, u32 vertex, u32 amount) {
    if (atomic_load(&a.states[vertex]) >= GHOST) return;
    const u32 left = atomic_add(&a.states[vertex], -amount) - amount;
    raise_peak(writer, ~left);
    if (left <= a.horizon && left + amount > a.horizon) push(a.queues, writer, LISTED, vertex);
}

QUEUE_STEP(leave_lists, PeelArgs) {
    const u32 vertex = entry_of(a.frontier, item);
    FOR_SHARE(arc, a.graph.lists, vertex, a.frontier, item) {
        const u32 end = a.graph.lists.ends[arc];
        if (!a.graph.has_nets) decrement(a, writer, end, 1);
        else if (atomic_add(&a.lost[end], 1) == 0) push_by_length(a.queues, writer, SMALL_NETS, a.graph.members, end);
    }
}

// A net tells its members of all its losses at once, so a dense row costs its length a round.
QUEUE_STEP(report_losses, PeelArgs) {
    const u32 net = entry_of(a.frontier, item), lost = a.lost[net];
    FOR_SHARE(arc, a.graph.members, net, a.frontier, item) decrement(a, writer, a.graph.members.ends[arc], lost);
}

STEP(forget_losses, PeelArgs) { a.lost[a.frontier.entries[item]] = 0; }
