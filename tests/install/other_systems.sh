#!/usr/bin/env bash
# The scripts and the build where this is not Debian 12. Made-up commands stand in for each system's.

# shellcheck source=tests/install/setup.bash
source "$(dirname "$0")/setup.bash"

git clone --quiet "file://$root" source

# new_system COMMAND...: a PATH with those real commands, and the few that any system has.
new_system() {
    local name
    rm -rf bin calls source/build
    mkdir bin
    touch calls
    for name in awk bash cat dirname env find grep head mkdir sed sh sort tail touch tr uname "$@"; do
        ln -s "$(command -v "$name")" bin
    done
}

# pretend COMMAND [CODE]: it notes its arguments in the file `calls`, and runs the code.
pretend() {
    rm -f "bin/$1"
    printf '#!/bin/sh\necho "%s $*" >>"%s/calls"\n%s\n' "$1" "$scratch" "${2-}" >"bin/$1"
    chmod +x "bin/$1"
}

has() { grep -Eq -- "$2" "$1" || fail "$1 lacks \"$2\": $(cat "$1")"; }
run() { PATH=$scratch/bin "source/scripts/$1" "${@:2}" >out 2>&1; }

# refused MESSAGE SCRIPT
refused() {
    ! run "$2" || fail "$2 went on: $(cat out)"
    has out "$1"
    ! grep -E 'apt-get install|unknown target' calls out || fail "$2 stopped too late"
}

ubuntu_22_04() {
    new_system
    pretend apt-get
    pretend dpkg 'echo amd64'
    pretend dpkg-query
    pretend sudo '"$@"'
    # shellcheck disable=SC2016
    pretend apt-cache 'case $2 in meson) echo "  Candidate: 0.61.2-1" ;; *) echo "  Candidate: 1.6.1-1" ;; esac'
    refused 'needs meson 1.0 or later, and the system has 0.61.2' run.sh
    pretend meson 'echo 1.10.0'
    refused 'needs libbenchmark-dev 1.7.1 or later, and the system has 1.6.1' test.sh
}

macos() {
    new_system
    mkdir -p homebrew/opt/hwloc
    pretend uname 'echo Darwin'
    refused 'needs Homebrew' test.sh
    pretend brew "echo '$scratch/homebrew'"
    # shellcheck disable=SC2016
    pretend meson 'echo "$CPPFLAGS $LDFLAGS $PKG_CONFIG_PATH $PATH" >environment'
    pretend ninja
    run test.sh || fail "test.sh failed: $(cat out)"
    has calls '^brew install libomp meson ninja pkgconf google-benchmark jansson libcsv .*cmocka openblas'
    has calls '^meson test'
    has environment 'homebrew/include .*homebrew/lib .*/opt/openblas/lib/pkgconfig .*gnu-sed/libexec/gnubin'
    refused "doesn't run on macOS" lint.sh
    # Its bash is version 3.2.
    ! git -C source grep -nE '\b(map[f]ile|read[a]rray|(declare|local) -[Agn])\b|(,,|\^\^)\}|[|][&]|[&]>>' \
        -- 'scripts/*.sh' 'tests/*.sh' ':!scripts/estimate.sh' || fail "that needs bash 4"
}

# only_packages NAME...: pkg-config knows those.
only_packages() {
    local name
    rm -rf packages
    mkdir packages
    for name; do cp "$(pkg-config --path "$name")" packages; done
}

without_apt_or_hwloc() {
    new_system ar as c++ cc ld meson ninja pkg-config
    only_packages benchmark jansson
    PKG_CONFIG_LIBDIR=$scratch/packages refused 'dependency hwloc found: NO' run.sh
}

fedora_with_mpich() {
    local include
    include=$(pkg-config --variable includedir openblas)
    new_system ar as c++ cc ld meson ninja pkg-config
    only_packages benchmark cmocka hwloc jansson zlib
    printf 'Name: mpich\nDescription: MPICH\nVersion: 4\n' >packages/mpich.pc
    mkdir -p fedora/openblas
    cp -L "$include"/{cblas.h,openblas_config.h} fedora/openblas
    echo '#error This one is not of OpenBLAS' >fedora/cblas.h
    ln -s "$(cc -print-file-name=libopenblas.so)" fedora/libopenblaso.so
    CPPFLAGS="-isystem $scratch/fedora" LDFLAGS=-L$scratch/fedora PKG_CONFIG_LIBDIR=$scratch/packages \
        PATH=$scratch/bin configure source source/build -Dprograms=enabled -Dtests=enabled -Dmpi=enabled
    compile source/build bench/train/libtraining.a.p/blas.c.o
    has source/build/build.ninja openblaso
}

ubuntu_22_04
macos
without_apt_or_hwloc
fedora_with_mpich
