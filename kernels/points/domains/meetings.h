// Groups at one radius across domains. A set of joined core points is named by its lowest id.
#pragma once

#include "points/domains/tours.h"
#include "points/rows.h"

// A core point that is close to a border point, whose `id` this has.
struct Offer {
    double key;
    u32 id;
    u32 name;
};

// The points of one index, by position. `order` has each one's row.
struct NameSetsArgs {
    const u32* order;
    const u32* roots;
    // Each point's nearest core point, or NONE, and its key. Null if all are core points.
    const u32* nearest;
    const double* nearest_keys;
    const u64* cores;
    // For each root: its name, its size if that matters, and whether its set comes near a border.
    const u32* lowest_ids;
    const u32* sizes;
    u64* is_open;
    u64 min_size;
    const u32* skin;
    // For each point: its set, which only a core point has, and that set's size.
    u32* groups;
    u32* group_sizes;
    // By row.
    u32* names;
    const u32* ids;
    const u32* chosen;
    struct Offer* offers;
    u32* offered_rows;
};

// Before the sets are known, a core point has the name 0.
STEP(mark_cores, NameSetsArgs) { a.names[a.order[item]] = has_flag(a.cores, item) ? 0 : NONE; }

FLAG_STEP(flag_grouped, NameSetsArgs) { return a.groups[item] != NONE; }
FLAG_STEP(flag_ungrouped, NameSetsArgs) { return a.groups[item] == NONE; }

STEP(open_sets, NameSetsArgs) { set_flag(a.is_open, a.roots[a.skin[item]]); }

// A set that is too small, and cannot grow, loses its name at once.
STEP(name_sets, NameSetsArgs) {
    const u32 core = a.nearest ? a.nearest[item] : item, root = a.roots[core == NONE ? item : core];
    const u32 size = a.sizes ? a.sizes[root] : 1;
    const u32 name = core != NONE && (size >= a.min_size || has_flag(a.is_open, root)) ? a.lowest_ids[root] : NONE;
    a.names[a.order[item]] = name, a.groups[item] = core == item ? name : NONE, a.group_sizes[item] = size;
}

DEVICE u32 skin_position(const struct NameSetsArgs a, u64 place) { return a.skin ? a.skin[place] : place; }

// Among the `skin`, or among all guests if that is null. None of them is a core point.
FLAG_STEP(flag_border_points, NameSetsArgs) { return a.nearest[skin_position(a, item)] != NONE; }

STEP(list_offers, NameSetsArgs) {
    const u32 position = skin_position(a, a.chosen[item]), core = a.nearest[position];
    const struct Offer offer = {a.nearest_keys[position], a.ids[position], a.groups[core]};
    a.offers[item] = offer, a.offered_rows[item] = a.order[core];
}

// Points with their names, each of which is joined to the host that is its anchor, unless that is NONE.
struct LinkSetsArgs {
    const u32* names;
    const u32* anchors;
    const u32* host_names;
    const u32* chosen;
    u32* links;
};

DEVICE u32 name_of_anchor(const struct LinkSetsArgs a, u64 point) { return a.anchors[point] == NONE ? a.names[point] : a.host_names[a.anchors[point]]; }

// Points that lie side by side mostly have the same link, which only the first of them lists.
FLAG_STEP(flag_joined_sets, LinkSetsArgs) {
    const u32 name = a.names[item], other = name_of_anchor(a, item);
    return name != other && !(item > 0 && a.names[item - 1] == name && name_of_anchor(a, item - 1) == other);
}

STEP(list_joined_sets, LinkSetsArgs) { a.links[2 * item] = a.names[a.chosen[item]], a.links[2 * item + 1] = name_of_anchor(a, a.chosen[item]); }

// The offers, each with its core point's row, and their order by id. `names` starts at the id `first_id`.
struct ChooseOffersArgs {
    struct Rows rows;
    const struct Offer* offers;
    const u32* order;
    u64 order_length;
    u32* names;
    u64 names_length;
    u64 first_id;
};

// The first of a point's offers chooses among them all.
STEP(choose_offers, ChooseOffersArgs) {
    u32 best = a.order[item];
    const u32 id = a.offers[best].id;
    if (id - a.first_id >= a.names_length || (item > 0 && a.offers[a.order[item - 1]].id == id)) return;
    for (u64 place = item + 1; place < a.order_length && a.offers[a.order[place]].id == id; place++) {
        const u32 other = a.order[place];
        if (a.offers[other].key < a.offers[best].key || (a.offers[other].key == a.offers[best].key && has_lower_values(a.rows, other, best))) best = other;
    }
    a.names[id - a.first_id] = a.offers[best].name;
}
