#!/usr/bin/env bash
# Fails with advice unless the Rust that Cargo.toml asks for, and a linker, are installed.
set -euo pipefail

needed=$(sed -n 's/^rust-version = "1\.\([0-9]*\)".*/\1/p' "$(dirname "$0")/../Cargo.toml")

if ! version=$(cargo --version 2>/dev/null); then
    cat >&2 <<END
credspan's core is compiled from Rust, and no working cargo is on your PATH.
Install Rust 1.$needed or later from https://rustup.rs, open a new terminal, and try again:

    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh

END
    exit 1
fi

if (($(cut -d. -f2 <<<"$version") < needed)); then
    echo "credspan needs Rust 1.$needed or later, and this is $version." >&2
    echo "Run 'rustup update stable', or install a current Rust from https://rustup.rs." >&2
    exit 1
fi

if ! cc --version >/dev/null 2>&1; then
    echo "Rust links with the system's C compiler, and no working cc is on your PATH." >&2
    echo "Debian, Ubuntu: apt-get install build-essential. macOS: xcode-select --install." >&2
    exit 1
fi
