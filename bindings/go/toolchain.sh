# shellcheck shell=bash
# Source it from the project's root, after .ci/common.sh.

# The checks use this series of Go, which is the one that this staticcheck reads. The binding's own
# minimum is in go.mod, and go vet holds it to that.
go_fetched=1.26.8
staticcheck_version=v0.8.2
go_tools=${XDG_CACHE_HOME:-$HOME/.cache}/tracer

# Leaves that Go on PATH. Debian 12's own is not, and cannot switch toolchains by
# itself, but it can fetch one from the module proxy and check it against the checksum database.
need_go() {
  need gcc libc6-dev=/usr/include/stdlib.h pkg-config
  is_present go && [[ $(cd / && go env GOVERSION) == "go${go_fetched%.*}".* ]] && return
  local root=$go_tools/go$go_fetched module
  if [[ ! -x $root/bin/go ]]; then
    need golang-go=go ca-certificates=/etc/ssl/certs/ca-certificates.crt
    echo "Installing Go $go_fetched in $root"
    module=golang.org/toolchain@v0.0.1-go$go_fetched.linux-$(go env GOHOSTARCH)
    (cd / && go mod download "$module")
    rm -rf "$root" "$root.part"
    mkdir -p "${root%/*}"
    cp -R --no-preserve=mode "$(go env GOMODCACHE)/$module" "$root.part"
    # A module keeps no file modes, and may hold no go.mod but its own.
    chmod -R +x "$root.part"/{bin,pkg/tool}
    find "$root.part" -name _go.mod -execdir cp _go.mod go.mod \;
    mv "$root.part" "$root"
  fi
  unset GOROOT
  export PATH=$root/bin:$PATH
}

need_staticcheck() {
  local -x GOBIN=$go_tools/staticcheck-$staticcheck_version
  [[ -x $GOBIN/staticcheck ]] ||
    (cd / && go install "honnef.co/go/tools/cmd/staticcheck@$staticcheck_version")
  export PATH=$GOBIN:$PATH
}

# Go's cache knows neither what pkg-config says nor what the header holds, so it is told.
key_go_cache() {
  local flags key
  read -ra flags < <(pkg-config --cflags --libs tracer)
  key=$({ echo "${flags[*]}" && gcc -E -dD "${flags[@]}" - <<<'#include <tracer.h>'; } | cksum)
  export CGO_CPPFLAGS=-DTRACER_BUILD=${key%% *}
}
