#!/usr/bin/env bash
# Usage: with-aarch64.sh COMMAND...
# Runs a command with a Rust that can compile for aarch64 Linux. If yours cannot, conda-forge's is
# installed under target/, in the oldest version that Cargo.toml allows, so that is tested too.
set -euo pipefail

target=aarch64-unknown-linux-gnu
root=$(cd "$(dirname "$0")/.." && pwd)

if [[ ! -d $(rustc --print target-libdir --target $target) ]]; then
    version=$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' "$root/Cargo.toml")
    toolchain=$root/target/rust-$version
    if [[ ! -d $toolchain/lib/rustlib/$target ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "This needs Rust's aarch64 library. Run: rustup target add $target" >&2
            exit 1
        fi
        micromamba create --yes --quiet --prefix "$toolchain" --channel conda-forge \
            "rust=$version" "rust-std-$target=$version"
    fi
    export PATH=$toolchain/bin:$PATH CARGO_TARGET_DIR=$toolchain-build
fi
exec "$@"
