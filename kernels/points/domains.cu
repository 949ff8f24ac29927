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
    // Its row in that domain or, while it visits another, its number in its party.
    u32 row;
};

// A neighbour that a visitor has found. Those of one visitor follow each other, nearest first.
struct Reply {
    struct Neighbour found;
    u64 visitor;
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

// Lists of `k` places that a domain's index has found, and the row at each of its positions.
struct ExportListsArgs {
    const double* keys;
    const u32* others;
    u64 k;
    const u32* rows;
    // Which lists are taken, and in what order.
    const u32* order;
    struct Neighbour* lists;
    const u32* filled;
    struct Reply* replies;
};

DEVICE u64 place_in_order(const struct ExportListsArgs a, u64 place) { return a.order[place / a.k] * a.k + place % a.k; }

// It gets its row as its id.
DEVICE struct Neighbour neighbour_at(const struct ExportListsArgs a, u64 place) {
    const u64 from = place_in_order(a, place);
    const struct Neighbour neighbour = {a.keys[from], a.others[from] == NONE ? NONE : a.rows[a.others[from]], NONE};
    return neighbour;
}

STEP(list_neighbours, ExportListsArgs) { a.lists[item] = neighbour_at(a, item); }

// A visitor that gave up is told so by its negative keys.
FLAG_STEP(flag_filled_places, ExportListsArgs) {
    const u64 from = place_in_order(a, item);
    return a.others[from] != NONE || a.keys[from] < 0;
}

STEP(list_replies, ExportListsArgs) {
    const struct Reply reply = {neighbour_at(a, a.filled[item]), a.filled[item] / a.k};
    a.replies[item] = reply;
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
    const struct Reply* replies;
    u64 replies_length;
};

// Rounding is monotone, so no point in the box has a lower key than the box.
DEVICE double key_to_box(const struct Rows rows, u64 row, const double* faces) {
    const struct Strided point = row_at(rows, row);
    double nearest[MOST_TREE_DIMENSIONS];
    nearest[0] = 0;
    for (u32 axis = 0; axis < rows.dimensions; axis++) {
        const double low = faces[2 * axis], high = faces[2 * axis + 1], at = value_at(point, axis), far = at < low ? high : low;
        nearest[axis] = lower_of(higher_of(at, low), high);
        if (rows.sides && gap_between(rows.sides, axis, at, far) < gap_between(rows.sides, axis, at, nearest[axis])) nearest[axis] = far;
    }
    const struct Strided corner = {nearest, 1, true};
    return exact_key(rows.norm, rows.sides, rows.dimensions, point, corner);
}

struct HaloArgs {
    struct Rows rows;
    const double* faces;
    double reach;
};

FLAG_STEP(flag_halo, HaloArgs) { return key_to_box(a.rows, item, a.faces) <= a.reach; }

FLAG_STEP(flag_visitors, TourArgs) {
    if ((a.travellers[item].home == a.domain) != (a.stay_home != 0)) return false;
    const double to_box = a.axes ? key_to_box(a.rows, item, a.faces) : 0, key = higher_of(to_box, a.travellers[item].core);
    const struct Neighbour last = a.lists[(item + 1) * a.k - 1];
    return is_nearer(key, a.lowest_id, last.key, last.id);
}

DEVICE bool comes_before(const struct Neighbour one, const struct Neighbour other) { return is_nearer(one.key, one.id, other.key, other.id); }

// A visitor's first reply merges all of them into its list. One that gave up gets negative keys, and visits no more.
STEP(merge_replies, TourArgs) {
    const struct Reply* replies = a.replies + item;
    if (item > 0 && a.replies[item - 1].visitor == replies->visitor) return;
    struct Neighbour* list = a.lists + replies->visitor * a.k;
    u64 kept = 0, taken = 0;
    while (kept + taken < a.k) {
        const bool has_more = item + taken < a.replies_length && replies[taken].visitor == replies->visitor;
        if (has_more && comes_before(replies[taken].found, list[kept])) taken++;
        else kept++;
    }
    while (taken > 0) {
        const u64 place = kept + taken - 1;
        list[place] = kept > 0 && comes_before(replies[taken - 1].found, list[kept - 1]) ? list[--kept] : replies[--taken].found;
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
