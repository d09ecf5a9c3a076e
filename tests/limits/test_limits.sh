#!/bin/sh
# Usage: test_limits.sh PROGRAM TEST
# A program that runs out of disk, reader or memory says so, fails, and loses nothing.
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"

# start ARGUMENT...: a run that hangs ends with status 124.
start() {
    # shellcheck disable=SC2086 # the wrapper is a command with its arguments
    timeout 100 $wrapper "$program" "$@"
}

# small_job FILE: writes that file, and something to standard output.
small_job() {
    case ${program##*/} in
    *-bench)
        start --rule adam --size 1K,2K,3K,4K,5K --variant auto --threads 1 \
            --benchmark_repetitions=1 --out "$1"
        ;;
    *-report) start "$here/../report/format-1.csv" --html "$1" ;;
    *-train) start --surface ravine --out "$1" ;;
    *-smooth) start ../input.csv --column v --beta 0.9 --plot "$1" ;;
    esac
}

# large_job: needs more memory than the lower caps allow, unless the program streams.
large_job() {
    case ${program##*/} in
    *-bench) start --rule adam --size 4M --variant auto --benchmark_repetitions=1 --out - ;;
    *-report) start ../results.csv ;;
    *-train) start --data generated --epochs 1 --batch full --hidden 256 ;;
    *-smooth) start ../input.csv --column v --beta 0.9 ;;
    esac
}

# failed_with TEXT: after a run that left its status in the file `status`.
failed_with() {
    touch out
    [ "$(cat status)" -eq 1 ] || fail "exit status $(cat status), not 1"
    has err "$1"
}

keep_status() {
    code=0
    "$@" || code=$?
    echo $code >status
}

full_standard_output() {
    [ -w /dev/full ] || skip "no /dev/full"
    keep_status small_job file.gp >/dev/full 2>err
    failed_with 'No space left'
}

# The reader has gone before the program starts.
closed_pipe() {
    mkfifo gone
    {
        read -r _ <gone
        keep_status small_job file.gp 2>err
    } | {
        exec <&-
        echo >gone
    }
    failed_with 'Broken pipe'
}

# A limit on the size of files fails a write part of the way, as a full disk does, and needs no root.
full_disk_keeps_the_old_file() {
    mkdir disk
    echo old >disk/file.gp
    (
        trap '' XFSZ
        ulimit -f 2 # 1 KiB, which LLVM's OpenMP runtime needs for a file of its own
        keep_status small_job disk/file.gp 2>&1 >/dev/null
    ) | cat >err
    failed_with 'File too large'
    [ "$(ls -A disk)" = file.gp ] || fail "left behind: $(ls -A disk)"
    [ "$(cat disk/file.gp)" = old ] || fail "the old file is lost"
}

# Under any cap a run ends: with its result, or with a message. 127 is the loader's refusal.
memory_caps() {
    [ -z "$wrapper" ] || skip "the cap would be the emulator's"
    awk 'NR == 1 { print; next } { for (i = 0; i < 3000; i++) print }' \
        "$here/../report/format-1.csv" >../results.csv
    for megabytes in 8 16 32 64 128 256 512 4096; do
        (
            # shellcheck disable=SC3045 # dash and bash both have it
            ulimit -v $((megabytes * 1024))
            OMP_NUM_THREADS=2 keep_status large_job >out 2>err
        )
        case $(cat status) in
        0) [ -s out ] || fail "no result under $megabytes MB" ;;
        1 | 2 | 127)
            [ -s err ] || fail "no message under $megabytes MB"
            [ $megabytes -lt 4096 ] || fail "refused under $megabytes MB"
            ;;
        *) fail "exit status $(cat status) under $megabytes MB" ;;
        esac
    done
}

awk 'BEGIN { print "v"; for (i = 0; i < 20000; i++) print i }' >"$scratch/input.csv"
check "$2"
