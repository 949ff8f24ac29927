// Points that search in domains other than their own.
#pragma once

#include "points/domains/boxes.h"

struct Traveller {
    double core;
    // The key and the id that a point must come before to be of use to it.
    double bound;
    u32 bound_id;
    u32 id;
    // Its domain, and its place among its worker's points.
    u32 home;
    u32 slot;
    // The component or the set that it is in, or NONE, and the size of a set.
    u32 group;
    u32 group_size;
};

// One place of a list. An empty place has NONE, and the greatest key that is wanted.
struct Neighbour {
    double key;
    u32 id;
    // What its domain said of it, or NONE if it was not found abroad.
    u32 tag;
};

// The `chosen` points of a domain become travellers. They index the `ids` and the optional columns, and
// `rows` has their rows. With `components`, a point's group is the component of its own.
struct EnlistArgs {
    const u32* chosen;
    const u32* rows;
    const u32* ids;
    const double* cores;
    const u32* groups;
    const u32* group_sizes;
    // The bound is the point's own, or its component's key times `reach`, or else `bound`.
    double bound;
    const double* bounds;
    const u32* components;
    const u64* component_keys;
    double reach;
    struct Traveller* travellers;
    u32 home;
    u32 first_slot;
};

STEP(enlist_travellers, EnlistArgs) {
    const u64 point = a.chosen[item];
    struct Traveller traveller = {0, a.bound, NONE, a.ids[point], a.home, a.first_slot + a.rows[item], NONE, 0};
    if (a.cores) traveller.core = a.cores[point];
    if (a.groups) traveller.group = a.components ? a.components[a.groups[point]] : a.groups[point];
    if (a.group_sizes) traveller.group_size = a.group_sizes[point];
    if (a.bounds) traveller.bound = a.bounds[point];
    if (a.component_keys) traveller.bound = a.component_keys[traveller.group] == ~0ull ? ENDLESS : double_of(a.component_keys[traveller.group]) * a.reach;
    a.travellers[item] = traveller;
}

// Lists of `k` places that a domain's index has found, and the id and the tag at each of its positions.
struct ExportListsArgs {
    const double* keys;
    const u32* others;
    u64 k;
    const u32* ids;
    const u32* tags;
    u64 first_tag;
    // Which lists are taken, or where each goes.
    const u32* order;
    struct Neighbour* lists;
    struct Traveller* travellers;
};

DEVICE struct Neighbour neighbour_at(const struct ExportListsArgs a, u64 place) {
    const u32 other = a.others[place];
    const struct Neighbour neighbour = {a.keys[place], other == NONE ? NONE : a.ids[other], NONE};
    return neighbour;
}

// For lists on the host. A GPU would send each field over the bus by itself, which takes ten times as long.
DEVICE void store_whole(struct Neighbour* place, const struct Neighbour neighbour) {
#if ON_GPU
    *(ulonglong2*)place = make_ulonglong2(double_bits(neighbour.key), (u64)neighbour.tag << 32 | neighbour.id);
#else
    *place = neighbour;
#endif
}

// The lists that travellers take from home. Its last place gives a traveller its bound.
STEP(take_lists_along, ExportListsArgs) {
    const u64 list = item / a.k, place = item - list * a.k;
    const struct Neighbour neighbour = neighbour_at(a, a.order[list] * a.k + place);
    store_whole(a.lists + item, neighbour);
    if (place + 1 == a.k) a.travellers[list].bound = neighbour.key, a.travellers[list].bound_id = neighbour.id;
}

// A point that its domain has no tag for.
#define UNTAGGED 0xfffffffeu

// An empty place must not come before any of the visitor's own. One that gave up is told so by its negative keys.
STEP(write_replies, ExportListsArgs) {
    const u64 list = item / a.k;
    struct Neighbour reply = neighbour_at(a, item);
    if (reply.id == NONE && reply.key >= 0) reply.key = ENDLESS;
    if (reply.id != NONE) reply.tag = !a.tags || a.tags[a.others[item]] == NONE ? UNTAGGED : a.first_tag + a.tags[a.others[item]];
    a.lists[a.order[list] * a.k + (item - list * a.k)] = reply;
}

// Which domains a traveller may visit. Of any two domains, exactly one is INVITING to the other's travellers.
enum Destinations { HOME, ABROAD, INVITING };

// Travellers, each with its row, and a domain that they may visit.
struct RouteArgs {
    struct Rows rows;
    const struct Traveller* travellers;
    const double* faces;
    u64 axes;
    u32 domain;
    u32 lowest_id;
    u64 destinations;
};

FLAG_STEP(flag_visitors, RouteArgs) {
    const struct Traveller traveller = a.travellers[item];
    if ((traveller.home == a.domain) != (a.destinations == HOME)) return false;
    if (a.destinations == INVITING && (a.domain < traveller.home) != ((a.domain + traveller.home) % 2 == 0)) return false;
    const double to_box = a.axes ? key_to_box(a.rows, item, a.faces) : 0;
    return is_nearer(higher_of(to_box, traveller.core), a.lowest_id, traveller.bound, traveller.bound_id);
}

// Each array of the result may be null.
struct UnpackArgs {
    const struct Traveller* travellers;
    double* bounds;
    double* cores;
    u32* groups;
    u32* ids;
    u64 first_group;
};

STEP(unpack_travellers, UnpackArgs) {
    if (a.bounds) a.bounds[item] = a.travellers[item].bound;
    if (a.cores) a.cores[item] = a.travellers[item].core;
    if (a.groups) a.groups[item] = a.first_group + a.travellers[item].group;
    if (a.ids) a.ids[item] = a.travellers[item].id;
}

// Lists of `k` places, and as many replies for each. `chosen` has each list's traveller.
struct MergeArgs {
    struct Neighbour* lists;
    const struct Neighbour* replies;
    struct Traveller* travellers;
    const u32* chosen;
    u64 k;
};

STEP(empty_lists, MergeArgs) {
    const struct Neighbour empty = {a.travellers[item / a.k].bound, NONE, NONE};
    store_whole(a.lists + item, empty);
}

DEVICE bool comes_before(const struct Neighbour one, const struct Neighbour other) { return is_nearer(one.key, one.id, other.key, other.id); }

// A traveller that gave up gets a negative bound, and visits no more.
STEP(merge_replies, MergeArgs) {
    const struct Neighbour* replies = a.replies + item * a.k;
    struct Neighbour* list = a.lists + item * a.k;
    u64 kept = 0, taken = 0;
    while (kept + taken < a.k) {
        if (comes_before(replies[taken], list[kept])) taken++;
        else kept++;
    }
    if (taken == 0) return;
    while (taken > 0) {
        const u64 place = kept + taken - 1;
        list[place] = kept > 0 && comes_before(replies[taken - 1], list[kept - 1]) ? list[--kept] : replies[--taken];
    }
    a.travellers[a.chosen[item]].bound = list[a.k - 1].key, a.travellers[a.chosen[item]].bound_id = list[a.k - 1].id;
}

// Each array of the result may be null. The `cores` are by slot.
struct SplitListsArgs {
    const struct Neighbour* lists;
    const struct Traveller* travellers;
    double* keys;
    u32* others;
    u32* ids;
    double* cores;
    u64 k;
    u64 place;
};

STEP(split_lists, SplitListsArgs) {
    a.keys[item] = a.lists[item].key, a.others[item] = a.lists[item].id;
    if (item % a.k == 0) a.ids[item / a.k] = a.travellers[item / a.k].id;
}

// A core is the key in that `place` of a list or, without lists, the traveller's bound.
STEP(lower_cores, SplitListsArgs) {
    a.cores[a.travellers[item].slot] = a.lists ? a.lists[item * a.k + a.place].key : a.travellers[item].bound;
}
