// Measuring lists and colour classes, and evening the classes out.
#pragma once

#include "color/order.h"
#include "color/queues.h"

enum { VALUES_AN_ITEM = 256, CACHED_BINS = 32 };

// Without `values`, the lists' lengths are counted. The last bin counts nothing, and gets the greatest value.
struct HistogramArgs {
    struct Csr lists;
    const u32* values;
    u64* bins;
    u64 count;
    u32 last_bin;
    u32 is_of_degrees;
};

// Most values fall into a few bins, so an item counts those by itself.
STEP(count_values, HistogramArgs) {
    u32 bins[CACHED_BINS] = {0}, counts[CACHED_BINS] = {0}, greatest = 0;
    for (u64 index = item * VALUES_AN_ITEM; index < lower_of(a.count, (item + 1) * VALUES_AN_ITEM); index++) {
        const u32 value = a.values ? a.values[index] : list_length(a.lists, index);
        const u32 bin = a.is_of_degrees ? degree_bin(value) : lower_of(value, a.last_bin), place = bin % CACHED_BINS;
        greatest = higher_of(greatest, value);
        if (bin == a.last_bin) continue;
        if (bins[place] != bin && counts[place] > 0) atomic_add(&a.bins[bins[place]], (u64)counts[place]), counts[place] = 0;
        bins[place] = bin, counts[place]++;
    }
    for (u32 place = 0; place < CACHED_BINS; place++) {
        if (counts[place] > 0) atomic_add(&a.bins[bins[place]], (u64)counts[place]);
    }
    atomic_raise(&a.bins[a.last_bin], greatest);
}

struct LengthArgs {
    struct Csr lists;
    u64 most_length;
};

FLAG_STEP(flag_long_lists, LengthArgs) { return list_length(a.lists, item) > a.most_length; }

// An item stands for every `stride`-th vertex.
struct ProbeArgs {
    struct Conflicts graph;
    u64 stride;
};

enum { SAMPLED_ONE_IN = 61, NEAR_NUMBERS = 64 };

DEVICE bool has_near_number(const struct Conflicts graph, const struct Csr lists, u32 owner, u32 id) {
    if (list_length(lists, owner) >= LONG_LIST) return false;
    FOR_LIST(arc, lists, owner) {
        const u32 other = id_in_graph(graph, lists.ends[arc]);
        if (other != id && higher_of(other, id) - lower_of(other, id) <= NEAR_NUMBERS) return true;
    }
    return false;
}

// Flags the sampled vertices that conflict with one whose number is near their own.
FLAG_STEP(flag_structured, ProbeArgs) {
    const u32 vertex = item * a.stride, id = id_in_graph(a.graph, vertex);
    if (id % SAMPLED_ONE_IN != 0 || list_length(a.graph.lists, vertex) >= LONG_LIST) return false;
    if (!a.graph.has_nets) return has_near_number(a.graph, a.graph.lists, vertex, id);
    FOR_LIST(arc, a.graph.lists, vertex) {
        if (has_near_number(a.graph, a.graph.members, a.graph.lists.ends[arc], id)) return true;
    }
    return false;
}

enum { MOST_TARGETS = 32 };

// Vertices of the class `source` move to smaller classes. No two of them conflict, so any may move at once.
// Each item has its share of the vertices, of the `surplus` and of the room in each target.
struct BalanceArgs {
    struct Conflicts graph;
    u32* colors;
    const u32* vertices;
    // Each colour's place among all the targets, or NONE. This step's targets start at `first_place`.
    const u32* places;
    // The moves to each target. After those comes the number of vertices, from `start` on and around, that the
    // items have looked at.
    u64* counts;
    u32 targets[MOST_TARGETS];
    u32 capacities[MOST_TARGETS];
    u32 source;
    u32 surplus;
    u32 vertex_count;
    u32 item_count;
    u32 start;
    u32 first_place;
};

FLAG_STEP(flag_class, BalanceArgs) { return a.colors[item] == a.source; }

// The bit of the target that an arc's end has, if it has one.
DEVICE u32 target_at(const struct BalanceArgs a, const struct Csr lists, u64 arc) {
    const u32 target = a.places[a.colors[lists.ends[arc]]] - a.first_place;
    return (u32)(target < MOST_TARGETS) << target % MOST_TARGETS;
}

// A GPU reads this many arcs between two looks at what is left, or it would wait for each in turn.
#define ARCS_A_LOOK (ON_GPU ? 8 : 1)

// Those of the `free` targets that no vertex of a list has. A hub soon has none left.
DEVICE u32 still_free(const struct BalanceArgs a, const struct Csr lists, u32 owner, u32 free) {
    const u64 stop = list_start(lists, owner + 1);
    u64 first = list_start(lists, owner);
    for (; first + ARCS_A_LOOK <= stop; first += ARCS_A_LOOK) {
        UNROLLED for (u32 arc = 0; arc < ARCS_A_LOOK; arc++) free &= ~target_at(a, lists, first + arc);
        if (free == 0) return 0;
    }
    for (; first < stop; first++) free &= ~target_at(a, lists, first);
    return free;
}

DEVICE u32 share_of(u64 total, u64 item, u64 items) { return total * (item + 1) / items - total * item / items; }

STEP(move_to_smaller, BalanceArgs) {
    u32 capacities[MOST_TARGETS], moved[MOST_TARGETS], open = 0, surplus = share_of(a.surplus, item, a.item_count);
    for (u32 target = 0; target < MOST_TARGETS; target++) {
        // Odd places go to other items in each group of targets, or one would run out of vertices and then seek in vain.
        capacities[target] = share_of(a.capacities[target], (item + scramble(a.start + target)) % a.item_count, a.item_count);
        moved[target] = 0, open |= (u32)(capacities[target] > 0) << target;
    }
    u64 index = item;
    for (; index < a.vertex_count && surplus > 0 && open != 0; index += a.item_count) {
        const u32 vertex = a.vertices[a.start + index - (a.start + index < a.vertex_count ? 0 : a.vertex_count)];
        if (a.colors[vertex] != a.source) continue;
        u32 free = a.graph.has_nets ? open : still_free(a, a.graph.lists, vertex, open);
        for (u64 arc = list_start(a.graph.lists, vertex); a.graph.has_nets && free && arc < list_start(a.graph.lists, vertex + 1); arc++) {
            free = still_free(a, a.graph.members, a.graph.lists.ends[arc], free);
        }
        if (free == 0) continue;
        u32 best = lowest_one(free);
        for (; free != 0; free &= free - 1) best = capacities[lowest_one(free)] > capacities[best] ? (u32)lowest_one(free) : best;
        a.colors[vertex] = a.targets[best];
        moved[best]++, surplus--;
        if (--capacities[best] == 0) open ^= 1u << best;
    }
    atomic_raise(&a.counts[MOST_TARGETS], index - item);
    for (u32 target = 0; target < MOST_TARGETS; target++) {
        if (moved[target] > 0) atomic_add(&a.counts[target], (u64)moved[target]);
    }
}
