// The part of spatial.cu that is compiled for each `real` type of coordinates.

#ifndef TYPED_STEP
// These expand the name before a step pastes it.
#define TYPED_STEP(name, Arguments) STEP(name, Arguments)
#define TYPED_VECTOR_STEP(name, Arguments) VECTOR_STEP(name, Arguments)
#endif

DEVICE real* TYPED(point_in)(const void* leaves, u32 dimensions, u32 position) {
    return (real*)leaves + (u64)(position / LEAF) * dimensions * LEAF + position % LEAF;
}

DEVICE real* TYPED(box_of)(const struct Tree tree, u32 branch) {
    return (real*)tree.boxes + (u64)(branch / FAN) * tree.dimensions * 2 * FAN + branch % FAN;
}

// The last leaf is filled up with its last point.
TYPED_STEP(TYPED(fill_leaves), Growing) {
    const real* row = (const real*)a.rows.values + a.tree.ids[lower_of(item, a.tree.count - 1)] * a.tree.dimensions;
    real* point = TYPED(point_in)(a.tree.leaves, a.tree.dimensions, item);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++) point[axis * LEAF] = row[axis];
}

TYPED_STEP(TYPED(bound_branches), Growing) {
    const u32 branch = a.first_branch + item;
    const bool is_leaf = branch >= a.tree.first_leaf;
    const u32 members = item >= a.filled ? 0 : is_leaf ? LEAF : FAN;
    const real* below = is_leaf ? TYPED(point_in)(a.tree.leaves, a.tree.dimensions, item * LEAF) : TYPED(box_of)(a.tree, FAN * (branch + 1));
    real* box = TYPED(box_of)(a.tree, branch);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++, below += is_leaf ? LEAF : 2 * FAN, box += 2 * FAN) {
        real low = ENDLESS, high = -ENDLESS;
        for (u32 i = 0; i < members; i++) {
            low = lower_of(low, below[i]);
            high = higher_of(high, below[is_leaf ? i : FAN + i]);
        }
        box[0] = low, box[FAN] = high;
    }
    u32 lowest_id = NONE;
    for (u32 i = 0; i < members; i++) {
        const u32 id = is_leaf ? a.tree.ids[lower_of(item * LEAF + i, a.tree.count - 1)] : a.tree.lowest_ids[FAN * (branch + 1) + i];
        lowest_id = lower_of(lowest_id, id);
    }
    a.tree.lowest_ids[branch] = lowest_id;
}

TYPED_STEP(TYPED(label_points), Growing) {
    const u64 position = lower_of(item, a.tree.count - 1);
    a.labels.groups[item] = a.filter.groups[position];
    a.labels.cores[item] = a.filter.cores ? quick_key(a.filter.cores[position]) : 0;
}

// What one query needs to decide exactly, where quick keys are too close.
struct TYPED(Judge) {
    struct Tree tree;
    const real* query;
    const double* cores;
    double core;
    double bound;
};

DEVICE double TYPED(key_to)(const struct TYPED(Judge)* judge, const real* other, u32 stride) {
    const struct Strided own = {judge->query, LEAF, sizeof(real) == 8}, theirs = {other, stride, sizeof(real) == 8};
    const u32 norm = judge->tree.norm, dimensions = judge->tree.dimensions;
    // The usual case is compiled without a branch in its terms.
    const bool is_usual = norm == SQUARES && !judge->tree.sides;
    const double key = is_usual ? exact_key(SQUARES, 0, dimensions, own, theirs) : exact_key(norm, judge->tree.sides, dimensions, own, theirs);
    return judge->cores && key < judge->core ? judge->core : key;
}

// NONE stands for the bound.
COLD double TYPED(key_of_position)(const struct TYPED(Judge)* judge, u32 position) {
    if (position == NONE) return judge->bound;
    const double key = TYPED(key_to)(judge, TYPED(point_in)(judge->tree.leaves, judge->tree.dimensions, position), LEAF);
    return judge->cores ? higher_of(key, judge->cores[position]) : key;
}

DEVICE u32 TYPED(id_of_position)(const struct TYPED(Judge)* judge, u32 position) { return position == NONE ? NONE : judge->tree.ids[position]; }

COLD bool TYPED(is_exactly_before)(const struct TYPED(Judge)* judge, u32 one, u32 other) {
    return is_nearer(TYPED(key_of_position)(judge, one), TYPED(id_of_position)(judge, one), TYPED(key_of_position)(judge, other), TYPED(id_of_position)(judge, other));
}

// A candidate is a quick key above a position.
DEVICE bool TYPED(is_before)(const struct TYPED(Judge)* judge, u64 one, u64 other) {
    const u32 lead = (u32)(other >> 32) - (u32)(one >> 32);
    return lead + SLACK > 2 * SLACK ? (int)lead > 0 : TYPED(is_exactly_before)(judge, one, other);
}

// Of a node's branches with quick keys up to `most`, the exactly nearest that could beat `last`, or NONE
// once all those are struck out. Rounding is monotone, so no point in a box has a lower key than the box.
COLD u32 TYPED(choose_exactly)(const struct TYPED(Judge)* judge, u32 node, u32* keys, u32 most, u32 last) {
    const double last_key = TYPED(key_of_position)(judge, last);
    const u32 last_id = TYPED(id_of_position)(judge, last);
    double best_key = last_key;
    u32 best = NONE, best_id = last_id;
    const struct Side* sides = judge->tree.sides;
    real nearest[MOST_TREE_DIMENSIONS];
    nearest[0] = 0;
    for (u32 i = 0; i < FAN; i++) {
        if (keys[i] > most) continue;
        const u32 id = judge->tree.lowest_ids[FAN * node + i];
        if (id == NONE) {
            keys[i] = NONE;
            continue;
        }
        const real* box = TYPED(box_of)(judge->tree, FAN * node + i);
        for (u32 axis = 0; axis < judge->tree.dimensions; axis++, box += 2 * FAN) {
            const real at = judge->query[axis * LEAF], far = at < box[0] ? box[FAN] : box[0];
            nearest[axis] = lower_of(higher_of(at, box[0]), box[FAN]);
            if (sides && gap_between(sides, axis, at, far) < gap_between(sides, axis, at, nearest[axis])) nearest[axis] = far;
        }
        const double key = TYPED(key_to)(judge, nearest, 1);
        if (!is_nearer(key, id, last_key, last_id)) keys[i] = NONE;
        if (is_nearer(key, id, best_key, best_id)) best = i, best_key = key, best_id = id;
    }
    return best;
}

// Puts a candidate in the place of the farthest of a heap, whose places are `stride` apart.
DEVICE void TYPED(replace_farthest)(const struct TYPED(Judge)* judge, u64* heap, u32 stride, u32 len, u64 candidate) {
    u32 place = 0;
    for (u32 child; (child = 2 * place + 1) < len; place = child) {
        if (child + 1 < len) child += TYPED(is_before)(judge, heap[child * stride], heap[(child + 1) * stride]);
        if (!TYPED(is_before)(judge, candidate, heap[child * stride])) break;
        heap[place * stride] = heap[child * stride];
    }
    heap[place * stride] = candidate;
}

DEVICE void TYPED(add_to_heap)(const struct TYPED(Judge)* judge, u64* heap, u32 stride, u32 place, u64 candidate) {
    for (; place > 0 && TYPED(is_before)(judge, heap[(place - 1) / 2 * stride], candidate); place = (place - 1) / 2) {
        heap[place * stride] = heap[(place - 1) / 2 * stride];
    }
    heap[place * stride] = candidate;
}

// Adds to each of `count` sums the gap to an interval, under any norm and around any box. No term of a
// way around is negative, so none cancels another.
DEVICE void TYPED(add_any_gaps)(const struct Tree tree, u32 axis, real at, const real* lows, const real* highs, u32 count, real* sums) {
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
DEVICE void TYPED(measure_branches)(const struct Walking a, const real* query, u32 group, u32 node, u32* keys) {
    real sums[FAN] = {0};
    const real* boxes = TYPED(box_of)(a.tree, FAN * node);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++, boxes += 2 * FAN) {
        const real at = query[axis * LEAF];
        FETCHED(real, box, boxes, 2 * FAN);
        if (a.tree.sides || a.tree.norm == LARGEST) {
            TYPED(add_any_gaps)(a.tree, axis, at, box, box + FAN, FAN, sums);
            continue;
        }
        UNROLLED for (u32 i = 0; i < FAN; i++) {
            const real below = box[i] - at, above = at - box[FAN + i], outside = higher_of(below, above), gap = higher_of(outside, (real)0);
            sums[i] += a.tree.norm == ABSOLUTE ? gap : gap * gap;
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
DEVICE u32 TYPED(measure_points)(const struct Walking a, const real* query, u32 group, u32 first, u32 limit, u32* keys, u32* floor) {
    real sums[LEAF] = {0};
    const real* rows = TYPED(point_in)(a.tree.leaves, a.tree.dimensions, first);
    for (u32 axis = 0; axis < a.tree.dimensions; axis++, rows += LEAF) {
        const real at = query[axis * LEAF];
        FETCHED(real, row, rows, LEAF);
        if (a.tree.sides || a.tree.norm == LARGEST) {
            TYPED(add_any_gaps)(a.tree, axis, at, row, row, LEAF, sums);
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
DEVICE void TYPED(walk)(const struct Walking a, u64 item) {
    const u64 row = lower_of(item, a.query_count - 1);
    const u32 own = a.positions[row], k = a.k, group = a.filter.groups ? a.query_filter.groups[own] : NONE;
    const real* query = TYPED(point_in)(a.query_leaves, a.tree.dimensions, own);
    const double core = a.filter.cores ? a.query_filter.cores[own] : 0, bound = a.bounds ? a.bounds[row] : ENDLESS;
    const struct TYPED(Judge) judge = {a.tree, query, a.filter.cores, core, bound};
    const u32 quick_core = quick_key(core), itself = a.query_leaves == a.tree.leaves ? own : NONE;
    u64* heap = (u64*)a.keys + row * k;
    u32 stride = 1;
#ifdef __CUDACC__
    extern __shared__ u64 shared_heaps[];
    if (k <= LONGEST_SHARED) heap = shared_heaps + threadIdx.x, stride = blockDim.x;
#endif

    u64 last = (u64)quick_key(bound) << 32 | NONE;
    u32 filled = 0, floor = a.filter.groups ? NONE : 0, patience = item == row ? a.patience : 0;
    u32 trail[MOST_LEVELS * FAN], point_keys[LEAF], *keys = trail, node = 0;
    TYPED(measure_branches)(a, query, group, node, keys);
    for (;;) {
        u32 limit = (u32)(last >> 32) + SLACK, choice = NONE;
        while (patience > 0 && choice == NONE) {
            u32 best = NONE, close = 0;
            UNROLLED for (u32 i = 0; i < FAN; i++) best = lower_of(best, keys[i]);
            if (best > limit || limit - best < 4 * SLACK) floor = lower_of(floor, best);
            if (best > limit) break;
            UNROLLED for (u32 i = 0; i < FAN; i++) close += keys[i] <= best + SLACK;
            const bool is_plain = close == 1 && best + 2 * SLACK < limit;
            choice = is_plain ? best % FAN : TYPED(choose_exactly)(&judge, node, keys, best + SLACK, last);
        }
        if (!any_lane(choice != NONE)) {
            if (node == 0) break;
            node = (node - 1) / FAN, keys -= FAN;
            continue;
        }
        choice = of_first_lane(choice != NONE, choice);
        patience -= patience > 0 && keys[choice] <= limit;
        keys[choice] = NONE;
        const u32 branch = FAN * node + choice;
        if (branch < a.tree.first_leaf) {
            node = branch + 1, keys += FAN;
            TYPED(measure_branches)(a, query, group, node, keys);
            continue;
        }
        const u32 first = (branch - a.tree.first_leaf) * LEAF;
        u32 near = TYPED(measure_points)(a, query, group, first, limit, point_keys, &floor);
        for (near = patience > 0 ? near : 0; near != 0; near &= near - 1) {
            const u32 position = first + lowest_one(near), key = higher_of(point_keys[position % LEAF], quick_core);
            const u64 candidate = (u64)key << 32 | position;
            if (position == itself || position >= a.tree.count) continue;
            if (!TYPED(is_before)(&judge, candidate, last)) floor = lower_of(floor, key);
            else if (filled < k) TYPED(add_to_heap)(&judge, heap, stride, filled++, candidate);
            else TYPED(replace_farthest)(&judge, heap, stride, k, candidate);
            if (filled == k) last = heap[0];
        }
    }
    if (item != row) return;

    double rest = floor == NONE ? ENDLESS : floor > SLACK ? key_of_quick(floor - SLACK) : 0;
    rest = patience == 0 ? -1 : higher_of(rest, just_above(bound));
    filled = patience == 0 ? 0 : filled;
    for (u32 place = k; place-- > 0;) {
        u32 position = NONE;
        if (place < filled) {
            position = heap[0];
            TYPED(replace_farthest)(&judge, heap, stride, place, heap[place * stride]);
        }
        ((u64*)a.keys)[row * k + place] = double_bits(position == NONE ? rest : TYPED(key_of_position)(&judge, position));
        a.others[row * k + place] = position;
    }
}

TYPED_VECTOR_STEP(TYPED(walk_any_tree), Walking) { TYPED(walk)(a, item); }

// Compiled without a box and the largest gap, it takes fewer registers.
TYPED_VECTOR_STEP(TYPED(walk_tree), Walking) {
    struct Walking plain = a;
    plain.tree.sides = 0, plain.tree.norm = a.tree.norm == ABSOLUTE ? ABSOLUTE : SQUARES;
    TYPED(walk)(plain, item);
}

#undef real
#undef TYPED
#undef quick_key
#undef key_of_quick
#undef magnitude
#undef most_of
#undef rest_of
