#!/usr/bin/env bash
# Usage: meson test -C build --wrapper "$PWD/scripts/emulate.sh CPU"
# Runs each test on an x86-64 CPU that qemu emulates, such as Nehalem or Haswell. A test that is a
# script runs natively, and starts its programs through MESON_EXE_WRAPPER, as in a cross build.

emulator=(qemu-x86_64 -cpu "$1,check=off")
shift
if [[ $(head -c 4 "$1") == $'\x7fELF' && ${2-} != *.sh ]]; then
    exec "${emulator[@]}" "$@"
fi
MESON_EXE_WRAPPER=${emulator[*]} exec "$@"
