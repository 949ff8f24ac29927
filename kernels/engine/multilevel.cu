// The steps of the multilevel partitioner. A level is a list of weighted edges in no order. All
// sums are of integers, so every device gives the same partition.

#include "engine/coarsening.h"
#include "engine/quotient.h"
#include "engine/refinement.h"
