// One query's nearest points so far, which a single thread keeps.
#pragma once

#include "points/distance.h"

// A heap by key and then id, whose node n lies n places before the end. So the last place has what a point
// must beat, and a sorted list is already such a heap. An empty place has NONE, and the greatest key that is wanted.
struct HeapList {
    double* keys;
    u32* ids;
    u64 k;
};

DEVICE bool enters(const struct HeapList list, double key, u32 id) { return is_nearer(key, id, list.keys[list.k - 1], list.ids[list.k - 1]); }

// The entry takes the root's place among the first `nodes`.
DEVICE void replace_root(const struct HeapList list, u64 nodes, double key, u32 id) {
    u64 node = 1;
    while (2 * node <= nodes) {
        u64 child = list.k - 2 * node;
        child -= 2 * node < nodes && is_nearer(list.keys[child], list.ids[child], list.keys[child - 1], list.ids[child - 1]);
        if (!is_nearer(key, id, list.keys[child], list.ids[child])) break;
        list.keys[list.k - node] = list.keys[child], list.ids[list.k - node] = list.ids[child];
        node = list.k - child;
    }
    list.keys[list.k - node] = key, list.ids[list.k - node] = id;
}

DEVICE void swap_places(const struct HeapList list, u64 one, u64 other) {
    const double key = list.keys[one];
    const u32 id = list.ids[one];
    list.keys[one] = list.keys[other], list.ids[one] = list.ids[other];
    list.keys[other] = key, list.ids[other] = id;
}

DEVICE void sort_list(const struct HeapList list) {
    for (u64 nodes = list.k; nodes > 1; nodes--) {
        swap_places(list, list.k - nodes, list.k - 1);
        replace_root(list, nodes - 1, list.keys[list.k - 1], list.ids[list.k - 1]);
    }
    for (u64 place = 0; place < list.k / 2; place++) swap_places(list, place, list.k - 1 - place);
}
