#!/usr/bin/env bash
# Lays out the Python package in BUILD/python as its wheel is, in links: link.sh BUILD
set -euo pipefail
build=$(realpath "${1:?usage: link.sh BUILD}")
root=$(realpath "$(dirname "$0")/../..")
rm -rf "$build/python"
mkdir -p "$build/python/c3l"
ln -s "$root"/src/python/c3l/*.py "$root/include" "$build/lib" "$build/python/c3l"
