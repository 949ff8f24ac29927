// Points that are split into domains. A domain is a box of space, and has the points that lie in it.
// Copies of a point on a face may lie on either side. Within a domain, rows are in the order of their ids.

#include "points/domains/boxes.h"
#include "points/domains/dealing.h"
#include "points/domains/tours.h"
#include "points/domains/links.h"
#include "points/domains/meetings.h"
