// The search of a k-d tree. For each `real` type it is compiled twice, because a periodic box and the
// largest gap, which only the general form has, would slow every other search by a seventh.

// What one query needs to decide exactly, where quick keys are too close.
struct VARIANT(ExactQuery) {
    struct TreeView tree;
    const real* query;
    const double* cores;
    double core;
    double bound;
};

DEVICE double VARIANT(key_to)(const struct VARIANT(ExactQuery)* exact, const real* other, u32 stride) {
    const struct Strided own = {exact->query, LEAF, sizeof(real) == 8}, theirs = {other, stride, sizeof(real) == 8};
    const u32 norm = IS_GENERAL ? exact->tree.norm : exact->tree.norm == ABSOLUTE ? ABSOLUTE : SQUARES;
    const double key = exact_key(norm, IS_GENERAL ? exact->tree.sides : 0, exact->tree.dimensions, own, theirs);
    return exact->cores && key < exact->core ? exact->core : key;
}

// NONE stands for the bound.
COLD double VARIANT(key_of_position)(const struct VARIANT(ExactQuery)* exact, u32 position) {
    if (position == NONE) return exact->bound;
    const double key = VARIANT(key_to)(exact, TYPED(point_in)(exact->tree.leaves, exact->tree.dimensions, position), LEAF);
    return exact->cores ? higher_of(key, exact->cores[position]) : key;
}

DEVICE u32 VARIANT(id_of_position)(const struct VARIANT(ExactQuery)* exact, u32 position) { return position == NONE ? NONE : exact->tree.ids[position]; }

COLD bool VARIANT(is_exactly_before)(const struct VARIANT(ExactQuery)* exact, u32 one, u32 other) {
    return is_nearer(VARIANT(key_of_position)(exact, one), VARIANT(id_of_position)(exact, one), VARIANT(key_of_position)(exact, other), VARIANT(id_of_position)(exact, other));
}

// A candidate is a quick key above a position.
DEVICE bool VARIANT(is_before)(const struct VARIANT(ExactQuery)* exact, u64 one, u64 other) {
    const u32 lead = (u32)(other >> 32) - (u32)(one >> 32);
    return lead + SLACK > 2 * SLACK ? (int)lead > 0 : VARIANT(is_exactly_before)(exact, one, other);
}

// Of a node's branches with quick keys up to `most`, the exactly nearest that could beat `last`, or NONE
// once all those are struck out. Rounding is monotone, so no point in a box has a lower key than the box.
COLD u32 VARIANT(choose_exactly)(const struct VARIANT(ExactQuery)* exact, u32 node, u32* keys, u32 most, u32 last) {
    const double last_key = VARIANT(key_of_position)(exact, last);
    const u32 last_id = VARIANT(id_of_position)(exact, last);
    double best_key = last_key;
    u32 best = NONE, best_id = last_id;
    const struct BoxSide* sides = IS_GENERAL ? exact->tree.sides : 0;
    real nearest[MOST_TREE_DIMENSIONS];
    nearest[0] = 0;
    ROLLED for (u32 i = 0; i < FAN; i++) {
        if (keys[i] > most) continue;
        const u32 id = exact->tree.lowest_ids[FAN * node + i];
        if (id == NONE) {
            keys[i] = NONE;
            continue;
        }
        const real* box = TYPED(box_of)(exact->tree, FAN * node + i);
        for (u32 axis = 0; axis < exact->tree.dimensions; axis++, box += 2 * FAN) {
            const real at = exact->query[axis * LEAF], far = at < box[0] ? box[FAN] : box[0];
            nearest[axis] = lower_of(higher_of(at, box[0]), box[FAN]);
            if (sides && gap_between(sides, axis, at, far) < gap_between(sides, axis, at, nearest[axis])) nearest[axis] = far;
        }
        const double key = VARIANT(key_to)(exact, nearest, 1);
        if (!is_nearer(key, id, last_key, last_id)) keys[i] = NONE;
        if (is_nearer(key, id, best_key, best_id)) best = i, best_key = key, best_id = id;
    }
    return best;
}

// Puts a candidate in the place of the farthest of a heap, whose places are `stride` apart.
DEVICE void VARIANT(replace_farthest)(const struct VARIANT(ExactQuery)* exact, u64* heap, u32 stride, u32 len, u64 candidate) {
    u32 place = 0;
    for (u32 child; (child = 2 * place + 1) < len; place = child) {
        if (child + 1 < len) child += VARIANT(is_before)(exact, heap[child * stride], heap[(child + 1) * stride]);
        if (!VARIANT(is_before)(exact, candidate, heap[child * stride])) break;
        heap[place * stride] = heap[child * stride];
    }
    heap[place * stride] = candidate;
}

DEVICE void VARIANT(add_to_heap)(const struct VARIANT(ExactQuery)* exact, u64* heap, u32 stride, u32 place, u64 candidate) {
    for (; place > 0 && VARIANT(is_before)(exact, heap[(place - 1) / 2 * stride], candidate); place = (place - 1) / 2) {
        heap[place * stride] = heap[(place - 1) / 2 * stride];
    }
    heap[place * stride] = candidate;
}

// Adds to each of `count` sums the gap to an interval, under any norm and around any box. No term of a
// way around is negative, so none cancels another.
DEVICE void VARIANT(add_any_gaps)(const struct TreeView tree, u32 axis, real at, const real* lows, const real* highs, u32 count, real* sums) {
    const real most = tree.sides ? most_of(tree.sides[axis]) : (real)ENDLESS, rest = tree.sides ? rest_of(tree.sides[axis]) : 0;
    const real ahead = rest + at, behind = most - at + rest;
    UNROLLED for (u32 i = 0; i < count; i++) {
        const real below = lows[i] - at, above = at - highs[i], outside = higher_of(below, above), direct = higher_of(outside, (real)0);
        const real up = most - highs[i] + ahead, down = behind + lows[i], around = lower_of(up, down), gap = lower_of(direct, around);
        const real sum = sums[i] + gap * (tree.norm == SQUARES ? gap : 1), largest = higher_of(sums[i], gap);
        sums[i] = tree.norm == LARGEST ? largest : sum;
    }
}

// The quick keys of a node's branches, each above its number; NONE for those of the query's own group.
DEVICE void VARIANT(measure_branches)(const struct WalkArgs a, const real* query, u32 group, u32 node, u32* keys) {
    real sums[FAN] = {0};
    const real* boxes = TYPED(box_of)(a.tree, FAN * node);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++, boxes += 2 * FAN) {
        const real at = query[axis * LEAF];
        FETCHED(real, box, boxes, 2 * FAN);
        if (IS_GENERAL) {
            VARIANT(add_any_gaps)(a.tree, axis, at, box, box + FAN, FAN, sums);
        } else {
            UNROLLED for (u32 i = 0; i < FAN; i++) {
                const real below = box[i] - at, above = at - box[FAN + i], outside = higher_of(below, above), gap = higher_of(outside, (real)0);
                sums[i] += a.tree.norm == ABSOLUTE ? gap : gap * gap;
            }
        }
    }
    if (!a.filter.groups) {
        UNROLLED for (u32 i = 0; i < FAN; i++) keys[i] = (quick_key(sums[i]) & ~(FAN - 1u)) | i;
        return;
    }
    FETCHED(u32, groups, a.labels.branch_groups + FAN * node, FAN);
    FETCHED(u32, cores, a.labels.branch_cores + FAN * node, FAN);
    u32 found[FAN];
    UNROLLED for (u32 i = 0; i < FAN; i++) {
        const u32 key = quick_key(sums[i]), core = cores[i];
        found[i] = (higher_of(key, core) & ~(FAN - 1u)) | i | -(u32)((groups[i] == group) | (core == NONE));
    }
    UNROLLED for (u32 i = 0; i < FAN; i++) keys[i] = found[i];
}

// The same for a leaf's points. It returns a bit for each up to `limit`, and the others lower `floor`.
DEVICE u32 VARIANT(measure_points)(const struct WalkArgs a, const real* query, u32 group, u32 first, u32 limit, u32* keys, u32* floor) {
    real sums[LEAF] = {0};
    const real* rows = TYPED(point_in)(a.tree.leaves, a.tree.dimensions, first);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++, rows += LEAF) {
        const real at = query[axis * LEAF];
        FETCHED(real, row, rows, LEAF);
        if (IS_GENERAL) {
            VARIANT(add_any_gaps)(a.tree, axis, at, row, row, LEAF, sums);
        } else if (a.tree.norm == ABSOLUTE) {
            UNROLLED for (u32 i = 0; i < LEAF; i++) sums[i] += magnitude(row[i] - at);
        } else {
            UNROLLED for (u32 i = 0; i < LEAF; i++) sums[i] += (row[i] - at) * (row[i] - at);
        }
    }
    u32 found[LEAF], near = 0, least = *floor;
    UNROLLED for (u32 i = 0; i < LEAF; i++) found[i] = quick_key(sums[i]);
    if (a.filter.groups) {
        FETCHED(u32, groups, a.labels.groups + first, LEAF);
        FETCHED(u32, cores, a.labels.cores + first, LEAF);
        UNROLLED for (u32 i = 0; i < LEAF; i++) {
            const u32 core = cores[i], key = higher_of(found[i], core) | -(u32)(groups[i] == group), passed = key | -(u32)(key <= limit);
            found[i] = key, least = lower_of(least, passed);
        }
        *floor = least;
    }
    UNROLLED for (u32 i = 0; i < LEAF; i++) near |= (u32)(found[i] <= limit) << i;
    if (near) {
        UNROLLED for (u32 i = 0; i < LEAF; i++) keys[i] = found[i];
    }
    return near;
}

// Nearest branch first. On a GPU, a warp's queries share one walk, so they should lie close together.
TYPED_VECTOR_STEP(VARIANT(walk_tree), WalkArgs) {
    item += a.first_item;
    const u64 row = lower_of(item >> a.spread, a.query_count - 1);
    const bool is_idle = item != row << a.spread;
    const u32 own = a.positions[row], k = a.k, group = a.filter.groups ? a.query_filter.groups[own] : NONE;
    const real* query = TYPED(point_in)(a.query_leaves, a.tree.dimensions, own);
    const double core = a.filter.cores ? a.query_filter.cores[own] : 0, bound = a.bounds ? a.bounds[row] : ENDLESS;
    const struct VARIANT(ExactQuery) exact = {a.tree, query, a.filter.cores, core, bound};
    const u32 quick_core = quick_key(core), itself = a.query_leaves == a.tree.leaves ? own : NONE;
    u64* heap = (u64*)a.keys + row * k;
    u32 stride = 1;
#if ON_GPU
    extern __shared__ u64 shared_heaps[];
    if (k <= LONGEST_SHARED) heap = shared_heaps + threadIdx.x, stride = blockDim.x;
#endif

    u64 last = (u64)quick_key(bound) << 32 | NONE;
    u32 filled = 0, floor = a.filter.groups ? NONE : 0, most_branches = is_idle ? 0 : a.most_branches;
    u32 trail[MOST_LEVELS * FAN], point_keys[LEAF], *keys = trail, node = 0;
    VARIANT(measure_branches)(a, query, group, node, keys);
    for (;;) {
        u32 limit = (u32)(last >> 32) + SLACK, choice = NONE;
        while (most_branches > 0 && choice == NONE) {
            u32 best = NONE, close = 0;
            UNROLLED for (u32 i = 0; i < FAN; i++) best = lower_of(best, keys[i]);
            if (best > limit || limit - best < 4 * SLACK) floor = lower_of(floor, best);
            if (best > limit) break;
            UNROLLED for (u32 i = 0; i < FAN; i++) close += keys[i] <= best + SLACK;
            const bool is_plain = close == 1 && best + 2 * SLACK < limit;
            choice = is_plain ? best % FAN : VARIANT(choose_exactly)(&exact, node, keys, best + SLACK, last);
        }
        if (!any_lane(choice != NONE)) {
            if (node == 0) break;
            node = (node - 1) / FAN, keys -= FAN;
            continue;
        }
        choice = of_first_lane(choice != NONE, choice);
        most_branches -= most_branches > 0 && keys[choice] <= limit;
        keys[choice] = NONE;
        const u32 branch = FAN * node + choice;
        if (branch < a.tree.first_leaf) {
            node = branch + 1, keys += FAN;
            VARIANT(measure_branches)(a, query, group, node, keys);
            continue;
        }
        const u32 first = (branch - a.tree.first_leaf) * LEAF;
        u32 near = VARIANT(measure_points)(a, query, group, first, limit, point_keys, &floor);
        for (near = most_branches > 0 ? near : 0; near != 0; near &= near - 1) {
            const u32 position = first + lowest_one(near), key = higher_of(point_keys[position % LEAF], quick_core);
            const u64 candidate = (u64)key << 32 | position;
            if (position == itself || position >= a.tree.count) continue;
            if (!VARIANT(is_before)(&exact, candidate, last)) floor = lower_of(floor, key);
            else if (filled < k) VARIANT(add_to_heap)(&exact, heap, stride, filled++, candidate);
            else VARIANT(replace_farthest)(&exact, heap, stride, k, candidate);
            if (filled == k) last = heap[0];
        }
    }
    if (is_idle) return;

    double rest = floor == NONE ? ENDLESS : floor > SLACK ? key_of_quick(floor - SLACK) : 0;
    rest = most_branches == 0 ? -1 : higher_of(rest, just_above(bound));
    filled = most_branches == 0 ? 0 : filled;
    for (u32 place = k; place-- > 0;) {
        u32 position = NONE;
        if (place < filled) {
            position = heap[0];
            VARIANT(replace_farthest)(&exact, heap, stride, place, heap[place * stride]);
        }
        ((u64*)a.keys)[row * k + place] = double_bits(position == NONE ? rest : VARIANT(key_of_position)(&exact, position));
        a.others[row * k + place] = position;
    }
}

#include "points/core_walk.h"

#undef IS_GENERAL
#undef VARIANT
