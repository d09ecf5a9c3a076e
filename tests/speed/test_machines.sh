#!/usr/bin/env bash
# Usage: test_machines.sh GRADSTEP-BENCH HAS-OPENMP
# What gradstep-bench makes of machines other than this one.
# shellcheck source-path=SCRIPTDIR source=harness.sh
source "$(dirname "$0")/harness.sh"
# shellcheck source=made_up_machine.sh
source "$(dirname "$0")/made_up_machine.sh"
has_openmp=$2
small=(--rule sgd --size 1K --threads 1 --variant scalar --out r.csv)
is_emulated=$((${#wrapper[@]} > 0))

# describes PATTERN [ARGUMENT...]
describes() {
    expect 0 --describe "${@:2}"
    has out "$1"
}

# listed FIELD ARGUMENT...: the distinct values in that field of the cases' names.
listed() {
    expect 0 --list "${@:2}"
    cut -d/ -f"$1" out | awk '!seen[$0]++' | paste -sd ' ' -
}

has_thread_counts() {
    [[ $has_openmp == false ]] || same "$(listed 4 --rule sgd | sed s/threads://g)" "$1"
}

# names COLUMNS...: each is COLUMN:VALUE in the row of a run.
names() {
    local column
    expect 0 "${small[@]}"
    for column; do same "$(cells r.csv "${column%%:*}" | sed 's/^emulated //')" "${column#*:}"; done
}

test_an_arm_server_is_named_from_its_numbers() {
    begin_machine aarch64 2
    arm_cores 0-1 0x41 0xd4f
    names 'cpu:Arm Neoverse V2' 'machine:Neoverse V2 (2 cores)' arch:aarch64 cpu_implementer:0x41 \
        cpu_part:0xd4f
    begin_machine aarch64 1
    arm_cores 0 0x41 0xfff
    names 'cpu:Arm implementer 0x41 part 0xfff' microarchitecture:-
}

test_of_implementer_0_only_qemu_is_emulated() {
    begin_machine aarch64 1
    arm_cores 0 0x00 0x000
    names 'microarchitecture:Apple silicon' "emulated:$is_emulated"
    begin_machine aarch64 1
    arm_cores 0 0x00 0x051
    names emulated:1
    # Rosetta may show the Arm host's numbers beside its own name.
    begin_machine x86_64 1
    cpuinfo 0 'model name\t: VirtualApple' 'CPU implementer\t: 0x61' 'CPU part\t: 0x000'
    names cpu:VirtualApple emulated:1
}

test_an_x86_core_is_named_from_its_numbers() {
    local vendor family model stepping name
    while read -r vendor family model stepping name; do
        begin_machine x86_64 1
        x86_cores 0 "$vendor" "$family" "$model" "$stepping"
        names "machine:$name (1 core)" "cpu_model:$model"
    done <<END
AuthenticAMD 23 1 2 Zen 1
AuthenticAMD 25 1 1 Zen 3
AuthenticAMD 25 17 1 Zen 4
GenuineIntel 6 143 8 Sapphire Rapids
GenuineIntel 6 85 7 Cascade Lake
GenuineIntel 25 17 1 Chips  Inc.
END
}

# Two designs in four bins of capacity, which lie close together. The slow design comes first.
arm_hybrid() {
    begin_machine aarch64 8
    arm_cores 0-1 0x41 0xd87
    arm_cores 2-3 0x41 0xd85
    arm_cores 4-5 0x41 0xd87
    arm_cores 6-7 0x41 0xd85
    each_cpu 0-1 cpu_capacity 880
    each_cpu 2-3 cpu_capacity 990
    each_cpu 4-5 cpu_capacity 900
    each_cpu 6-7 cpu_capacity 1024
}

test_a_kind_of_core_is_a_design_and_not_a_bin() {
    arm_hybrid
    describes '^Cores +4 performance \+ 4 efficiency,'
    has out '^CPU +Arm Cortex-X925 \+ Cortex-A725 '
    has out 'to CPUs 2 3 6 7 0 1 4 5$'
    has_thread_counts '1 4 8'
    describes 'to CPUs 2 3 6 7$' --cores performance
    describes 'to CPUs 0 1 4 5$' --cores efficiency
    has out '^CPU +Arm Cortex-A725 '
    names core_kind:performance cpu_part:0xd85
}

test_slow_cores_are_slow_in_a_container_that_has_no_others() {
    arm_hybrid
    cpuset 0-1 0
    names core_kind:efficiency cores:2
    expect 2 --describe --cores performance
}

test_an_x86_hybrid_has_kinds_by_cache_or_by_a_wide_gap_in_its_clocks() {
    begin_machine x86_64 6
    cache 2 3072 0 1
    cache 2 4096 2-5
    # hwloc can't rank these: the first two are far apart, and share a base.
    clocks 0 5700 3700
    clocks 1 5000 3700
    clocks 2-5 4600 3200
    describes 'to CPUs 0 1$' --cores performance
    begin_machine x86_64 6
    clocks 0-1 2000
    clocks 2-3 3300
    clocks 4 5100
    clocks 5 4900
    describes '^Cores +2 performance \+ 2 intermediate \+ 2 efficiency,'
    has out 'to CPUs 4 5 2 3 0 1$'
}

test_favoured_cores_make_no_hybrid() {
    begin_machine aarch64 8
    socket 0 0-3
    socket 1 4-7
    clocks 0-7 3400
    clocks 3-4 3500
    describes '^Cores +8, '
    has out 'to CPUs 0 1 2 3 4 5 6 7$'
    names core_kind:-
}

test_a_hybrid_fills_one_numa_node_first() {
    arm_hybrid
    socket 0 0-3
    socket 1 4-7
    describes 'to CPUs 2 3 0 1 6 7 4 5$'
    has_thread_counts '1 4 8'
    describes 'to CPUs 2 6 3 7 0 4 1 5$' --pin spread
}

last_size() { listed 3 --rule adam "$@" | sed 's/.* //'; }

# What --cold reads shows in the memory that a case needs.
evicts() {
    put proc/meminfo 'MemTotal: 1024 kB'
    expect 2 --rule sgd --size 1 --variant scalar --cold "${@:2}"
    has err "needs $1 of memory"
}

test_the_sweep_and_cold_outgrow_a_cache_that_is_not_shown() {
    begin_machine aarch64 2
    cache 2 1024 0 1
    same "$(last_size --threads 1)" 16M
    evicts '256 MiB' --threads 1
}

test_one_chiplets_cache_is_not_taken_for_that_of_all() {
    begin_machine x86_64 32
    cache 2 1024 {0..31}
    cache 3 32768 0-31
    same "$(last_size --threads 1) $(last_size --threads 32)" '16M 64M'
    evicts '512 MiB' --threads 32
}

test_gigabytes_of_cache_get_no_larger_a_size_than_they_need() {
    begin_machine x86_64 2
    socket 0 0
    socket 1 1
    cache 2 1024 0 1
    cache 3 $((1152 * 1024)) 0 1
    # Where this host can't map that much, the list leaves the size out and says so.
    expect 0 --list --rule adam --threads 2
    same "$(cat out err | grep -Eo '\b[0-9]+[MG]\b' | uniq | tail -n 3 | paste -sd ' ' -)" '64M 256M 768M'
    (($(grep -c /768M/ out) <= 1))
}

test_a_container_has_its_limit_less_what_it_holds() {
    begin_machine x86_64 1
    describes '^Memory +64.0 GiB, with 60.0 GiB free'
    put proc/self/cgroup 0::/pod/job
    put sys/fs/cgroup/pod/job/memory.max $((512 << 20))
    put sys/fs/cgroup/pod/job/memory.current $((400 << 20))
    put sys/fs/cgroup/pod/job/memory.stat "anon $((300 << 20))" "inactive_file $((70 << 20))" \
        "active_file $((30 << 20))"
    describes '^Memory +512 MiB, with 212 MiB free'
    expect 2 --rule adam --size 16M --variant scalar
    has err 'needs 256 MiB of memory, and the most it can have is 206 MiB'
    # The neighbours fill the group above.
    put sys/fs/cgroup/pod/memory.high $((1024 << 20))
    put sys/fs/cgroup/pod/memory.current $((1000 << 20))
    describes '^Memory +512 MiB, with 24.0 MiB free'

    put proc/self/cgroup 4:memory:/docker/1
    put sys/fs/cgroup/memory/memory.limit_in_bytes $((512 << 20))
    put sys/fs/cgroup/memory/memory.usage_in_bytes $((400 << 20))
    put sys/fs/cgroup/memory/memory.stat 'cache 0' 'inactive_file 4096' \
        "total_inactive_file $((100 << 20))"
    describes '^Memory +512 MiB, with 212 MiB free'
}

test_memory_is_that_of_the_nodes_that_the_process_is_bound_to() {
    local policy
    begin_machine x86_64 2
    socket 0 0
    socket 1 1
    for policy in default prefer:1 interleave:0-1 bind:0-1; do
        put proc/self/numa_maps "55d0c0de0000 $policy file=/bin/bench mapped=2"
        describes '^Memory +64.0 GiB, with 60.0 GiB free'
    done
    for policy in bind:1 bind=static:0; do
        put proc/self/numa_maps "55d0c0de0000 $policy file=/bin/bench mapped=2"
        describes '^Memory +32.0 GiB, with 2.00 GiB free'
    done
    rm machine/proc/self/numa_maps
    cpuset 0-1 1
    describes '^Memory +32.0 GiB, with 2.00 GiB free'
}

# As with 64K pages, whose huge ones are larger than most arrays.
test_the_page_size_is_one_that_arrays_get() {
    local folder=sys/kernel/mm/transparent_hugepage
    begin_machine aarch64 1
    put $folder/enabled 'always [madvise] never'
    put $folder/hpage_pmd_size $((512 << 20))
    names "page_bytes:$(getconf PAGESIZE)"
    has out ', or of 512 MiB for data that large$'
    put $folder/hugepages-2048kB/enabled 'always [inherit] madvise never'
    names page_bytes:2097152
    put $folder/hpage_pmd_size $((2 << 20))
    put $folder/hugepages-2048kB/enabled 'always inherit madvise [never]'
    names "page_bytes:$(getconf PAGESIZE)"
}

test_it_says_why_fewer_threads_run() {
    begin_machine x86_64 16
    if [[ $has_openmp == false ]]; then
        describes '^Threads +at most 1 by default, because of a build without OpenMP$'
        return
    fi
    has_thread_counts '1 4 16'
    OMP_NUM_THREADS=16 describes '^Cores +16,'
    same "$(grep -c ^Threads out)" 0
    OMP_NUM_THREADS=3 describes '^Threads +at most 3 by default, because of OMP_NUM_THREADS$'
    OMP_THREAD_LIMIT=2 describes '^Threads +at most 2 by default, because of OMP_THREAD_LIMIT$'
    put proc/self/cgroup 0::/
    put sys/fs/cgroup/cpu.max '400000 100000'
    OMP_NUM_THREADS=8 describes "^Threads +at most 4 by default, because of the container's CPU quota"
    has_thread_counts '1 4'
}

test_slurms_tasks_are_refused_but_not_a_command_in_its_shell() {
    export SLURM_STEP_NUM_TASKS=8 SLURM_TASK_PID=$$ SLURM_PTY_PORT=40000
    launcher=(setsid --wait)
    expect 2 "${small[@]}"
    has err "8 processes were started, and can't reach each other"
    describes ^CPU

    local command="${wrapper[*]} '$bench' ${briefly[*]} ${small[*]}"
    # With PMI's variables, MPI would wait for seven shells that have long ended.
    PMI_RANK=0 PMI_SIZE=8 script --quiet --return --command "$command" /dev/null >out </dev/null
    same "$(cells r.csv ranks) $(grep -c ^Ranks out)" '1 0'
    # srun --pty gradstep-bench
    script --quiet --command "SLURM_TASK_PID=\$\$ exec $command" /dev/null >out </dev/null
    has out "can't reach each other"
}

run_tests
