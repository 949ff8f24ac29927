#!/usr/bin/env bash
# Packs the program and its tests into dist/pack, for a GPU machine without Rust. There, run
#   dist/pack/tests --ignored ::gpu:: --skip real_data
set -euo pipefail
source "$(dirname "$0")/environment.sh"

tests=$(cargo test --release --locked --test suite --no-run --message-format json-render-diagnostics |
    python -c 'import json, sys
print(*(m["executable"] for m in map(json.loads, sys.stdin) if m.get("profile", {}).get("test")))')
mkdir -p dist/pack
cp "$tests" dist/pack/tests
cp target/release/mst-cluster dist/pack/
ls -l dist/pack
