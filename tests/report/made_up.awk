# Prints results for a made-up machine. Each variable below can be set with -v.
# In cache, adam takes `ns` a parameter on the best variant and ten times that on scalar. In DRAM a
# thread streams `core_gb` GB/s, and all of them `total_gb`. `slowdown` multiplies every time.
# With a `design` the file has format 2, and a clock of `ghz`. `narrow` adds a variant at half the speed.
function or_else(value, otherwise) { return value == "" ? otherwise : value }
function max(a, b) { return a > b ? a : b }
function min(a, b) { return a < b ? a : b }

function row(spec, bytes, work, variant, cost, threads, workload, params,
             used, set, level, limit, time, part, sum) {
    used = max(1, min(threads, int(params / 8192)))
    set = params * (bytes / 2 + 2)
    level = set <= l1 * used ? "L1" : set <= l2 * used ? "L2" : set <= l3 ? "L3" : "DRAM"
    limit = level == "L1" ? 400 * used : level == "L2" ? 300 * used : 2.5 * core_gb * used
    limit = bytes / (level == "DRAM" ? min(core_gb * used, total_gb) : limit)
    time = max(ns * work * cost / used, limit) * slowdown
    split(spec, part, ":")
    sum = variant ~ /^(scalar|avx2|avx512|neon)$/ ? sprintf("x%06x%010x", length(spec), params) : ""
    printf "%d,%s,%s,%s,%d,%d,1,%.0f,%s,\"%s\",%s,%d,%d,1,spread,0,%s,%d,%d,%s,", design == "" ? 1 : 2, name, cpu, arch,
        emulated, cores, gib * 2^30, part[1], part[2], variant, threads, used, workload, params,
        bytes, level
    printf "%g,%g,%g,%g,%g,%s,%.0f,9,%d,%d,%d,4096,,,%s,%s,gcc 12", time, time * (1 - spread),
        time * (1 + spread), bytes / time, limit / time, sum, set, l1 * used, l2 * used, l3, date, version
    if (design != "")
        printf ",%s,25,%d,1,%g,%g,%s,%g", design, model, ghz, time * ghz, (time > limit * slowdown ? "divider" : "memory"), 0.95
    print ""
}

function rows(spec, bytes, work, workload, params,    threads) {
    for (threads = 1; ; threads = min(threads * 4, cores)) {
        row(spec, bytes, work, variant, 1, threads, workload, params)
        if (workload == "flat") row(spec, bytes, work, "scalar", 10, threads, workload, params)
        if (workload == "flat" && narrow != "") row(spec, bytes, work, narrow, 2, threads, workload, params)
        if (peer != "" && spec !~ /state/) row(spec, bytes, work, peer, 3, threads, workload, params)
        if (threads == cores) break
    }
}

BEGIN {
    name = or_else(name, "alpha"); cpu = or_else(cpu, "Made-up CPU"); arch = or_else(arch, "x86_64")
    variant = or_else(variant, "avx2"); cores = or_else(cores, 4); gib = or_else(gib, 64)
    l1 = or_else(l1, 32768); l2 = or_else(l2, 2^20); l3 = or_else(l3, 2^25); largest = or_else(largest, 2^26)
    ns = or_else(ns, 0.2); core_gb = or_else(core_gb, 28); total_gb = or_else(total_gb, 56)
    slowdown = or_else(slowdown, 1); spread = or_else(spread, 0.01)
    date = or_else(date, "2027-01-01T00:00:00Z"); version = or_else(version, "1.0.0")
    ghz = or_else(ghz, 3); model = or_else(model, 1); rule = or_else(rule, "adam")

    print "format,machine,cpu,arch,emulated,cores,numa_nodes,memory_bytes,rule,options,variant," \
        "threads,threads_used,ranks,pin,cold,workload,params,bytes_per_param,level,ns_per_param," \
        "ns_low,ns_high,gb_per_s,ceiling_fraction,checksum,working_set_bytes,repetitions,l1_bytes," \
        "l2_bytes,l3_bytes,page_bytes,core_kind,host_ns_per_param,date,version,compiler" \
        (design == "" ? "" : ",microarchitecture,cpu_family,cpu_model,cpu_stepping,ghz,cycles_per_param,limit,limit_fraction")
    for (size = 1024; size <= largest; size *= 4) {
        rows(rule, 28, 1, "flat", size)
        rows("sgd", 12, 0.2, "flat", size)
    }
    rows(rule, 28, 1, "resnet20", 269722)
    rows(rule, 28, 1, "gpt2", 124439808)
    rows(rule ":state=int8", 16, 1.5, "gpt2", 124439808)
}
