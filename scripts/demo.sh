#!/usr/bin/env bash
# Builds target/release/mst-cluster and runs configs/demo.toml. Flags are passed on.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

build --bins
target/release/mst-cluster run configs/demo.toml "$@"
