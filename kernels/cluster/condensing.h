// HDBSCAN's condensed tree and labels (Campello, Moulavi and Sander 2013). Merges of one height that
// touch are one split, which goes by the last of them. So nothing depends on the order of ties.
// Density is the inverse of height.
#pragma once

#include "cluster/dendrogram.h"

// A cluster of the condensed tree. Its children come before it.
struct Candidate {
    double birth;
    double death;
    // The stability over the span from birth to death, as 31 bits after the point and 31 more. Integers add
    // up alike in any order.
    u64 shares[2];
    u32 parent;
    u32 size;
};

// What selection made of a candidate.
struct Choice {
    // Of the selected cluster that it lies in, if any.
    double death;
    // The greatest density below it.
    double peak;
    // Its points are noise below this density.
    double least;
    u32 cluster;
    // Of a selected cluster.
    u32 lowest_point;
};

struct CondenseArgs {
    struct Merges merges;
    // For each merge: its split, the candidate that it lies in, and the split at which it leaves that.
    u32* splits;
    u32* homes;
    u32* exits;
    // For each split: its children that are large enough, and their points.
    u32* large_children;
    u32* staying;
    struct Ranked starts;
    struct Ranked lowest_points;
    struct Candidate* candidates;
    struct Choice* choices;
    i64* labels;
    double* probabilities;
    double* outlier_scores;
    u64 min_cluster_size;
};

DEVICE double density_at(const struct CondenseArgs a, u32 merge) { return 1 / fabs(a.merges.heights[merge]); }

DEVICE bool is_large_split(const struct CondenseArgs a, u32 merge) {
    return a.splits[merge] == merge && (a.merges.sizes[merge] >= a.min_cluster_size || a.merges.parents[merge] == NONE);
}

STEP(link_ties, CondenseArgs) {
    const u32 parent = a.merges.parents[item];
    a.splits[item] = parent != NONE && a.merges.heights[parent] == a.merges.heights[item] ? parent : item;
}

STEP(count_large_children, CondenseArgs) {
    LOOK_AHEAD(a.splits, a.merges.parents, a.merges.points - 2);
    const u32 parent = a.merges.parents[item];
    if (parent == NONE || !is_large_split(a, item)) return;
    atomic_add(&a.large_children[a.splits[parent]], 1);
    atomic_add(&a.staying[a.splits[parent]], a.merges.sizes[item]);
}

FLAG_STEP(flag_candidates, CondenseArgs) {
    const u32 parent = a.merges.parents[item];
    const bool is_large = is_large_split(a, item), is_start = is_large && (parent == NONE || a.large_children[a.splits[parent]] > 1);
    a.exits[item] = is_large ? item : parent;
    a.homes[item] = is_start ? item : parent;
    return is_start;
}

DEVICE u32 candidate_of(const struct CondenseArgs a, u32 merge) { return rank_of(a.starts, a.homes[merge]); }

STEP(describe_candidates, CondenseArgs) {
    if (!is_large_split(a, item)) return;
    struct Candidate* candidate = &a.candidates[candidate_of(a, item)];
    if (a.large_children[item] != 1) candidate->death = density_at(a, item);
    if (a.homes[item] != item) return;
    const u32 parent = a.merges.parents[item];
    candidate->birth = parent == NONE ? 0 : density_at(a, parent);
    candidate->parent = parent == NONE ? NONE : candidate_of(a, parent);
    candidate->size = a.merges.sizes[item];
}

DEVICE void add_shares(struct Candidate* candidate, u64 high, u64 low) {
    if (candidate) atomic_add(&candidate->shares[0], high), atomic_add(&candidate->shares[1], low);
}

// It sweeps, and adds up each run of one candidate first, since a large one would make all threads wait.
STEP(add_stabilities, CondenseArgs) {
    struct Candidate* last = 0;
    u64 high = 0, low = 0;
    SWEEP(merge, a.merges.points - 1) {
        if (!is_large_split(a, merge)) continue;
        struct Candidate* candidate = &a.candidates[candidate_of(a, merge)];
        if (candidate->death == candidate->birth || candidate->death == ENDLESS) continue;
        if (candidate != last) add_shares(last, high, low), last = candidate, high = low = 0;
        const u64 leaving = a.merges.sizes[merge] - (a.large_children[merge] == 1 ? a.staying[merge] : 0);
        const u64 share = (density_at(a, merge) - candidate->birth) / (candidate->death - candidate->birth) * (double)(1ull << 62);
        high += leaving * (share >> 31), low += leaving * (share % (1u << 31));
    }
    add_shares(last, high, low);
}

// Until `number_labels`, a label is the selected candidate.
STEP(score_points, CondenseArgs) {
    LOOK_AHEAD(a.exits, a.merges.point_parents, a.merges.points);
    const u32 exit = a.exits[a.merges.point_parents[item]];
    const struct Choice* choice = &a.choices[candidate_of(a, exit)];
    const double density = density_at(a, exit);
    const bool is_noise = choice->cluster == NONE || density < choice->least;
    a.labels[item] = is_noise ? -1 : (i64)choice->cluster;
    a.probabilities[item] = is_noise ? 0 : density >= choice->death ? 1 : density / choice->death;
    a.outlier_scores[item] = density >= choice->peak ? 0 : choice->peak == ENDLESS ? 1 : (choice->peak - density) / choice->peak;
    if (!is_noise && atomic_load(&a.choices[choice->cluster].lowest_point) > item) atomic_lower(&a.choices[choice->cluster].lowest_point, item);
}

FLAG_STEP(flag_lowest_points, CondenseArgs) { return a.labels[item] >= 0 && a.choices[a.labels[item]].lowest_point == item; }

STEP(number_labels, CondenseArgs) {
    if (a.labels[item] >= 0) a.labels[item] = rank_of(a.lowest_points, a.choices[a.labels[item]].lowest_point);
}
