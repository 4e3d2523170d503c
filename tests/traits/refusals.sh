#!/usr/bin/env bash
# Usage: refusals.sh SOURCE_ROOT COMPILER...
# A policy that may spin compiles only for a target where spinning is safe.
set -euo pipefail
cd "$1"
shift
compiler=("$@" -std=c++23 -fsyntax-only -Iinclude -Isrc/bare/config -x c++ -)

refused_unless_spinning_is_safe() {
  local message=$1 source=$2 errors
  shift 2
  "${compiler[@]}" "$@" -DTRACER_SPIN_WAIT_SAFE=true <<<"$source"
  if errors=$("${compiler[@]}" "$@" <<<"$source" 2>&1) || [[ $errors != *"$message"* ]]; then
    echo "Expected \"$message\" from: $source" >&2
    echo "$errors" >&2
    exit 1
  fi
}

spin_lock='struct spin_lock_t {
  static constexpr bool kMaySpin = true, kExcludesThreads = true, kExcludesInterrupts = false;
  void lock() noexcept;
  void unlock() noexcept;
};'

refused_unless_spinning_is_safe 'this slot may spin' '#include <tracer/graph/slot.hpp>' \
  -DTRACER_SLOT=hazard_slot_t
refused_unless_spinning_is_safe 'this guard may spin' "$spin_lock
#include <tracer/mem/guard.hpp>" -DTRACER_GUARD=spin_lock_t
refused_unless_spinning_is_safe 'this guard may spin' "$spin_lock
#include <tracer/mem/heap_source.hpp>
#include <tracer/mem/synchronized_source.hpp>
tr::mem::synchronized_source_t<tr::mem::heap_source_t, spin_lock_t> source;"
