# shellcheck shell=bash
# Sourced by the other scripts: goes to the project's root and puts its Python tools on the path.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
[ -x .venv/bin/pip ] || python3 -m venv .venv
export PATH="$PWD/.venv/bin:$PATH"

# Installs the named files of scripts/requirements.
require() {
    for group in "$@"; do
        .venv/bin/pip install --quiet --disable-pip-version-check -r "scripts/requirements/$group.txt"
    done
}

# HDF5 is built from source, with a newer CMake than many systems have.
require build

# Always the whole workspace, or cargo would build the libraries anew with other features.
build() {
    cargo build --release --locked --workspace "$@"
}

# The program, the tests and the Python module from one build, since each costs minutes.
build_everything() {
    build --lib --bins --tests "$@"
    cp target/release/lib_native.so python/mst_cluster/_native.abi3.so
}

export PYO3_BUILD_EXTENSION_MODULE=1
# NVRTC resets the locale of the process that calls it.
export PYTHONUTF8=1
