#!/usr/bin/env bash
# Builds the wheel and a binary archive into dist/, for glibc 2.17 and later, and tries both.
# Zig is the C compiler, because it can link against an older glibc than this machine's.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
require release

target=$(uname -m)-unknown-linux-gnu
rm -f dist/mst_cluster-*.whl
maturin build --release --zig --compatibility manylinux2014 --target "$target" --out dist \
    --target-dir target/wheel
cargo zigbuild --release --locked --bin mst-cluster --target "$target.2.17" --target-dir target/archive

program=$PWD/target/archive/$target/release/mst-cluster
name=$("$program" --version | tr ' ' -)-$target
trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT
mkdir "$trial/$name"
cp -r "$program" README.md CHANGELOG.md LICENSE-* docs "$trial/$name"
install -D -m 644 -t "$trial/$name/configs" configs/*.toml
tar -czf "dist/$name.tar.gz" -C "$trial" "$name"

python -m venv "$trial/venv"
"$trial/venv/bin/pip" install --quiet dist/mst_cluster-*.whl
for command in "$trial/venv/bin/mst-cluster" "$trial/$name/mst-cluster"; do
    "$command" run "$trial/$name/configs/demo.toml"
done
# With NumPy alone, and then as NetworkX's back end.
"$trial/venv/bin/python" -I -c 'import mst_cluster as m; assert m.minimum_spanning_tree(([0], [1], [2])).total_weight == 2'
"$trial/venv/bin/pip" install --quiet networkx
"$trial/venv/bin/python" -I -c 'import networkx as nx; nx.minimum_spanning_tree(nx.path_graph(3), backend="mst_cluster")'
ls -l dist
