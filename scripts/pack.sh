#!/usr/bin/env bash
# Packs the program, its tests and the Python package into dist/pack, for a GPU machine without
# Rust. There, run
#   dist/pack/tests --ignored ::gpu:: --skip real_data
set -euo pipefail
source "$(dirname "$0")/environment.sh"

tests=$(build_everything --message-format json-render-diagnostics | python -c '
import json, sys
print(*(m["executable"] for m in map(json.loads, sys.stdin) if m.get("target", {}).get("name") == "suite"))')
rm -rf dist/pack
mkdir -p dist/pack
cp "$tests" dist/pack/tests
cp -r target/release/mst-cluster python/mst_cluster python/mst_cluster_networkx dist/pack/
ls -l dist/pack
