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
enum { SMALL_VERTICES, LARGE_VERTICES, SMALL_NETS, LARGE_NETS, LISTED, TO_SEND, QUEUE_COUNT };

struct Counts {
    u32 queued[QUEUE_COUNT];
    // The greatest value that any item has given to `raise_peak`.
    u32 peak;
    u32 waves;
    // How many of the small and of the large vertices the waves have coloured.
    u32 done[2];
};

struct Queues {
    u32* items[QUEUE_COUNT];
    struct Counts* counts;
};

// A writer gathers what a thread adds to the queues, so that few atomics reach their counts.
#if defined(BINDINGS)

// build/headers.rs reads QUEUE_STEP as it is written.

#elif ON_GPU

struct QueueWriter {
    u32 peak;
};

DEVICE void open_writer(struct QueueWriter* writer) { writer->peak = 0; }

DEVICE void push(const struct Queues queues, struct QueueWriter* writer, u32 queue, u32 item) {
    const auto together = cooperative_groups::coalesced_threads();
    u32 first = 0;
    if (together.thread_rank() == 0) first = atomicAdd(&queues.counts->queued[queue], u32(together.size()));
    queues.items[queue][together.shfl(first, 0) + together.thread_rank()] = item;
}

DEVICE void close_writer(const struct Queues queues, struct QueueWriter* writer) {
    if (writer->peak > 0 && writer->peak > load_fresh(&queues.counts->peak)) atomicMax(&queues.counts->peak, writer->peak);
}

// A step whose arguments have `queues`, and whose body has a `writer`.
#define QUEUE_STEP(name, Arguments)                                                          \
    DEVICE void name##_with(const struct Arguments a, struct QueueWriter* writer, u64 item); \
    STEP(name, Arguments) {                                                                  \
        struct QueueWriter writer = {0};                                                     \
        name##_with(a, &writer, item);                                                       \
        close_writer(a.queues, &writer);                                                     \
    }                                                                                        \
    DEVICE void name##_with(const struct Arguments a, struct QueueWriter* writer, u64 item)

#else

enum { WRITER_ITEMS = 512 };

struct QueueWriter {
    u32 peak;
    u32 filled[QUEUE_COUNT];
    u32 items[QUEUE_COUNT][WRITER_ITEMS];
};

DEVICE void open_writer(struct QueueWriter* writer) {
    writer->peak = 0;
    for (u32 queue = 0; queue < QUEUE_COUNT; queue++) writer->filled[queue] = 0;
}

COLD void flush_writer(u32* items, u32* count, struct QueueWriter* writer, u32 queue) {
    items += atomic_add(count, writer->filled[queue]);
    for (u32 i = 0; i < writer->filled[queue]; i++) items[i] = writer->items[queue][i];
    writer->filled[queue] = 0;
}

DEVICE void push(const struct Queues queues, struct QueueWriter* writer, u32 queue, u32 item) {
    writer->items[queue][writer->filled[queue]++] = item;
    if (writer->filled[queue] == WRITER_ITEMS) flush_writer(queues.items[queue], &queues.counts->queued[queue], writer, queue);
}

DEVICE void close_writer(const struct Queues queues, struct QueueWriter* writer) {
    for (u32 queue = 0; queue < QUEUE_COUNT; queue++) {
        if (writer->filled[queue]) flush_writer(queues.items[queue], &queues.counts->queued[queue], writer, queue);
    }
    u32* const peak = &queues.counts->peak;
    for (u32 seen; (seen = atomic_load(peak)) < writer->peak && atomic_swap_if(peak, seen, writer->peak) != seen;) {}
}

#define QUEUE_STEP(name, Arguments)                                                          \
    DEVICE void name##_with(const struct Arguments a, struct QueueWriter* writer, u64 item); \
    CPU_ENTRY(name, Arguments) {                                                             \
        const struct Arguments a = *given;                                                   \
        struct QueueWriter writer;                                                           \
        open_writer(&writer);                                                                \
        for (u64 item = first; item < end; item++) name##_with(a, &writer, item);            \
        close_writer(a.queues, &writer);                                                     \
    }                                                                                        \
    DEVICE void name##_with(const struct Arguments a, struct QueueWriter* writer, u64 item)

#endif

DEVICE void raise_peak(struct QueueWriter* writer, u32 value) { writer->peak = higher_of(writer->peak, value); }

// `small` is the queue for a short list, and the next is that for a long one.
DEVICE void push_by_length(const struct Queues queues, struct QueueWriter* writer, u32 small, const struct Csr lists, u32 owner) {
    if (list_length(lists, owner) < LONG_LIST) push(queues, writer, small, owner);
    else push(queues, writer, small + 1, owner);
}

DEVICE void queue_for_sending(const struct Conflicts graph, const struct Queues queues, struct QueueWriter* writer, u32 vertex) {
    if (graph.boundary && has_flag(graph.boundary, vertex)) push(queues, writer, TO_SEND, vertex);
}

// Some of a queue's entries, with 2^`shift` items for each, which share its list.
struct Frontier {
    // No step changes these, but one may add to the same queue.
    u32* entries;
    u64 shift;
};

DEVICE u32 entry_of(const struct Frontier frontier, u64 item) { return frontier.entries[item >> frontier.shift]; }

// Declares `arc`, and goes through the item's share of the owner's list.
#define FOR_SHARE(arc, lists, owner, frontier, item)                                                                          \
    for (u64 arc = list_start(lists, owner) + ((item) & ((1u << (frontier).shift) - 1)), stop = list_start(lists, owner + 1); \
         arc < stop; arc += 1u << (frontier).shift)

#define FOR_LIST(arc, lists, owner) for (u64 arc = list_start(lists, owner), arc##_stop = list_start(lists, owner + 1); arc < arc##_stop; arc++)
