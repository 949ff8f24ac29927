// A domain's own tree, and Boruvka's rounds over the components that the domains could not join alone.
// A word of all ones stands for a key or a pair that nothing has offered.
#pragma once

#include "points/domains/tours.h"

// An edge between two components. The pair is the lower id above the higher.
struct Link {
    u64 key;
    u64 pair;
    u32 ends[2];
};

// A point's floor is the leading half of a key's bits, which rounds it down.
DEVICE u32 floor_of(double key) { return double_bits(key) >> 32; }

DEVICE struct Link link_of(double key, u64 id, u64 other_id, u32 end, u32 other_end) {
    const struct Link link = {double_bits(key), lower_of(id, other_id) << 32 | higher_of(id, other_id), {end, other_end}};
    return link;
}

// A domain's own tree, as `SpanArgs` leaves it, and the same edges between its rows.
struct SettleArgs {
    const double* keys;
    const u64* pairs;
    const double* borders;
    const u32* order;
    u32* floors;
    const u32* ids;
    u32* u;
    u32* v;
    const u32* groups;
    const u32* chosen;
    struct Link* links;
    double* certain_keys;
    u64* certain_pairs;
    // Those of the domain, and their rows' cores if there are any.
    struct Traveller* travellers;
    const double* cores;
    u32 first_slot;
    u32 first_group;
};

STEP(note_floors, SettleArgs) { a.floors[a.order[item]] = floor_of(a.borders[item]); }

// An edge was its component's lightest in the domain. If it is also lighter than any way out of the domain
// from that component, it is in the whole tree. Any other edge becomes a loop.
FLAG_STEP(flag_certain, SettleArgs) {
    const bool is_certain = a.pairs[item] != ~0ull && a.keys[item] < a.borders[item];
    a.u[item] = is_certain ? a.pairs[item] >> 32 : item, a.v[item] = is_certain ? (u32)a.pairs[item] : item;
    return is_certain;
}

FLAG_STEP(flag_uncertain, SettleArgs) { return a.pairs[item] != ~0ull && a.u[item] == a.v[item]; }

STEP(list_certain, SettleArgs) {
    const u64 pair = a.pairs[a.chosen[item]];
    a.certain_keys[item] = a.keys[a.chosen[item]], a.certain_pairs[item] = (u64)a.ids[pair >> 32] << 32 | a.ids[(u32)pair];
}

STEP(list_uncertain, SettleArgs) {
    const u32 low = a.pairs[a.chosen[item]] >> 32, high = a.pairs[a.chosen[item]];
    a.links[item] = link_of(a.keys[a.chosen[item]], a.ids[low], a.ids[high], a.first_group + a.groups[low], a.first_group + a.groups[high]);
}

STEP(group_travellers, SettleArgs) {
    const u32 row = a.travellers[item].slot - a.first_slot;
    a.travellers[item].group = a.first_group + a.groups[row], a.travellers[item].core = a.cores ? a.cores[row] : 0;
}

// Travellers with the lists of `k` places that they have brought home. A tag is its point's component or, if
// there are `known_groups`, its number among all workers' travellers.
struct HomecomingArgs {
    const struct Traveller* travellers;
    const struct Neighbour* lists;
    u64 k;
    const u32* known_groups;
    const double* known_cores;
    const u32* chosen;
    struct Link* links;
    // By slot.
    u32* floors;
    // For each component, or null.
    u64* least_floors;
    u64* stuck;
    u64 first_group;
};

FLAG_STEP(flag_linked_places, HomecomingArgs) { return a.lists[item].tag < UNTAGGED; }

STEP(list_links, HomecomingArgs) {
    const struct Traveller own = a.travellers[a.chosen[item] / a.k];
    const struct Neighbour other = a.lists[a.chosen[item]];
    const double core = a.known_cores ? higher_of(own.core, a.known_cores[other.tag]) : 0;
    a.links[item] = link_of(higher_of(other.key, core), own.id, other.id, a.first_group + own.group, a.known_groups ? a.known_groups[other.tag] : other.tag);
}

// Only travellers make their cores and components known, so an edge to any other point stays under the floor.
STEP(raise_floors, HomecomingArgs) {
    const struct Traveller own = a.travellers[item];
    const struct Neighbour* last = a.lists + item * a.k;
    for (u64 place = 1; place < a.k && last->tag != UNTAGGED; place++) last++;
    if (last->key < 0) relaxed_store(&a.stuck[own.group], 1);
    const u32 old = a.floors[own.slot], raised = last->key < 0 ? 0 : floor_of(last->key), floor = higher_of(old, raised);
    a.floors[own.slot] = floor;
    if (a.least_floors) atomic_lower_wide(&a.least_floors[own.group], (u64)floor << 32);
}

// A domain's rows, each with a floor under its edges to other domains that are not yet links. A row's
// component is that of its group.
struct DoubtArgs {
    const u32* floors;
    const u32* groups;
    const u32* components;
    // Each component's best key. Without them, no floor casts doubt.
    const u64* keys;
    u64* least_floors;
    // Floors above this are passed over.
    u32 limit;
    // A component that does not search, or NONE.
    u32 skipped;
    // Only one in so many rows searches, which is a power of two.
    u64 sampled_one_in;
};

// The floors that cast no doubt lower their component's.
FLAG_STEP(flag_doubters, DoubtArgs) {
    if (a.floors[item] > a.limit) return false;
    const u32 component = a.components[a.groups[item]];
    const u64 floor = (u64)a.floors[item] << 32;
    if (a.keys && floor <= a.keys[component] && component != a.skipped) return (scramble(item) & (a.sampled_one_in - 1)) == 0;
    atomic_lower_wide(&a.least_floors[component], floor);
    return false;
}

// One round. The arrays from `keys` to `parents` have a value for each component.
struct HookArgs {
    const struct Link* links;
    u64* keys;
    u64* pairs;
    u64* others;
    const u64* floors;
    const u64* stuck;
    // In the end, the components' new numbers.
    u32* parents;
    // The components that do not join another in this round.
    const u64* waiting;
    u64* greatest_key;
    u64 skipped;
    struct Ranked roots;
    u64* next_floors;
    // The edges that the round adds to the tree, or null.
    u64* edge_keys;
    u64* edge_pairs;
};

STEP(offer_keys, HookArgs) {
    for (u32 end = 0; end < 2; end++) atomic_lower_wide(&a.keys[a.links[item].ends[end]], a.links[item].key);
}

STEP(find_greatest_key, HookArgs) { atomic_raise(a.greatest_key, a.keys[item]); }

FLAG_STEP(flag_doubted, HookArgs) { return a.keys[item] >= a.floors[item]; }

FLAG_STEP(flag_stuck, HookArgs) { return a.stuck[item] != 0 || item == a.skipped; }

// Among a component's edges of least key, the lowest pair of ids wins.
STEP(offer_pairs, HookArgs) {
    for (u32 end = 0; end < 2; end++) {
        const u32 own = a.links[item].ends[end];
        if (a.links[item].key == a.keys[own] && !has_flag(a.waiting, own)) atomic_lower_wide(&a.pairs[own], a.links[item].pair);
    }
}

// Links of one pair have the same ends.
STEP(offer_others, HookArgs) {
    for (u32 end = 0; end < 2; end++) {
        if (a.links[item].pair == a.pairs[a.links[item].ends[end]]) relaxed_store(&a.others[a.links[item].ends[end]], a.links[item].ends[1 - end]);
    }
}

// It flags the roots. Of two components that pick each other, the lower stays one.
FLAG_STEP(choose_hooks, HookArgs) {
    const u64 other = a.others[item];
    const bool is_root = other == ~0ull || (a.pairs[other] == a.pairs[item] && item < other);
    a.parents[item] = is_root ? item : other;
    return is_root;
}

// Each parent is now a root.
STEP(number_components, HookArgs) {
    const bool is_root = a.parents[item] == item;
    a.parents[item] = rank_of(a.roots, a.parents[item]);
    atomic_lower_wide(&a.next_floors[a.parents[item]], a.floors[item]);
    if (is_root || !a.edge_keys) return;
    const u64 place = item - rank_of(a.roots, item);
    a.edge_keys[place] = a.keys[item], a.edge_pairs[place] = a.pairs[item];
}

struct RenameArgs {
    const struct Link* links;
    const u32* numbers;
    const u32* chosen;
    struct Link* renamed;
};

FLAG_STEP(flag_outer_links, RenameArgs) { return a.numbers[a.links[item].ends[0]] != a.numbers[a.links[item].ends[1]]; }

STEP(rename_links, RenameArgs) {
    struct Link link = a.links[a.chosen[item]];
    for (u32 end = 0; end < 2; end++) link.ends[end] = a.numbers[link.ends[end]];
    a.renamed[item] = link;
}
