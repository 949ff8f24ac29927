// Colour allocation in waves: Jones-Plassmann by counting. A vertex waits for the conflicting ones that
// outrank it. In a wave, those that wait for none choose their colours, and then spread them. The result is
// sequential first-fit in the order of ranks, and a wave reads each of its lists once.
#pragma once

#include "color/order.h"
#include "color/queues.h"

// A state is this and the number that the vertex waits for, and then its colour.
#define UNCOLORED 0x80000000u

// A net's members are sorted by rank, so each waits only for the one before it.
struct Net {
    // The first 64 colours that its members have.
    u64 taken;
    u32 next;
    u32 stop;
};

// Further colours are in `bitmaps`. A vertex has a word there for each 32 arcs, which covers every colour that
// it may need. A net has one for each 4 members, and lists the colours beyond those.
enum { ARCS_A_WORD = 32, MEMBERS_A_WORD = 4 };

// All that most searches need of a net's further colours, so that they look in one place.
struct HighColors {
    // The place of its first member, and the number of its words.
    u32 start;
    u32 words;
    // How many of its first words have no free colour.
    u32 full_words;
    // The length of its list, and the last colour there.
    u32 count;
    u32 highest;
};

// Without `ranks`, lower numbers go first. Only the first `count` vertices are coloured. The peak is the
// number of colours, and the waves stop once that exceeds `most_colors`.
struct WaveArgs {
    struct Conflicts graph;
    struct Queues queues;
    struct Frontier frontier;
    // These may be the same words as `taken`, which is cleared after the counting.
    u32* ranks;
    u32* states;
    // The first 32 colours that each vertex's neighbours have.
    u32* taken;
    struct Net* nets;
    u64* bitmaps;
    // Each net's colours beyond its words, ascending from the place of its first member.
    u32* high_colors;
    struct HighColors* highs;
    // The vertices by falling priority, for `color_in_sequence`.
    const u32* order;
    // The ends of `graph.members`, for `order_members` to sort.
    u32* members;
    u32 count;
    u32 salt;
    u32 most_colors;
    u32 most_waves;
    // A wave of more vertices is left to the caller.
    u32 widest;
    u32 least_shift;
};

DEVICE u64 priority(const struct WaveArgs a, u32 vertex) {
    const u32 id = id_in_graph(a.graph, vertex);
    return a.ranks ? (u64)a.ranks[vertex] << 32 | tie_break(a.salt, id) : ~id;
}

DEVICE void release(const struct WaveArgs a, struct QueueWriter* writer, u32 vertex) {
    if (atomic_add(&a.states[vertex], ~0u) == UNCOLORED + 1) push_by_length(a.queues, writer, SMALL_VERTICES, a.graph.lists, vertex);
}

DEVICE u32 count_outranking(const struct WaveArgs a, u32 vertex, const struct Frontier frontier, u64 item) {
    const u64 own = priority(a, vertex);
    u32 count = 0;
    FOR_SHARE(arc, a.graph.lists, vertex, frontier, item) count += priority(a, a.graph.lists.ends[arc]) > own;
    return count;
}

// Every vertex also waits for `start_waves`. The large ones are queued for `count_for_large`.
QUEUE_STEP(open_vertices, WaveArgs) {
    const struct Frontier alone = {0, 0};
    const u32 length = list_length(a.graph.lists, item);
    const bool is_large = length >= LONG_LIST && !a.graph.has_nets;
    if (is_large) push(a.queues, writer, LARGE_VERTICES, item);
    a.states[item] = UNCOLORED + 1 + (a.graph.has_nets ? length : is_large ? 0 : count_outranking(a, item, alone, 0));
}

STEP(count_for_large, WaveArgs) {
    const u32 vertex = entry_of(a.frontier, item), count = count_outranking(a, vertex, a.frontier, item);
    if (count) atomic_add(&a.states[vertex], count);
}

enum { SHORT_NET = 32 };

DEVICE void sort_short_net(const struct WaveArgs a, u32* members, u32 size) {
    u64 priorities[SHORT_NET];
    u32 given[SHORT_NET];
    for (u32 i = 0; i < size; i++) priorities[i] = priority(a, given[i] = members[i]);
    for (u32 i = 0; i < size; i++) {
        u32 place = 0;
        for (u32 other = 0; other < size; other++) place += priorities[other] > priorities[i];
        members[place] = given[i];
    }
}

// Shellsort.
DEVICE void sort_long_net(const struct WaveArgs a, u32* members, u32 size) {
    for (u32 gap = size; gap > 1;) {
        gap = gap < 5 ? 1 : (5 * (u64)gap - 1) / 11;
        for (u32 i = gap, place; i < size; i++) {
            const u32 member = members[i];
            const u64 own = priority(a, member);
            for (place = i; place >= gap && priority(a, members[place - gap]) < own; place -= gap) members[place] = members[place - gap];
            members[place] = member;
        }
    }
}

STEP(open_nets, WaveArgs) {
    const u32 start = list_start(a.graph.members, item), stop = list_start(a.graph.members, item + 1);
    const struct Net net = {0, start + 1, stop};
    const struct HighColors high = {start, stop / MEMBERS_A_WORD - start / MEMBERS_A_WORD, 0, 0, 0};
    a.nets[item] = net, a.highs[item] = high;
}

STEP(order_members, WaveArgs) {
    const u32 first = list_start(a.graph.members, item), size = list_length(a.graph.members, item);
    u32* const members = a.members + first;
    if (size <= SHORT_NET) sort_short_net(a, members, size);
    else sort_long_net(a, members, size);
    open_nets_item(a, item);
    if (size > 0) atomic_add(&a.states[members[0]], ~0u);
}

QUEUE_STEP(start_waves, WaveArgs) {
    if (--a.states[item] == UNCOLORED) push_by_length(a.queues, writer, SMALL_VERTICES, a.graph.lists, item);
}

// The colours from 64 * (`word` + 1) on that a net's members have.
DEVICE u64 taken_in_net(const struct WaveArgs a, const struct HighColors* net, u32 word) {
    if (word < net->words) return a.bitmaps[net->start / MEMBERS_A_WORD + word];
    // Colours mostly rise, so the word is seldom below the last one.
    if (net->highest / 64 <= word) return 0;
    const u32* const colors = a.high_colors + net->start;
    u32 end = net->count;
    if (net->highest / 64 > word + 1) {
        for (u32 low = 0; low < end;) {
            const u32 middle = (low + end) / 2;
            if (colors[middle] / 64 > word + 1) end = middle;
            else low = middle + 1;
        }
    }
    u64 taken = 0;
    for (; end > 0 && colors[end - 1] / 64 == word + 1; end--) taken |= 1ull << colors[end - 1] % 64;
    return taken;
}

enum { WIDEST_NETS = 32 };

// Among hubs, most words have a few free colours in each net and none in all. The bitmaps of the vertex's
// widest nets show that, so the other nets are seldom asked.
DEVICE u32 first_high_fit(const struct WaveArgs a, u32 vertex) {
    // Each has the number of a net's words above the place of its first, and they descend.
    u64 widest[WIDEST_NETS + 1];
    u32 count = 0, word = 0;
    FOR_LIST(arc, a.graph.lists, vertex) word = higher_of(word, a.highs[a.graph.lists.ends[arc]].full_words);
    FOR_LIST(arc, a.graph.lists, vertex) {
        const struct HighColors* const net = a.highs + a.graph.lists.ends[arc];
        const u64 entry = (u64)net->words << 32 | net->start / MEMBERS_A_WORD;
        if (net->words <= word) continue;
        u32 place = count;
        for (; place > 0 && widest[place - 1] < entry; place--) widest[place] = widest[place - 1];
        widest[place] = entry, count += count < WIDEST_NETS;
    }
    for (;; word++) {
        u64 taken = 0;
        for (u32 i = 0; i < count && word < widest[i] >> 32 && ~taken; i++) taken |= a.bitmaps[(u32)widest[i] + word];
        FOR_LIST(arc, a.graph.lists, vertex) {
            if (!~taken) break;
            taken |= taken_in_net(a, a.highs + a.graph.lists.ends[arc], word);
        }
        if (~taken) return 64 * (word + 1) + lowest_of_wide(~taken);
    }
}

DEVICE u32 first_fit_in_nets(const struct WaveArgs a, u32 vertex) {
    u64 taken = 0;
    FOR_LIST(arc, a.graph.lists, vertex) {
        // With this look, a GPU would wait for each load in turn.
        if (ON_CPU && !~taken) break;
        taken |= a.nets[a.graph.lists.ends[arc]].taken;
    }
    return ~taken ? (u32)lowest_of_wide(~taken) : first_high_fit(a, vertex);
}

// One vertex at a time works on a net.
DEVICE void take_in_net(const struct WaveArgs a, u32 net, u32 color) {
    if (color < 64) {
        a.nets[net].taken |= 1ull << color;
        return;
    }
    struct HighColors* const high = a.highs + net;
    if (color / 64 > high->words) {
        u32* const colors = a.high_colors + high->start;
        u32 place = high->count++;
        if (color > high->highest) high->highest = color;
        else for (; place > 0 && colors[place - 1] > color; place--) colors[place] = colors[place - 1];
        colors[place] = color;
        return;
    }
    u64* const words = a.bitmaps + high->start / MEMBERS_A_WORD;
    words[color / 64 - 1] |= 1ull << color % 64;
    while (high->full_words < high->words && !~words[high->full_words]) high->full_words++;
}

DEVICE u64* bitmap_of(const struct WaveArgs a, u32 vertex) { return a.bitmaps + list_start(a.graph.lists, vertex) / ARCS_A_WORD; }

DEVICE u32 first_fit(const struct WaveArgs a, u32 vertex) {
    if (a.graph.has_nets) return first_fit_in_nets(a, vertex);
    if (~a.taken[vertex]) return lowest_one(~a.taken[vertex]);
    const u64* const bitmap = bitmap_of(a, vertex);
    u32 word = 0;
    while (!~bitmap[word]) word++;
    return 32 + 64 * word + lowest_of_wide(~bitmap[word]);
}

// First-fit never passes a vertex's degree, so a higher colour need not be kept.
DEVICE void take_beside(const struct WaveArgs a, u32 vertex, u32 color) {
    if (color < 32) atomic_or(&a.taken[vertex], 1u << color);
    else if (color < list_length(a.graph.lists, vertex)) set_flag(bitmap_of(a, vertex), color - 32);
}

DEVICE void choose(const struct WaveArgs a, struct QueueWriter* writer, u32 vertex) {
    if (vertex >= a.graph.own_count) return;
    const u32 color = a.states[vertex] = first_fit(a, vertex);
    raise_peak(writer, color + 1);
    queue_for_sending(a.graph, a.queues, writer, vertex);
}

// Every neighbour that has no colour yet is of lower rank.
DEVICE void spread(const struct WaveArgs a, struct QueueWriter* writer, const struct Frontier frontier, u64 item) {
    const u32 vertex = entry_of(frontier, item), color = a.states[vertex];
    FOR_SHARE(arc, a.graph.lists, vertex, frontier, item) {
        const u32 end = a.graph.lists.ends[arc];
        if (a.graph.has_nets) {
            const struct Net net = a.nets[end];
            if (net.next == net.stop) continue;
            take_in_net(a, end, color);
            a.nets[end].next = net.next + 1;
            release(a, writer, a.graph.members.ends[net.next]);
        } else if (end < a.count && atomic_load(&a.states[end]) & UNCOLORED) {
            take_beside(a, end, color);
            release(a, writer, end);
        }
    }
}

QUEUE_STEP(choose_colors, WaveArgs) { choose(a, writer, a.frontier.entries[item]); }
QUEUE_STEP(spread_colors, WaveArgs) { spread(a, writer, a.frontier, item); }

// Runs waves until none is left, with threads that can all wait for each other.
DEVICE void run_waves(const struct WaveArgs a, u32 thread, u32 threads) {
    struct Counts* const counts = a.queues.counts;
    u32 done[2] = {counts->done[0], counts->done[1]}, waves = counts->waves;
    struct QueueWriter writer;
    open_writer(&writer);
    for (; waves < a.most_waves; waves++) {
        const u32 sizes[2] = {counts->queued[SMALL_VERTICES] - done[0], counts->queued[LARGE_VERTICES] - done[1]};
        if (sizes[0] + sizes[1] == 0 || sizes[0] + (u64)LONG_LIST * sizes[1] > a.widest) break;
        UNROLLED for (u32 queue = 0; queue < 2; queue++) {
            for (u64 item = thread; item < sizes[queue]; item += threads) choose(a, &writer, a.queues.items[queue][done[queue] + item]);
        }
        close_writer(a.queues, &writer);
        open_writer(&writer);
        wait_for_all_threads();
        if (counts->peak > a.most_colors) break;
        UNROLLED for (u32 queue = 0; queue < 2; queue++) {
            struct Frontier frontier = {a.queues.items[queue] + done[queue], threads == 1 ? 0 : queue ? 5 : a.least_shift};
            while (frontier.shift < (queue ? 12 : 5) && (u64)sizes[queue] << (frontier.shift + 1) <= threads / 2) frontier.shift++;
            for (u64 item = thread; item < (u64)sizes[queue] << frontier.shift; item += threads) spread(a, &writer, frontier, item);
            done[queue] += sizes[queue];
        }
        close_writer(a.queues, &writer);
        open_writer(&writer);
        wait_for_all_threads();
    }
    if (thread == 0) counts->done[0] = done[0], counts->done[1] = done[1], counts->waves = waves;
}

#if ON_GPU

enum { WAVE_BLOCK = 1024 };

// Cooperative.
KERNEL __launch_bounds__(WAVE_BLOCK, 1) run_waves_together(const WaveArgs a) { run_waves(a, spread_thread(), grid_threads()); }

#endif

#if ON_CPU

STEP(run_waves_alone, WaveArgs) { run_waves(a, item, 1); }

// For one thread, which needs no counting.
STEP(color_in_sequence, WaveArgs) {
    u32 colors = item;
    for (u32 place = 0; place < a.count && colors <= a.most_colors; place++) {
        const u32 vertex = a.order ? a.order[place] : place;
        if (a.order && place + 4 < a.count) __builtin_prefetch(a.graph.lists.ends + list_start(a.graph.lists, a.order[place + 4]));
        const u32 color = a.states[vertex] = first_fit(a, vertex);
        colors = higher_of(colors, color + 1);
        FOR_LIST(arc, a.graph.lists, vertex) {
            const u32 end = a.graph.lists.ends[arc];
            if (a.graph.has_nets) take_in_net(a, end, color);
            else if (color < 32) a.taken[end] |= 1u << color;
            else take_beside(a, end, color);
        }
    }
    a.queues.counts->peak = colors;
}

#endif
