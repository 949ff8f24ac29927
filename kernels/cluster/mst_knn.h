// MST-kNN's test of a tree's edges.
#pragma once

#include "common/steps.h"

struct KnnEdgesArgs {
    const u32* u;
    const u32* v;
    const u32* others;
    // Of each list's `width` places, the first `k` count.
    u64 width;
    u64 k;
};

FLAG_STEP(flag_listed_edges, KnnEdgesArgs) {
    const u32 u = a.u[item], v = a.v[item];
    for (u64 place = 0; place < a.k; place++) {
        if (a.others[u * a.width + place] == v || a.others[v * a.width + place] == u) return true;
    }
    return false;
}
