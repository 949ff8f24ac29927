// A balanced tree of boxes over points in curve order, and searches in it. Node 1 is the root, and
// node n has children 2n and 2n + 1. `Tree` mirrors src/points/cuda/tree.rs.
#pragma once

#include "points/distance.cuh"

constexpr u32 LEAF = 8;
constexpr u32 TREE_BLOCK = 256;

// A node's component, if its points have several, or if it has none.
constexpr u32 MIXED = NONE;
constexpr u32 EMPTY = NONE - 1;

// `points`, `ids`, `components` and `cores` are in curve order; the last two may be null.
struct Tree {
    void* points;
    u32* ids;
    void* boxes;
    u32* lowest_ids;
    u32* node_components;
    u32* components;
    double* cores;
    u32 count;
    // A power of two.
    u32 leaves;
    u32 dimensions;
    u32 is_f64;
    Norm norm;
    u32 unused;
};

// One dimension is stored as two, and three as four, so that a point is one load.
template <class T, u32 D>
struct Shape {
    static constexpr u32 STORED = D == 2 ? 2 : 4;
    struct __align__(sizeof(T) * STORED > 16 ? 16 : sizeof(T) * STORED) Point {
        T at[STORED];
    };
    struct __align__(16) Box {
        Point low, high;
    };

    static DEVICE Point& point(const Tree& tree, u32 position) { return static_cast<Point*>(tree.points)[position]; }
    static DEVICE Box& box(const Tree& tree, u32 node) { return static_cast<Box*>(tree.boxes)[node]; }

    static DEVICE Point read(const Tree& tree, const void* rows, u32 row) {
        Point point = {};
#pragma unroll
        for (u32 axis = 0; axis < D; axis++) {
            if (axis < tree.dimensions) point.at[axis] = static_cast<const T*>(rows)[u64(row) * tree.dimensions + axis];
        }
        return point;
    }

    static DEVICE Box empty_box() {
        Box box;
#pragma unroll
        for (u32 axis = 0; axis < STORED; axis++) box.low.at[axis] = infinity(), box.high.at[axis] = -infinity();
        return box;
    }

    static DEVICE void extend(Box& box, const Box& other) {
#pragma unroll
        for (u32 axis = 0; axis < D; axis++) {
            box.low.at[axis] = min(box.low.at[axis], other.low.at[axis]);
            box.high.at[axis] = max(box.high.at[axis], other.high.at[axis]);
        }
    }

    static DEVICE double key(Norm norm, const Point& a, const Point b) {
        const double first = __dadd_rn(term(norm, a.at[0], b.at[0]), term(norm, a.at[1], b.at[1]));
        if (D == 2) return first;
        const double third = term(norm, a.at[2 % STORED], b.at[2 % STORED]);
        return __dadd_rn(first, D == 3 ? third : __dadd_rn(third, term(norm, a.at[3 % STORED], b.at[3 % STORED])));
    }

    // Rounding is monotone, so no point in the box has a lower key.
    static DEVICE double key(Norm norm, const Point& a, const Box box) {
        Point nearest = {};
#pragma unroll
        for (u32 axis = 0; axis < D; axis++) nearest.at[axis] = min(max(a.at[axis], box.low.at[axis]), box.high.at[axis]);
        return key(norm, a, nearest);
    }
};

template <class Step>
DEVICE void with_shape(const Tree& tree, Step step) {
    if (tree.dimensions <= 2) tree.is_f64 ? step(Shape<double, 2>()) : step(Shape<float, 2>());
    else if (tree.dimensions == 3) tree.is_f64 ? step(Shape<double, 3>()) : step(Shape<float, 3>());
    else tree.is_f64 ? step(Shape<double, 4>()) : step(Shape<float, 4>());
}

// Calls `combine` on the nodes above a level of `width` nodes, as far as one block's share reaches.
template <class Combine>
DEVICE void fold_levels(u32 width, Combine combine) {
    for (u32 share = TREE_BLOCK; share > 0 && width > 1; share /= 2) {
        width /= 2;
        const u32 index = blockIdx.x * share + threadIdx.x;
        if (threadIdx.x < share && index < width) combine(width + index);
        __syncthreads();
    }
}

// A search from one point. `Found` has the `key` and `id` to beat, takes better ones by `add`, and
// hears through `pass` of a lower bound on everything that it is not offered.
template <class S, class Found>
struct Search {
    const Tree& tree;
    Found& found;
    const typename S::Point own;
    // Without components, the point's id.
    const u32 component;
    const double core;

    DEVICE double node_key(u32 node) const {
        const double key = S::key(tree.norm, own, S::box(tree, node));
        if (tree.components && tree.node_components[node] == component) return infinity();
        return key < core ? core : key;
    }

    DEVICE bool is_worth_entering(u32 node, double key) {
        if (key < found.key || (key == found.key && key < infinity() && tree.lowest_ids[node] < found.id)) return true;
        found.pass(key);
        return false;
    }

    DEVICE void scan_leaf(u32 node) {
        const u32 first = (node - tree.leaves) * LEAF;
        const u32* const groups = tree.components ? tree.components : tree.ids;
#pragma unroll 4
        for (u32 offset = 0; offset < LEAF; offset++) {
            const u32 position = min(first + offset, tree.count - 1);
            double key = S::key(tree.norm, own, S::point(tree, position));
            if (groups[position] == component || position != first + offset) continue;
            if (tree.cores) key = fmax(key, fmax(core, tree.cores[position]));
            if (key <= found.key && is_nearer(key, tree.ids[position], found.key, found.id)) {
                found.add(key, tree.ids[position], position);
            } else {
                found.pass(key);
            }
        }
    }

    // Nearer child first. Bit i of `trail` says that the sibling i levels up is still to do. From a
    // leaf, a full trail searches the whole tree outwards; so does an empty one from the root.
    DEVICE void run(u32 node, u32 trail) {
        while (true) {
            bool enters = true;
            while (enters && node < tree.leaves) {
                const double left = node_key(2 * node), right = node_key(2 * node + 1);
                node = 2 * node + (right < left);
                enters = is_worth_entering(node, right < left ? right : left);
                const double farther = right < left ? left : right;
                trail = trail << 1 | (farther <= found.key);
                if (farther > found.key) found.pass(farther);
            }
            if (enters) scan_leaf(node);
            do {
                if (trail == 0) return;
                const u32 levels = __ffs(trail) - 1;
                node = node >> levels ^ 1;
                trail = trail >> levels ^ 1;
            } while (!is_worth_entering(node, node_key(node)));
        }
    }
};
