// The steps of colouring, for any device, any problem and any share of a graph.

#include "color/classes.h"
#include "color/ghosts.h"
#include "color/peeling.h"
#include "color/readings.h"
#include "color/stars.h"
#include "color/stencils.h"
#include "color/waves.h"
