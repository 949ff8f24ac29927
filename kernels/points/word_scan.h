// The part of word_scans.h that is compiled for each width of vectors. Two vectors of queries meet
// SCANNED_REFERENCES references, and stop once every score is past its limit.

#define Words VARIANT(Words)
#define Floats VARIANT(Floats)
#define Integers VARIANT(Integers)
#define LANES (VECTOR_BYTES / 4)
typedef u32 Words __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef int Integers __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

#define EACH_PAIR _Pragma("GCC unroll 8") for (u32 pair = 0; pair < 2 * SCANNED_REFERENCES; pair++)
// The lanes of the pair's queries, in an array that starts at the first query.
#define OWN(Type, values) (*(const Type*)((values) + pair % 2 * LANES))
#define SCORES(pair) VARIANT(as_floats)(form, scores[pair])

WITH_VECTORS DEVICE Floats VARIANT(as_floats)(u32 form, Words scores) {
    if (form >= MISMATCHES) return __builtin_convertvector((Integers)scores, Floats);
    return (Floats)scores;
}

// `form` is the norm, but SETS for any rows of one layer.
WITH_VECTORS DEVICE void VARIANT(scan_pairs)(const struct ScanWordsArgs* a, struct Wanted* wanted, u32 form, u32 first_query, u32 first_reference) {
    const u32 layers = form == SETS ? 1 : a->rows.layers, steps = form >= MISMATCHES ? (a->rows.dimensions + 31) / 32 : a->rows.dimensions;
    const u32 *own = a->query_words + first_query / STRIP * a->words * STRIP + first_query % STRIP, *others[SCANNED_REFERENCES];
    u32 references[SCANNED_REFERENCES], lasts[SCANNED_REFERENCES];
    _Pragma("GCC unroll 4") for (u32 place = 0; place < SCANNED_REFERENCES; place++) {
        references[place] = lower_of(first_reference + place, a->ids_length - 1);
        others[place] = form >= MISMATCHES ? row_of(a->rows, a->ids[references[place]]).values : a->reference_words + references[place] * a->words;
        lasts[place] = others[place][form >= MISMATCHES ? 0 : steps];
    }
    Floats limits[2 * SCANNED_REFERENCES];
    Words scores[2 * SCANNED_REFERENCES];
    EACH_PAIR {
        const float last = form >= MISMATCHES ? (float)lasts[pair / 2] : float_of(lasts[pair / 2]);
        limits[pair] = OWN(Floats, wanted->bases + first_query) + OWN(Floats, wanted->slopes + first_query) * last;
        scores[pair] = (Words){0};
    }
    // All ones are NaN, which no score is within.
    if (a->filter.groups) EACH_PAIR {
        const float core = a->filter.cores ? a->filter.cores[references[pair / 2]] : 0;
        const Integers is_barred = (OWN(Words, wanted->groups + first_query) == a->filter.groups[references[pair / 2]]) | (OWN(Floats, wanted->bounds + first_query) < core);
        limits[pair] = (Floats)((Integers)limits[pair] | is_barred);
    }
    u32 near = 0;
    // Two sets differ in at least as many members as their sizes do.
    if (form == SETS && a->rows.norm == SETS) {
        EACH_PAIR {
            const Floats gap = __builtin_convertvector((Integers)(OWN(Words, wanted->lasts + first_query) - lasts[pair / 2]), Floats);
            near |= lanes_within((Floats)((Words)gap & 0x7fffffff), limits[pair]);
        }
        if (!near) return;
    }

    const u32 steps_between_looks = form >= MISMATCHES ? BLOCK_GROUPS : 64;
    for (u32 first = 0; first < steps; first += steps_between_looks) {
        const u32 end = lower_of(first + steps_between_looks, steps);
        if (form >= MISMATCHES) {
            Words counts[2 * SCANNED_REFERENCES];
            EACH_PAIR counts[pair] = (Words){0};
            for (u64 word = BLOCK_GROUPS + first * layers, group = first; group < end; group++, word++, own += STRIP) {
                Words unequal[2 * SCANNED_REFERENCES];
                u64 at = word;
                EACH_PAIR unequal[pair] = OWN(Words, own) ^ others[pair / 2][at];
                if (form == MISMATCHES) {
                    for (u32 layer = 1; own += STRIP, at += BLOCK_GROUPS, layer + 1 < layers; layer++) {
                        EACH_PAIR unequal[pair] |= OWN(Words, own) ^ others[pair / 2][at];
                    }
                    EACH_PAIR unequal[pair] &= OWN(Words, own) & others[pair / 2][at];
                }
                EACH_PAIR counts[pair] += partial_counts(unequal[pair]);
            }
            EACH_PAIR scores[pair] += whole_counts(counts[pair]);
        } else {
            for (u64 axis = first; axis < end; axis++, own += STRIP) {
                EACH_PAIR {
                    const Floats gap = (Floats)((Words)(OWN(Floats, own) - float_of(others[pair / 2][axis])) & 0x7fffffff);
                    if (form == LARGEST) scores[pair] = (Words)larger_lanes((Floats)scores[pair], gap);
                    else scores[pair] = (Words)((Floats)scores[pair] + gap);
                }
            }
        }
        near = 0;
        EACH_PAIR near |= lanes_within(SCORES(pair), limits[pair]);
        if (!near) return;
    }

    u32 found[2 * SCANNED_REFERENCES][LANES], flags[2 * SCANNED_REFERENCES];
    EACH_PAIR *(Words*)found[pair] = scores[pair], flags[pair] = lanes_within(SCORES(pair), limits[pair]);
    for (u32 pair = 0; pair < 2 * SCANNED_REFERENCES && first_reference + pair / 2 < a->ids_length; pair++) {
        for (; flags[pair] != 0; flags[pair] &= flags[pair] - 1) {
            const u32 lane = lowest_one(flags[pair]);
            consider_score(a, wanted, first_query + pair % 2 * LANES + lane, first_reference + pair / 2, found[pair][lane], lasts[pair / 2]);
        }
    }
}

WITH_VECTORS DEVICE void VARIANT(scan_tiles_of)(const struct ScanWordsArgs* a, struct Wanted* wanted, u32 form) {
    for (const u32* tile = a->tiles; tile < a->tiles + a->tiles_length; tile++) {
        for (u32 query = 0; query < a->query_ids_length; query += 2 * LANES) {
            const u64 first = (u64)*tile * TILE, end = lower_of(first + TILE, a->ids_length);
            for (u64 reference = first; reference < end; reference += SCANNED_REFERENCES) VARIANT(scan_pairs)(a, wanted, form, query, reference);
        }
    }
}

WITH_VECTORS static void VARIANT(scan_tiles)(const struct ScanWordsArgs* restrict a, struct Wanted* wanted) {
    if (a->rows.layers == 1) VARIANT(scan_tiles_of)(a, wanted, SETS);
    else if (a->rows.layers) VARIANT(scan_tiles_of)(a, wanted, MISMATCHES);
    else if (a->rows.norm == LARGEST) VARIANT(scan_tiles_of)(a, wanted, LARGEST);
    else VARIANT(scan_tiles_of)(a, wanted, ABSOLUTE);
}

#undef Words
#undef Floats
#undef Integers
#undef LANES
#undef EACH_PAIR
#undef OWN
#undef SCORES
#undef VECTOR_BYTES
#undef VARIANT
#undef WITH_VECTORS
#undef partial_counts
#undef whole_counts
#undef lanes_within
#undef larger_lanes
