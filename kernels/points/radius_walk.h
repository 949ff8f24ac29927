// Walks of a k-d tree at one radius, in each of the variants of walk.h. No bound tightens on the way, so
// each query walks alone, and takes the branches from the highest down.

DEVICE const real* VARIANT(point_at)(const struct RadiusArgs a, u32 position) { return TYPED(point_in)(a.walk.tree.leaves, a.walk.tree.dimensions, position); }

DEVICE u32 VARIANT(group_at)(const struct RadiusArgs a, u32 position) { return a.walk.filter.groups ? a.walk.labels.groups[position] : NONE; }

DEVICE double VARIANT(key_between)(const struct RadiusArgs a, u32 own, u32 other) {
    const struct VARIANT(ExactQuery) exact = {a.walk.tree, VARIANT(point_at)(a, own), 0, 0, 0};
    return VARIANT(key_of_position)(&exact, other);
}

// A bit for each of a node's branches that may hold a close point of another group.
DEVICE u32 VARIANT(near_branches)(const struct RadiusArgs a, u32 own, u32 node) {
    const u32 limit = quick_key(a.key) + SLACK;
    u32 keys[FAN], near = 0;
    VARIANT(measure_branches)(a.walk, VARIANT(point_at)(a, own), VARIANT(group_at)(a, own), node, keys);
    UNROLLED for (u32 i = 0; i < FAN; i++) near |= (u32)(keys[i] <= limit) << i;
    return near;
}

// A bit for each of the `wanted` points of a leaf that is close, and of another group.
DEVICE u32 VARIANT(close_points)(const struct RadiusArgs a, u32 own, u32 leaf, u32 wanted) {
    const u32 quick = quick_key(a.key), sure_below = quick > SLACK ? quick - SLACK : 0;
    u32 keys[LEAF], floor = 0, sure = 0;
    u32 close = wanted & VARIANT(measure_points)(a.walk, VARIANT(point_at)(a, own), VARIANT(group_at)(a, own), leaf * LEAF, quick + SLACK, keys, &floor);
    if (close == 0) return 0;
    UNROLLED for (u32 i = 0; i < LEAF; i++) sure |= (u32)(keys[i] < sure_below) << i;
    for (u32 doubtful = close & ~sure; doubtful != 0; doubtful &= doubtful - 1) {
        if (VARIANT(key_between)(a, own, leaf * LEAF + lowest_one(doubtful)) > a.key) close ^= 1u << lowest_one(doubtful);
    }
    return close;
}

// Goes straight down to a leaf, and notes the near branches beside the way: all, or only the lower ones.
DEVICE struct Trail VARIANT(start_at_leaf)(const struct RadiusArgs a, u32 own, u32 leaf, bool only_lower) {
    struct Trail trail = {0, 0, 0};
    for (u32 level = a.levels, node = 0; level-- > 0;) {
        const u32 way = leaf >> 3 * level & (FAN - 1), beside = only_lower ? (1u << way) - 1 : ~(1u << way);
        enter_node(&trail, node, beside ? VARIANT(near_branches)(a, own, node) & beside : 0);
        node = FAN * node + way + 1;
    }
    return trail;
}

// NONE at the end of the walk.
DEVICE u32 VARIANT(next_leaf)(const struct RadiusArgs a, u32 own, struct Trail* trail) {
    while (trail->pending != 0 || trail->spilled != 0) {
        while (trail->pending % (1u << FAN) == 0) leave_node(trail);
        const u32 way = highest_one(trail->pending % (1u << FAN)), branch = FAN * trail->node + way;
        trail->pending ^= 1u << way;
        // Even an empty branch is near if the quick key of the radius overflows.
        if (a.walk.tree.lowest_ids[branch] == NONE) continue;
        if (branch >= a.walk.tree.first_leaf) return branch - a.walk.tree.first_leaf;
        enter_node(trail, branch + 1, VARIANT(near_branches)(a, own, branch + 1));
    }
    return NONE;
}

// Without a total, a point counts itself.
TYPED_VECTOR_STEP(VARIANT(count_close), RadiusArgs) {
    item += a.walk.first_item;
    const u32 own = item;
    if (item >= a.walk.tree.count || (a.total && atomic_load(a.total) > a.most_pairs)) return;
    struct Trail trail = VARIANT(start_at_leaf)(a, own, own / LEAF, a.total != 0);
    u32 count = 0, reported = 0;
    for (u32 leaf = own / LEAF; leaf != NONE; leaf = VARIANT(next_leaf)(a, own, &trail)) {
        count += count_ones(VARIANT(close_points)(a, own, leaf, points_before(leaf, a.total ? own : a.walk.tree.count)));
        if (count >= a.enough) break;
        if (!a.total || count - reported < COUNTED_PORTION) continue;
        reported += COUNTED_PORTION;
        if (atomic_add(a.total, (u64)COUNTED_PORTION) > a.most_pairs) break;
    }
    a.counts[own] = count;
}

TYPED_VECTOR_STEP(VARIANT(list_close), RadiusArgs) {
    item += a.walk.first_item;
    if (item >= a.walk.query_count) return;
    const u32 own = a.first_query + item;
    struct Trail trail = VARIANT(start_at_leaf)(a, own, own / LEAF, true);
    u64 place = a.counts[own];
    for (u32 leaf = own / LEAF; leaf != NONE; leaf = VARIANT(next_leaf)(a, own, &trail)) {
        for (u32 close = VARIANT(close_points)(a, own, leaf, points_before(leaf, own)); close != 0; close &= close - 1, place++) {
            const u32 other = leaf * LEAF + lowest_one(close);
            const u64 id = a.walk.tree.ids[own], other_id = a.walk.tree.ids[other];
            a.pairs[place] = lower_of(id, other_id) << 32 | higher_of(id, other_id);
            a.keys[place] = VARIANT(key_between)(a, own, other);
        }
    }
}

// Joins each core point to the close ones at lower positions. A walk that meets many stops, and goes on in
// a later round, when labels let it pass over whole branches that are in its own set by then.
TYPED_VECTOR_STEP(VARIANT(join_close), RadiusArgs) {
    item += a.walk.first_item;
    const u32 own = item;
    if (item >= a.walk.tree.count || a.leaves_left[own] == 0 || (a.cores && !has_flag(a.cores, own))) return;
    u32 leaf = lower_of(a.leaves_left[own] - 1, own / LEAF), root = own;
    struct Trail trail = VARIANT(start_at_leaf)(a, own, leaf, true);
    for (u64 meetings = 0; leaf != NONE && meetings < a.most_meetings; leaf = VARIANT(next_leaf)(a, own, &trail)) {
        const u32 cores = a.cores ? a.cores[leaf / (64 / LEAF)] >> leaf % (64 / LEAF) * LEAF : NONE;
        u32 close = VARIANT(close_points)(a, own, leaf, cores & points_before(leaf, own));
        meetings += 1 + count_ones(close);
        for (; close != 0; close &= close - 1) {
            const u32 parent = relaxed_load(&a.parents[leaf * LEAF + lowest_one(close)]);
            if (parent != root) root = join_members(a.parents, root, parent);
        }
    }
    a.leaves_left[own] = leaf + 1;
    if (leaf != NONE) relaxed_store(a.is_unfinished, 1);
}

#undef IS_GENERAL
#undef VARIANT
