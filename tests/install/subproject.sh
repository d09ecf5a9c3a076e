#!/usr/bin/env bash
# A meson project gets the library from a git URL, and builds nothing else of gradstep's.

# shellcheck source=tests/install/setup.bash
source "$(dirname "$0")/setup.bash"

cp -r "$consumer" project
mkdir project/subprojects
cat >project/subprojects/gradstep.wrap <<WRAP
[wrap-git]
url = file://$root
revision = HEAD

[provide]
dependency_names = gradstep
WRAP
configure project build --force-fallback-for gradstep
compile build
expect_step 2 build/consumer

others=$(find build/subprojects -name '*.o' -not -path '*/gradstep/src/*')
[[ -z $others ]] || fail "built besides the library: $others"
