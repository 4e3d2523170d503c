# shellcheck shell=bash
# Source it from the project's root, after .ci/common.sh.

rust_minimum=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' bindings/rust/Cargo.toml)

has_recent_rust() {
  local version
  version=$(rustc --version 2>/dev/null) || return
  printf '%s\n' "rustc $rust_minimum" "$version" | sort -CV &&
    cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null
}

# Leaves a Rust that is recent enough on PATH, with clippy and rustfmt. Debian 12's `rustc` is not,
# but its `rustc-web` is.
need_rust() {
  need gcc libc6-dev=/usr/include/stdlib.h pkg-config ca-certificates=/etc/ssl/certs/ca-certificates.crt
  has_recent_rust && return
  local package packages=()
  for package in rustc-web cargo-web rust-web-clippy rustfmt-web; do
    packages+=("$package=/usr/share/doc/$package")
  done
  # Ahead of an old one from rustup.
  export PATH=/usr/bin:$PATH
  has_recent_rust || need "${packages[@]}" || true
  has_recent_rust && return
  echo "Install Rust $rust_minimum or later, with clippy and rustfmt: https://rustup.rs" >&2
  return 1
}
