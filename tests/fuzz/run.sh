#!/bin/bash
# Usage: tests/fuzz/run.sh SECONDS [NAME...]
# Fuzzes each parser, or those named, for that much CPU time. Needs clang and its sanitizers.
# What the fuzzers learn stays in build/fuzz/corpus, and an input that fails in build/fuzz/finds.
# The harness hdf5 is left out, because the HDF5 library itself fails it within seconds.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:?give the CPU seconds for each parser}
names=("${@:2}")
[ $# -gt 1 ] || names=(npy market json csv observations mat octave checkpoint agent)
build=$PWD/build/fuzz

cmake -B "$build" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=None -DC3L_SANITIZE=ON \
    -DCMAKE_C_FLAGS='-O1 -g -fsanitize=fuzzer-no-link' -DC3L_CUDA=OFF -DC3L_MPI=OFF
cmake --build "$build" --target "${names[@]/#/fuzz_}"

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
ulimit -S -t "$seconds"
for name in "${names[@]}"; do
    mkdir -p "$build/corpus/$name" "$build/finds" "$scratch/$name"
    cd "$scratch/$name"
    time OMP_NUM_THREADS=1 "$build/tests/fuzz/fuzz_$name" -max_len=5000 -malloc_limit_mb=64 \
        -timeout=60 -use_value_profile=1 -print_final_stats=1 -artifact_prefix="$build/finds/$name-" \
        "$build/corpus/$name" "$build/tests/fuzz/seeds/$name"
done
