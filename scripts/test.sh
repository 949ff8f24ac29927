#!/usr/bin/env bash
# Runs the tests that need no GPU; with --gpu, those that do as well. Further flags go to cargo.
# MST_CLUSTER_DATA adds the tests on published data sets.
set -euo pipefail
[ -z "${MST_CLUSTER_DATA:-}" ] || MST_CLUSTER_DATA=$(realpath "$MST_CLUSTER_DATA")
source "$(dirname "$0")/environment.sh"
require test kernels

left_out=()
markers="not gpu"
if [ "${1:-}" = --gpu ]; then shift; markers=""; else left_out+=(--skip ::gpu::); fi
[ -n "${MST_CLUSTER_DATA:-}" ] || left_out+=(--skip real_data)

build_everything "$@"
cargo test --release --locked --workspace "$@" -- --include-ignored "${left_out[@]}"
PYTHONPATH="$PWD/python" pytest --quiet -m "$markers" tests/python
