// Every step, as a function for the CPU. See common/steps.h.

#include "device/arrays.cu"
#include "engine/multilevel.cu"
#include "mst/pieces.cu"
