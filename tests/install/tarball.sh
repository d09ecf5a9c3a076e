#!/usr/bin/env bash
# A release tarball builds and installs, and all that it installs works once the sources are gone.

# shellcheck source=tests/install/setup.bash
source "$(dirname "$0")/setup.bash"

install_from_tarball() {
    git clone --quiet "$root" checkout
    configure checkout checkout/build
    quietly meson dist -C checkout/build --no-tests
    mkdir source
    tar -xf checkout/build/meson-dist/gradstep-*.tar.xz -C source --strip-components 1
    rm -rf checkout
    install_from source -Dprograms=enabled -Dtests=disabled
    rm -rf source
}

check_libraries() {
    local version shared=prefix/lib/libgradstep.so
    version=$(pkg-config --modversion gradstep)
    [[ -f $shared.$version ]] || fail "there is no $shared.$version"
    [[ $(readelf --dynamic $shared) == *"[libgradstep.so.${version%%.*}]"* ]] || fail "wrong soname"

    diff <(nm --dynamic --defined-only --just-symbols $shared | sort) \
        <(cpp -P prefix/include/gradstep.h | grep -v ^typedef | grep -o '\bgradstep_[a-z_]*(' |
            tr -d '(' | sort -u) || fail "the shared library's exports are not the header's functions"
    ! nm --extern-only --defined-only --just-symbols prefix/lib/libgradstep.a |
        grep -v '^gradstep_' || fail "the static library has names outside gradstep_*"

    strip $shared -o stripped.so
    (($(wc -c <stripped.so) < 1500000)) || fail "the stripped library is over 1.5 MB"
}

check_headers() {
    local header strict=(-fsyntax-only -Wall -Wextra -pedantic -Werror)
    for header in prefix/include/gradstep{,_plugin}.h; do
        gcc -std=c99 "${strict[@]}" -x c "$header"
        g++ -std=c++11 "${strict[@]}" -x c++ "$header"
    done
}

check_consumers() {
    with_pkg_config gcc --static -static
    expect_step 2 ./consumer
    with_pkg_config g++ "" -Wl,-rpath,"$scratch/prefix/lib"
    expect_step 2 ./consumer
    quietly cmake -G Ninja -S "$consumer" -B cmake
    compile cmake
    expect_step 2 cmake/consumer
}

check_programs() {
    local PATH=$scratch/prefix/bin:$PATH plot
    quietly gradstep-bench --rule adam --size 1K,4K --threads 1 --out bench.csv
    quietly gradstep-report bench.csv --html report.html
    gradstep-report bench.csv --among | grep -q zen-1
    quietly gradstep-train --surface ravine --plot ravine.svg --out ravine.csv
    quietly gradstep-smooth ravine.csv --column loss --beta 0.9 --plot smooth.svg
    for plot in report.html ravine.svg smooth.svg; do
        grep -q '<svg\|image/svg' $plot || fail "$plot has no plot"
    done
}

install_from_tarball
check_libraries
check_headers
check_consumers
check_programs
