#!/usr/bin/env bash
# Usage: meson test -C build --timeout-multiplier 10 --wrapper "$PWD/scripts/emulate.sh CPU"
# Runs each test on an x86-64 CPU that qemu emulates, such as Nehalem or Haswell. A test that is a
# script runs natively, and starts its programs through MESON_EXE_WRAPPER, as in a cross build.

emulator=(qemu-x86_64 -cpu "$1,check=off")
export MESON_EXE_WRAPPER=${emulator[*]}
unset OPENBLAS_CORETYPE # it would name kernels for the host, which the emulated CPU may lack
shift
[[ $1 != *.sh && ${2-} != *.sh ]] || exec "$@"
exec "${emulator[@]}" "$@"
