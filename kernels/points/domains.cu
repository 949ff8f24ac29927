// Points that are split into domains. A domain is a box of space, and has the points that lie in it.
// Copies of a point on a face may lie on either side. Within a domain, rows are in the order of their ids.

#include "points/distance.h"

// Points below it, by their value and then their id, go to the lower domains.
struct Cut {
    double value;
    u32 id;
    u32 axis;
};

// One place of a list. An empty place has NONE, and the greatest key that is wanted.
struct Neighbour {
    double key;
    u32 id;
    // Its group in the search that found it, or 0 if that had none. NONE if it is of the query's own domain.
    u32 group;
};

// A point that searches in domains other than its own.
struct Traveller {
    double core;
    // The greatest key that it wants.
    double bound;
    u32 id;
    u32 group;
    // Its domain, or NONE.
    u32 home;
    // Its row in that domain.
    u32 row;
};

// An edge between two components. The pair is the lower id above the higher.
struct Link {
    u64 key;
    u64 pair;
    u32 ends[2];
};

// A box has a low and a high for each of its `axes`, which are the rows' dimensions or none.
struct FaceArgs {
    struct Rows rows;
    const double* faces;
    u64 axes;
    const u32* order;
    double* borders;
    const double* cores;
    const double* keys;
    u64 k;
};

// A floor under the key to any point of another domain. Such a point lies beyond a face of the box, and the
// way around a periodic box passes the opposite face. Rounding is monotone.
STEP(measure_borders, FaceArgs) {
    const struct Strided point = row_at(a.rows, a.order[item]);
    double gap = a.axes ? ENDLESS : 0;
    for (u32 axis = 0; axis < a.axes; axis++) {
        const double low = a.faces[2 * axis], high = a.faces[2 * axis + 1], at = value_at(point, axis);
        if (a.rows.sides && low == 0 && high == a.rows.sides[axis].length) continue;
        gap = lower_of(gap, lower_of(at - low, high - at));
    }
    const double key = term(a.rows.norm, fabs(gap));
    a.borders[item] = a.cores ? higher_of(key, a.cores[item]) : key;
}

// Whether the ball through the last of a point's `k` keys leaves its domain.
FLAG_STEP(flag_leavers, FaceArgs) { return a.borders[item] <= a.keys[a.k ? (item + 1) * a.k - 1 : 0]; }

// Either array of places may be null, and then lists keep theirs.
struct NameListsArgs {
    const double* keys;
    const u32* others;
    const u32* rows;
    const u32* from_places;
    const u32* to_places;
    struct Neighbour* lists;
    u64 k;
};

// The neighbours get their rows as ids.
STEP(list_neighbours, NameListsArgs) {
    const u64 list = item / a.k, place = item - list * a.k, from = (a.from_places ? a.from_places[list] : list) * a.k + place;
    const struct Neighbour neighbour = {a.keys[from], a.others[from] == NONE ? NONE : a.rows[a.others[from]], NONE};
    a.lists[(a.to_places ? a.to_places[list] : list) * a.k + place] = neighbour;
}

// A domain's own tree, as `SpanArgs` leaves it, and the same edges between its rows.
struct SettleArgs {
    const double* keys;
    u64* pairs;
    const double* borders;
    const u32* ids;
    u32* u;
    u32* v;
    const u32* groups;
    const u32* chosen;
    struct Link* links;
};

// An edge was its component's lightest in the domain. If it is also lighter than any way out of the domain
// from that component, it is in the whole tree. Any other edge becomes a loop.
FLAG_STEP(flag_certain, SettleArgs) {
    const bool is_certain = a.pairs[item] != ~0ull && a.keys[item] < a.borders[item];
    a.u[item] = is_certain ? a.pairs[item] >> 32 : item, a.v[item] = is_certain ? (u32)a.pairs[item] : item;
    return is_certain;
}

FLAG_STEP(flag_uncertain, SettleArgs) { return a.pairs[item] != ~0ull && a.u[item] == a.v[item]; }

DEVICE u64 named_pair(const u32* ids, u64 pair) { return (u64)ids[pair >> 32] << 32 | ids[(u32)pair]; }

STEP(list_links, SettleArgs) {
    const u64 pair = a.pairs[a.chosen[item]];
    const struct Link link = {double_bits(a.keys[a.chosen[item]]), named_pair(a.ids, pair), {a.groups[pair >> 32], a.groups[(u32)pair]}};
    a.links[item] = link;
}

STEP(name_pairs, SettleArgs) { a.pairs[item] = named_pair(a.ids, a.pairs[item]); }

#if ON_CPU
// The cut at m - 1 divides the domains below m from those from m on, in a binary search.
struct LocateArgs {
    struct Rows rows;
    const struct Cut* cuts;
    u32* homes;
    u64 axes;
    u64 domains;
};

STEP(locate_points, LocateArgs) {
    u32 low = 0, high = a.domains;
    while (high - low > 1) {
        const u32 middle = (low + high) / 2;
        const struct Cut cut = a.cuts[middle - 1];
        const double value = a.axes ? value_at(row_at(a.rows, item), cut.axis) : 0;
        const bool is_below = (value < cut.value) | ((value == cut.value) & (item < cut.id));
        low = is_below ? low : middle, high = is_below ? middle : high;
    }
    a.homes[item] = low;
}

// Travellers, each with its row and a list of `k` places, and a domain that they may visit.
struct TourArgs {
    struct Rows rows;
    const struct Traveller* travellers;
    struct Neighbour* lists;
    u64 k;
    const double* faces;
    u64 axes;
    u32 domain;
    u32 lowest_id;
    // Whether they visit their own domain, or the others.
    u64 stay_home;
    const u32* visitors;
    const struct Neighbour* replies;
};

// Rounding is monotone, so no point in the box has a lower key than the box.
FLAG_STEP(flag_visitors, TourArgs) {
    if ((a.travellers[item].home == a.domain) != (a.stay_home != 0)) return false;
    double key = a.travellers[item].core;
    if (a.axes) {
        const struct Strided point = row_at(a.rows, item);
        double nearest[MOST_TREE_DIMENSIONS];
        for (u32 axis = 0; axis < a.axes; axis++) {
            const double low = a.faces[2 * axis], high = a.faces[2 * axis + 1], at = value_at(point, axis), far = at < low ? high : low;
            nearest[axis] = lower_of(higher_of(at, low), high);
            if (a.rows.sides && gap_between(a.rows.sides, axis, at, far) < gap_between(a.rows.sides, axis, at, nearest[axis])) nearest[axis] = far;
        }
        const struct Strided corner = {nearest, 1, true};
        const double to_box = exact_key(a.rows.norm, a.rows.sides, a.axes, point, corner);
        key = higher_of(key, to_box);
    }
    const struct Neighbour last = a.lists[(item + 1) * a.k - 1];
    return is_nearer(key, a.lowest_id, last.key, last.id);
}

DEVICE bool comes_before(const struct Neighbour one, const struct Neighbour other) { return is_nearer(one.key, one.id, other.key, other.id); }

// Keeps the first `k` of both lists. A visitor that gave up has negative keys, and visits no more.
STEP(merge_replies, TourArgs) {
    struct Neighbour* list = a.lists + a.visitors[item] * a.k;
    const struct Neighbour* reply = a.replies + item * a.k;
    u64 kept = 0, taken = 0;
    while (kept + taken < a.k) {
        if (comes_before(reply[taken], list[kept])) taken++;
        else kept++;
    }
    while (taken > 0) {
        const u64 place = kept + taken - 1;
        list[place] = kept > 0 && comes_before(reply[taken - 1], list[kept - 1]) ? list[--kept] : reply[--taken];
    }
}

// A domain's rows, each with a floor under its edges to other domains that are not yet listed. A row's
// component is that of its group.
struct DoubtArgs {
    const double* floors;
    const u32* groups;
    const u32* components;
    // For each component, the bits of the least floor that casts no doubt.
    const u64* safe_floors;
    u64* least_floors;
    // Floors above this are passed over.
    double limit;
};

// The floors that cast no doubt lower their component's.
FLAG_STEP(flag_doubters, DoubtArgs) {
    if (a.floors[item] > a.limit) return false;
    const u32 component = a.components[a.groups[item]];
    const u64 floor = double_bits(a.floors[item]);
    if (floor < a.safe_floors[component]) return true;
    atomic_lower_wide(&a.least_floors[component], floor);
    return false;
}

struct PlaceRowsArgs {
    const u32* from;
    const u32* places;
    u32* to;
    u64 to_length;
    u64 words;
};

STEP(place_rows, PlaceRowsArgs) {
    for (u64 word = 0; word < a.words; word++) AT(a.to, a.places[item] * a.words + word) = a.from[item * a.words + word];
}
#endif
