// Disjoint sets that many items join at once. A parent is lower than its child and only ever falls, so a
// set's root is its lowest member.
#pragma once

#include "common/steps.h"

DEVICE u32 root_of(u32* parents, u32 member) {
    for (;;) {
        const u32 parent = atomic_load(&parents[member]), grandparent = atomic_load(&parents[parent]);
        if (parent == grandparent) return parent;
        atomic_lower(&parents[member], grandparent);
        member = grandparent;
    }
}

// It returns the root that the two then had.
DEVICE u32 join_members(u32* parents, u32 u, u32 v) {
    for (;;) {
        u = root_of(parents, u);
        v = root_of(parents, v);
        const u32 low = u < v ? u : v, high = u ^ v ^ low;
        if (low == high || atomic_swap_if(&parents[high], high, low) == high) return low;
    }
}
