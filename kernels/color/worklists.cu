// The steps of colouring, for any device, any problem and any share of a graph.

#include "color/classes.h"
#include "color/ghosts.h"
#include "color/peeling.h"
#include "color/waves.h"
