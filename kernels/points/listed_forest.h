// The part of spanning.cu for approximate searches, whose lists prove nothing. Positions are ids here.
#pragma once

STEP(start_joining_lists, SpanArgs) { a.least_keys[item] = a.least_pairs[item] = ~0ull, a.hooks[item] = NONE, a.sizes[item] = 1; }

// An item is a place of the lists that were found. Its pair bids for the components of both its ends, so
// that all components agree on the order of the edges, and their hooks close no cycle.
struct ListedEdge {
    u32 ends[2];
    u64 key;
    u64 pair;
};

// Both ends are NONE unless it joins two components.
DEVICE struct ListedEdge listed_edge(const struct SpanArgs a, u64 place) {
    struct ListedEdge edge = {{NONE, NONE}, 0, 0};
    const u64 own = a.queries ? a.queries[place / a.found_k] : place / a.found_k, other = a.found_others[place];
    if (other == NONE || a.components[own] == a.components[other]) return edge;
    const double core = a.cores ? higher_of(a.cores[own], a.cores[other]) : 0;
    edge.ends[0] = a.components[own], edge.ends[1] = a.components[other];
    edge.key = double_bits(higher_of(a.found_keys[place], core)), edge.pair = lower_of(own, other) << 32 | higher_of(own, other);
    return edge;
}

STEP(bid_listed_keys, SpanArgs) {
    const struct ListedEdge edge = listed_edge(a, item);
    for (u32 end = 0; end < 2 && edge.ends[0] != NONE; end++) atomic_lower_wide(&a.least_keys[edge.ends[end]], edge.key);
}

STEP(bid_listed_pairs, SpanArgs) {
    const struct ListedEdge edge = listed_edge(a, item);
    for (u32 end = 0; end < 2 && edge.ends[0] != NONE; end++) {
        if (a.least_keys[edge.ends[end]] == edge.key) atomic_lower_wide(&a.least_pairs[edge.ends[end]], edge.pair);
    }
}

// Of two components that pick each other, the lower stays a root. A pair that is in both its lists writes the same hook twice.
STEP(hook_by_listed, SpanArgs) {
    const struct ListedEdge edge = listed_edge(a, item);
    for (u32 end = 0; end < 2 && edge.ends[0] != NONE; end++) {
        const u32 own = edge.ends[end], other = edge.ends[1 - end];
        if (a.least_pairs[own] == edge.pair && (a.least_pairs[other] != edge.pair || other < own)) relaxed_store(&a.hooks[own], other);
    }
}

// The root and about `found_k` other points of each component but the largest.
FLAG_STEP(flag_scouts, SpanArgs) {
    const u32 root = a.components[item];
    return root != (u32)*a.largest && (root == item || scramble(item) % a.sizes[root] < a.found_k);
}
