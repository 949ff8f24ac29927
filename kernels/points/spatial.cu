// Nearest neighbours and spanning trees in up to four dimensions, through a spatial tree.

#include "points/boruvka.cuh"
#include "points/curve.cuh"
#include "points/tree.cuh"

// One step on a tree; each kernel reads the fields that it needs. Arrays here are in the input's order.
struct Work {
    Tree tree;
    Queries queries;
    // Sorted entries, of the tree's points or of the queries.
    const u64* order;
    const void* coordinates;
    const u32* components;
    const double* cores;
    u32 index_mask;
    u32 first_id;
    // The width of the level that is folded.
    u32 width;
    u32 unused;
};

KERNEL gather_points(const Work p) {
    const u32 position = grid_thread();
    if (position >= p.tree.count) return;
    const u32 index = p.order[position] & p.index_mask;
    p.tree.ids[position] = p.first_id + index;
    with_shape(p.tree, [&](auto shape) { shape.point(p.tree, position) = shape.read(p.tree, p.coordinates, index); });
}

KERNEL gather_filter(const Work p) {
    const u32 position = grid_thread();
    if (position >= p.tree.count) return;
    const u32 index = p.tree.ids[position] - p.first_id;
    if (p.components) p.tree.components[position] = p.components[index];
    if (p.cores) p.tree.cores[position] = p.cores[index];
}

KERNEL bound_leaves(const Work p) {
    const u32 leaf = grid_thread();
    if (leaf >= p.tree.leaves) return;
    with_shape(p.tree, [&](auto shape) {
        auto box = shape.empty_box();
        u32 lowest_id = NONE;
        for (u32 position = leaf * LEAF; position < min((leaf + 1) * LEAF, p.tree.count); position++) {
            shape.extend(box, {shape.point(p.tree, position), shape.point(p.tree, position)});
            lowest_id = min(lowest_id, p.tree.ids[position]);
        }
        shape.box(p.tree, p.tree.leaves + leaf) = box;
        p.tree.lowest_ids[p.tree.leaves + leaf] = lowest_id;
    });
}

KERNEL __launch_bounds__(TREE_BLOCK) bound_nodes(const Work p) {
    fold_levels(p.width, [&](u32 node) {
        p.tree.lowest_ids[node] = min(p.tree.lowest_ids[2 * node], p.tree.lowest_ids[2 * node + 1]);
        with_shape(p.tree, [&](auto shape) {
            auto box = shape.box(p.tree, 2 * node);
            shape.extend(box, shape.box(p.tree, 2 * node + 1));
            shape.box(p.tree, node) = box;
        });
    });
}

// Empty nodes come last, so only the second can be one alone.
DEVICE u32 common_component(u32 first, u32 second) { return second == EMPTY || first == second ? first : MIXED; }

KERNEL label_leaves(const Work p) {
    const u32 leaf = grid_thread(), first = leaf * LEAF;
    if (leaf >= p.tree.leaves) return;
    u32 common = first < p.tree.count ? p.tree.components[first] : EMPTY;
#pragma unroll
    for (u32 position = first + 1; position < first + LEAF; position++) {
        common = common_component(common, position < p.tree.count ? p.tree.components[position] : EMPTY);
    }
    p.tree.node_components[p.tree.leaves + leaf] = common;
}

KERNEL __launch_bounds__(TREE_BLOCK) label_nodes(const Work p) {
    u32* const labels = p.tree.node_components;
    fold_levels(p.width, [&](u32 node) { labels[node] = common_component(labels[2 * node], labels[2 * node + 1]); });
}

constexpr u32 LONGEST_SORTED = 48;

// One query's list, which one thread keeps. A long one is a heap until `finish`, with node n in
// place k - n; a sorted list is already one.
struct ThreadList {
    double* keys;
    u32* ids;
    u32 k;
    double key;
    u32 id;

    DEVICE void move(u32 to, u32 from) { keys[to] = keys[from], ids[to] = ids[from]; }

    // Replaces the root of the heap of the first `nodes` nodes.
    DEVICE void sift_down(double new_key, u32 new_id, u32 nodes) {
        u32 node = 1;
        for (u32 child; (child = 2 * node) <= nodes; node = child) {
            child += child < nodes && is_nearer(keys[k - child], ids[k - child], keys[k - child - 1], ids[k - child - 1]);
            if (!is_nearer(new_key, new_id, keys[k - child], ids[k - child])) break;
            move(k - node, k - child);
        }
        keys[k - node] = new_key, ids[k - node] = new_id;
    }

    DEVICE void add(double new_key, u32 new_id, u32) {
        if (k > LONGEST_SORTED) {
            sift_down(new_key, new_id, k);
        } else {
            u32 place = k - 1;
            for (; place > 0 && is_nearer(new_key, new_id, keys[place - 1], ids[place - 1]); place--) move(place, place - 1);
            keys[place] = new_key, ids[place] = new_id;
        }
        key = keys[k - 1], id = ids[k - 1];
    }

    DEVICE void pass(double) {}

    // Heapsort leaves the farthest first, so the list is then turned round.
    DEVICE void finish() {
        if (k <= LONGEST_SORTED) return;
        for (u32 place = 0; place + 1 < k; place++) {
            key = keys[place], id = ids[place];
            move(place, k - 1);
            sift_down(key, id, k - 1 - place);
        }
        for (u32 place = 0; place < k / 2; place++) {
            key = keys[place], id = ids[place];
            move(place, k - 1 - place);
            keys[k - 1 - place] = key, ids[k - 1 - place] = id;
        }
    }
};

// Queries are taken in curve order, so that a warp's searches are alike.
KERNEL __launch_bounds__(SEARCH_BLOCK) improve_lists(const Work p) {
    if (grid_thread() >= p.queries.count) return;
    const u32 query = p.order[grid_thread()] & p.index_mask, k = p.queries.k;
    ThreadList list = {p.queries.best_keys + u64(query) * k, p.queries.best_ids + u64(query) * k, k};
    list.key = list.keys[k - 1], list.id = list.ids[k - 1];
    const u32 component = p.tree.components ? p.queries.components[query] : p.queries.ids[query];
    with_shape(p.tree, [&](auto shape) {
        const auto own = shape.read(p.tree, p.queries.coordinates, query);
        Search<decltype(shape), ThreadList>{p.tree, list, own, component, p.tree.cores ? p.queries.cores[query] : 0}.run(1, 0);
    });
    list.finish();
}
