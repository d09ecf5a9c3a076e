# shellcheck shell=bash
# Writes a machine's /proc and /sys into the folder `machine`, as Linux lays them out, and has hwloc
# read that. Up to 32 CPUs. Sourced.

# put FILE LINE...
put() {
    local file=machine/$1
    shift
    [[ -d ${file%/*} ]] || mkdir -p "${file%/*}"
    printf '%s\n' "$@" >"$file"
}

# mask FIRST-LAST
mask() { printf -v mask %08x $(((2 << ${1#*-}) - (1 << ${1%-*}))); }

# each_cpu FIRST-LAST FILE LINE
each_cpu() {
    local cpu
    for ((cpu = ${1%-*}; cpu <= ${1#*-}; cpu++)); do put "sys/devices/system/cpu/cpu$cpu/$2" "$3"; done
}

# begin_machine ARCHITECTURE CPUS: with 64 GiB of memory, of which 60 are available.
begin_machine() {
    rm -rf machine
    export HWLOC_FSROOT=$PWD/machine HWLOC_COMPONENTS=linux,stop
    unset OMP_NUM_THREADS OMP_THREAD_LIMIT
    put proc/hwloc-nofile-info "Architecture: $1" # in place of uname
    put proc/meminfo 'MemTotal:       67108864 kB' 'MemFree:         1048576 kB' \
        'MemAvailable:   62914560 kB'
    put sys/devices/system/cpu/online "0-$(($2 - 1))"
    local cpu
    for ((cpu = 0; cpu < $2; cpu++)); do
        mask "$cpu"
        each_cpu "$cpu" topology/thread_siblings "$mask"
        each_cpu "$cpu" topology/core_id "$cpu"
    done
    socket 0 "0-$(($2 - 1))"
}

# socket NUMBER FIRST-LAST: also a NUMA node of 32 GiB, with 1 GiB free and 1 GiB of cached files.
socket() {
    mask "$2"
    each_cpu "$2" topology/core_siblings "$mask"
    each_cpu "$2" topology/physical_package_id "$1"
    put sys/devices/system/node/online "0-$1"
    put "sys/devices/system/node/node$1/cpumap" "$mask"
    put "sys/devices/system/node/node$1/meminfo" "Node $1 MemTotal:       33554432 kB" \
        "Node $1 MemFree:         1048576 kB" "Node $1 Inactive(file):  1048576 kB"
}

# cache LEVEL KIB FIRST-LAST...: one cache for each range.
cache() {
    local range folder=cache/index$(($1 - 2))
    for range in "${@:3}"; do
        mask "$range"
        each_cpu "$range" "$folder/shared_cpu_map" "$mask"
        each_cpu "$range" "$folder/level" "$1"
        each_cpu "$range" "$folder/type" Unified
        each_cpu "$range" "$folder/size" "$2K"
    done
}

# cpuinfo FIRST-LAST LINE...
cpuinfo() {
    local cpu
    for ((cpu = ${1%-*}; cpu <= ${1#*-}; cpu++)); do
        printf '%b\n' "processor\t: $cpu" "${@:2}" "" >>machine/proc/cpuinfo
    done
}

# arm_cores FIRST-LAST IMPLEMENTER PART
arm_cores() { cpuinfo "$1" "CPU implementer\t: $2" 'CPU architecture: 8' "CPU part\t: $3"; }

# x86_cores FIRST-LAST VENDOR FAMILY MODEL STEPPING [NAME]
x86_cores() {
    cpuinfo "$1" "vendor_id\t: $2" "cpu family\t: $3" "model\t\t: $4" \
        "model name\t: ${6:-Chips, Inc.}" "stepping\t: $5"
}

# clocks FIRST-LAST TOP_MHZ [BASE_MHZ]
clocks() {
    each_cpu "$1" cpufreq/cpuinfo_max_freq "${2}000"
    (($# < 3)) || each_cpu "$1" cpufreq/base_frequency "${3}000"
}

# cpuset CPUS NODES: what a cgroup leaves to the process.
cpuset() {
    put proc/mounts 'cgroup2 /sys/fs/cgroup cgroup2 rw 0 0'
    put proc/self/cpuset /job
    put sys/fs/cgroup/cgroup.controllers 'cpuset cpu memory'
    put sys/fs/cgroup/job/cpuset.cpus.effective "$1"
    put sys/fs/cgroup/job/cpuset.mems.effective "$2"
}
