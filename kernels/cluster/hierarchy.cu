// From a tree to its dendrogram, and from that to HDBSCAN's clusters.

#include "cluster/condensing.h"
#include "cluster/cuts.h"
#include "cluster/dendrogram.h"
#include "cluster/mst_knn.h"
#include "cluster/spreading.h"
