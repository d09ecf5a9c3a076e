#!/usr/bin/env bash
# With a C compiler and nothing else, the default build gives the library, with or without OpenMP.

# shellcheck source=tests/install/setup.bash
source "$(dirname "$0")/setup.bash"

git clone --quiet "file://$root" source
cat >bare.ini <<INI
[binaries]
cpp = 'false'
cmake = 'false'
pkgconfig = 'false'
mpicc = 'false'
INI

install_from source --native-file bare.ini
with_pkg_config gcc "" -Wl,-rpath,"$scratch/prefix/lib"
expect_step 2 ./consumer

install_from source --native-file bare.ini -Dopenmp=disabled
expect_step 1 ./consumer
[[ $(ldd consumer) != *omp.so* ]] || fail "OpenMP is linked though disabled"
