#!/usr/bin/env bash
# Usage: exports.sh HEADER LIBRARY
# The library exports the header's functions, and nothing else.
set -euo pipefail

declared=$(tr '\n' ' ' <"$1" | grep -oE 'TRACER_API [a-z][^;(#]*\(' | grep -oE 'tracer_\w+\($' |
  tr -d '(' | sort)
exported=$(nm --dynamic --defined-only "$2" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)
diff -u --label declared --label exported <(echo "$declared") <(echo "$exported")
