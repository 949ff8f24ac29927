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
ls -l dist
