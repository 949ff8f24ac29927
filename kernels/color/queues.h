// Which vertices conflict, and the queues in which they wait for a step.
#pragma once

#include "color/lists.h"

// Without nets, a vertex's list has its neighbours. With them, it has its nets, and all `members` of a
// net conflict. A worker's own vertices come first, and then its ghosts: other workers' vertices that
// are next to its own. `ids` has their numbers in the whole graph, unless the worker is alone.
struct Conflicts {
    struct Csr lists;
    struct Csr members;
    const u32* ids;
    // The own vertices that have a ghost as a neighbour.
    const u64* boundary;
    u32 own_count;
    u32 has_nets;
};

DEVICE u32 id_in_graph(const struct Conflicts graph, u32 vertex) { return graph.ids ? graph.ids[vertex] : vertex; }

// A ghost's state until its owner has sent one.
#define GHOST 0x7fffffffu

// Lists from this length on are large, and have a queue of their own, so that many threads share each.
enum { LONG_LIST = 256 };
enum { SMALL_ONES, LARGE_ONES, SMALL_NETS, LARGE_NETS, LISTED, TO_SEND, QUEUE_COUNT };

struct Counts {
    u32 queued[QUEUE_COUNT];
    // The greatest value that any item has noted.
    u32 peak;
    u32 waves;
    // How many of the small and the large ones have had their turn.
    u32 done[2];
};

struct Queues {
    u32* items[QUEUE_COUNT];
    struct Counts* counts;
};

// A pen gathers what a thread adds to the queues, so that few atomics reach their counts.
#ifdef __CUDACC__

struct Pen {
    u32 peak;
};

DEVICE void open_pen(struct Pen* pen) { pen->peak = 0; }

DEVICE void push(const struct Queues queues, struct Pen* pen, u32 queue, u32 item) {
    const auto together = cooperative_groups::coalesced_threads();
    u32 first = 0;
    if (together.thread_rank() == 0) first = atomicAdd(&queues.counts->queued[queue], u32(together.size()));
    queues.items[queue][together.shfl(first, 0) + together.thread_rank()] = item;
}

DEVICE void close_pen(const struct Queues queues, struct Pen* pen) {
    if (pen->peak > 0 && pen->peak > load_fresh(&queues.counts->peak)) atomicMax(&queues.counts->peak, pen->peak);
}

// A step whose arguments have `queues`, and whose body has a `pen`.
#define QUEUE_STEP(name, Arguments)                                               \
    DEVICE void name##_with(const struct Arguments a, struct Pen* pen, u64 item); \
    STEP(name, Arguments) {                                                       \
        struct Pen pen = {0};                                                     \
        name##_with(a, &pen, item);                                               \
        close_pen(a.queues, &pen);                                                \
    }                                                                             \
    DEVICE void name##_with(const struct Arguments a, struct Pen* pen, u64 item)

#else

enum { PEN_ITEMS = 512 };

struct Pen {
    u32 peak;
    u32 filled[QUEUE_COUNT];
    u32 items[QUEUE_COUNT][PEN_ITEMS];
};

DEVICE void open_pen(struct Pen* pen) {
    pen->peak = 0;
    for (u32 queue = 0; queue < QUEUE_COUNT; queue++) pen->filled[queue] = 0;
}

COLD void empty_pen(u32* items, u32* count, struct Pen* pen, u32 queue) {
    items += atomic_add(count, pen->filled[queue]);
    for (u32 i = 0; i < pen->filled[queue]; i++) items[i] = pen->items[queue][i];
    pen->filled[queue] = 0;
}

DEVICE void push(const struct Queues queues, struct Pen* pen, u32 queue, u32 item) {
    pen->items[queue][pen->filled[queue]++] = item;
    if (pen->filled[queue] == PEN_ITEMS) empty_pen(queues.items[queue], &queues.counts->queued[queue], pen, queue);
}

DEVICE void close_pen(const struct Queues queues, struct Pen* pen) {
    for (u32 queue = 0; queue < QUEUE_COUNT; queue++) {
        if (pen->filled[queue]) empty_pen(queues.items[queue], &queues.counts->queued[queue], pen, queue);
    }
    u32* const peak = &queues.counts->peak;
    for (u32 seen; (seen = atomic_load(peak)) < pen->peak && atomic_swap_if(peak, seen, pen->peak) != seen;) {}
}

#define QUEUE_STEP(name, Arguments)                                               \
    DEVICE void name##_with(const struct Arguments a, struct Pen* pen, u64 item); \
    void mst_cluster_##name(const struct Arguments* given, u64 first, u64 end) {  \
        const struct Arguments a = *given;                                        \
        struct Pen pen;                                                           \
        open_pen(&pen);                                                           \
        for (u64 item = first; item < end; item++) name##_with(a, &pen, item);    \
        close_pen(a.queues, &pen);                                                \
    }                                                                             \
    DEVICE void name##_with(const struct Arguments a, struct Pen* pen, u64 item)

#endif

DEVICE void note(struct Pen* pen, u32 value) { pen->peak = higher_of(pen->peak, value); }

// `small` is the queue for a short list, and the next is that for a long one.
DEVICE void push_by_length(const struct Queues queues, struct Pen* pen, u32 small, const struct Csr lists, u32 owner) {
    if (list_length(lists, owner) < LONG_LIST) push(queues, pen, small, owner);
    else push(queues, pen, small + 1, owner);
}

DEVICE void tell_others(const struct Conflicts graph, const struct Queues queues, struct Pen* pen, u32 vertex) {
    if (graph.boundary && has_flag(graph.boundary, vertex)) push(queues, pen, TO_SEND, vertex);
}

// Some of a queue's entries, with 2^`shift` items for each, which share its list.
struct Stretch {
    const u32* entries;
    u64 shift;
};

DEVICE u32 entry_of(const struct Stretch stretch, u64 item) { return stretch.entries[item >> stretch.shift]; }

// Declares `arc`, and goes through the item's share of the owner's list.
#define FOR_SHARE(arc, lists, owner, stretch, item)                                                                      \
    for (u64 arc = list_start(lists, owner) + ((item) & ((1u << (stretch).shift) - 1)), stop = list_start(lists, owner + 1); \
         arc < stop; arc += 1u << (stretch).shift)

#define FOR_LIST(arc, lists, owner) for (u64 arc = list_start(lists, owner), arc##_stop = list_start(lists, owner + 1); arc < arc##_stop; arc++)
