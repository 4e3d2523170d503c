# shellcheck shell=bash
# What the scripts that build the bindings share. Source it from the project's root.

# shellcheck source=.ci/common.sh
source .ci/common.sh
# shellcheck source=bindings/rust/toolchain.sh
source bindings/rust/toolchain.sh

build=$(realpath "${BUILD_DIR:-build}")
programs=$build/bindings
export CARGO_TARGET_DIR=$programs/cargo CARGO_INCREMENTAL=0

# Has compilers and programs find the library in $BUILD_DIR, which must be built.
use_built_library() {
  if [[ ! -e $build/capi/libtracer.so ]]; then
    echo "There is no library in $build. Run ./dev build first." >&2
    return 1
  fi
  export PKG_CONFIG_PATH=$build/meson-uninstalled LD_LIBRARY_PATH=$build/capi
  mkdir -p "$programs"
}

# Compiles SOURCE to PROGRAM.
compile_c() {
  local flags
  read -ra flags < <(pkg-config --cflags --libs tracer)
  gcc -O2 -Wall -Wextra -Werror -o "$2" "$1" "${flags[@]}"
}

# Compiles the Go binding's PACKAGE to PROGRAM.
compile_go() {
  # shellcheck source=bindings/go/toolchain.sh
  source bindings/go/toolchain.sh
  need_go
  key_go_cache
  go build -C bindings/go -buildvcs=false -o "$2" "./$1"
}
