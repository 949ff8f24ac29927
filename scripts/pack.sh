#!/usr/bin/env bash
# Packs the program, its tests and the Python package into dist/pack, for a GPU machine without
# Rust. There, run
#   dist/pack/tests --ignored ::gpu:: --skip real_data
#   dist/pack/internal-tests --ignored ::gpu::
set -euo pipefail
source "$(dirname "$0")/environment.sh"

built=$(build_everything --message-format json-render-diagnostics)
tests_of() {
    python -c '
import json, sys
print(*(m["executable"] for m in map(json.loads, sys.stdin) if m.get("executable") and m["target"]["name"] == sys.argv[1]))' "$1" <<<"$built"
}
rm -rf dist/pack
mkdir -p dist/pack
cp "$(tests_of suite)" dist/pack/tests
cp "$(tests_of mst_cluster)" dist/pack/internal-tests
cp -r target/release/mst-cluster python/mst_cluster python/mst_cluster_networkx dist/pack/
ls -l dist/pack
