#!/usr/bin/env bash
# Runs the tests that need no GPU; with --gpu, those that do as well.
# MST_CLUSTER_DATA adds the tests on published data sets.
set -euo pipefail
[ -z "${MST_CLUSTER_DATA:-}" ] || MST_CLUSTER_DATA=$(realpath "$MST_CLUSTER_DATA")
source "$(dirname "$0")/environment.sh"
require test

left_out=()
[ "${1:-}" = --gpu ] || left_out+=(--skip ::gpu::)
[ -n "${MST_CLUSTER_DATA:-}" ] || left_out+=(--skip real_data)

cargo test --workspace --locked -- --include-ignored "${left_out[@]}"
pytest --quiet tests/python
