# shellcheck shell=bash
# What ./dev and the scripts here share. Source it from the project's root.

# Whether a program, a pkg-config MODULE.pc or a /file is here, however it was installed.
is_present() {
  case $1 in
    *.pc) pkg-config --exists "${1%.pc}" 2>/dev/null ;;
    /*) [[ -e $1 ]] ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# Installs each PACKAGE[=WHAT_IT_PROVIDES] that is missing.
need() {
  local entry missing=() as_root=()
  for entry; do
    is_present "${entry#*=}" || missing+=("${entry%%=*}")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  if ! is_present apt-get || ! is_present "${as_root[0]:-apt-get}"; then
    echo "Install these Debian packages, or your system's equivalents: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}${as_root[0]:+ (with sudo)}"
  # Once is enough for this script and those it runs. One unreachable source need not stop the others.
  [[ -n ${TRACER_APT_IS_UPDATED:-} ]] || "${as_root[@]}" apt-get update -qq || true
  export TRACER_APT_IS_UPDATED=1
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# With its sanitizers, and the tools that read their reports and its line counts.
need_clang() {
  need ccache clang-19 llvm-19=llvm-cov-19 \
    libclang-rt-19-dev=/usr/lib/llvm-19/lib/clang/19/include/sanitizer
}

# The project's own files that pass these `find` tests, each ended by a NUL.
sources() {
  find . -type d \( -name .git -o -name node_modules -o -path ./subprojects \
    -o -exec test -d '{}/meson-private' \; -o -exec test -e '{}/CACHEDIR.TAG' \; \) \
    -prune -o -type f \( "$@" \) -print0
}

c_sources() { sources -name '*.[ch]' -o -name '*.[ch]pp'; }
