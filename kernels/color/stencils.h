// Sampling lists for the offsets of a stencil, and colouring a grid by a lattice.
#pragma once

#include "color/queues.h"

enum { MOST_AXES = 4, MOST_LATTICE_COLORS = 512 };

struct SampleArgs {
    struct Conflicts graph;
    // Nets or, without any, vertices of the whole graph.
    const u32* owners;
    // For each, its list's length and then up to `width` ids from it. The length is 0 for another worker's vertex.
    u32* rows;
    u32 width;
};

DEVICE u32 own_number(const struct Conflicts graph, u32 id) {
    if (!graph.ids) return id < graph.own_count ? id : NONE;
    u32 low = 0;
    for (u32 high = graph.own_count; low < high;) {
        const u32 middle = low + (high - low) / 2;
        if (graph.ids[middle] < id) low = middle + 1;
        else high = middle;
    }
    return low < graph.own_count && graph.ids[low] == id ? low : NONE;
}

STEP(sample_lists, SampleArgs) {
    const struct Csr lists = a.graph.has_nets ? a.graph.members : a.graph.lists;
    const u32 owner = a.graph.has_nets ? a.owners[item] : own_number(a.graph, a.owners[item]);
    const u32 length = owner == NONE ? 0 : list_length(lists, owner);
    u32* const row = a.rows + item * (a.width + 1);
    row[0] = length;
    for (u32 i = 0; i < a.width; i++) row[i + 1] = i < length ? id_in_graph(a.graph, lists.ends[list_start(lists, owner) + i]) : 0;
}

// An id is the sum of its coordinates times their `strides`, which ascend from 1. Its colour is the sum of its
// coordinates times their `factors`, modulo `count`.
struct LatticeArgs {
    struct Conflicts graph;
    u32* colors;
    u32 strides[MOST_AXES];
    u32 factors[MOST_AXES];
    u32 axes;
    u32 count;
    // Whether a vertex's neighbours must also differ from each other.
    u32 neighbours_differ;
};

STEP(color_by_lattice, LatticeArgs) {
    u32 rest = id_in_graph(a.graph, item), sum = 0;
    UNROLLED for (u32 axis = MOST_AXES - 1; axis > 0; axis--) {
        if (axis < a.axes) sum += rest / a.strides[axis] % a.count * a.factors[axis], rest %= a.strides[axis];
    }
    a.colors[item] = (sum + rest % a.count * a.factors[0]) % a.count;
}

// An item is a net or, without any, a vertex.
FLAG_STEP(flag_lattice_clashes, LatticeArgs) {
    const struct Csr lists = a.graph.has_nets ? a.graph.members : a.graph.lists;
    if (!a.graph.has_nets) {
        const u32 vertex = item;
        FOR_LIST(arc, lists, vertex) {
            if (a.colors[lists.ends[arc]] == a.colors[vertex]) return true;
        }
        if (!a.neighbours_differ) return false;
    }
    for (u32 word = 0; word * 64 < a.count; word++) {
        u64 taken = 0;
        FOR_LIST(arc, lists, item) {
            const u32 color = a.colors[lists.ends[arc]];
            const u64 bit = (u64)(color / 64 == word) << color % 64;
            if (taken & bit) return true;
            taken |= bit;
        }
    }
    return false;
}
