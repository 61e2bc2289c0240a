#!/usr/bin/env bash
# Times matmul_config() and sgemm_config(), generated from a folder of configs, and
# softmax_config() for 1,024 made-up entries.
# Usage: bench-lookup.sh [CONFIGS]
set -euo pipefail
root=$(dirname "$0")/..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$root/build/tune" header matmul sgemm --configs "${1:-$root/configs}" -o "$scratch/tuned.h"

entry='{"device": "made up", "arch": "sm_90", "size": {"rows": %d, "cols": %d}, "any_size": true,
    "block": [128, 1, 1], "grid": [%d, 1, 1], "shared": 0, "params": {}},'
entries=$(for i in {1..32}; do for k in {1..32}; do
    # shellcheck disable=SC2059
    printf "$entry" $((8 * i * i)) $((8 * k * k)) $((8 * i * i))
done; done)
echo "{\"format\": 1, \"spec\": \"softmax\", \"entries\": [${entries%,}]}" >"$scratch/softmax.json"
"$root/build/tune" header softmax --configs "$scratch" --allow-stale -o "$scratch/many.h" 2>/dev/null

"${CC:-cc}" -O2 -I"$scratch" -isystem "${CUDA_INCLUDE:-/usr/local/cuda/include}" \
    "$root/tools/bench_lookup.c" -o "$scratch/bench"
"$scratch/bench"
