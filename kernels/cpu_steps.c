// Every step, as a function for the CPU. See common/steps.h.

#include "cluster/hierarchy.cu"
#include "color/worklists.cu"
#include "device/arrays.cu"
#include "engine/multilevel.cu"
#include "mst/filters.cu"
#include "points/cells.cu"
#include "points/domains.cu"
#include "points/inverted.cu"
#include "points/recasting.cu"
#include "points/sketches.cu"
#include "points/spanning.cu"
#include "points/spatial.cu"
