#include "output/json.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <sstream>
#include <valarray>
#include <vector>

extern "C" {
#include "statistics.h"
}

namespace {

using Run = benchmark::BenchmarkReporter::Run;
using Values = std::valarray<double>;

double average(const Values &values) { return values.sum() / static_cast<double>(values.size()); }

double median(const Values &values) {
    Values sorted = values;
    return statistics_median(&sorted[0], sorted.size()).value;
}

double deviation(const Values &values) {
    Values offsets = values - average(values);
    return std::sqrt((offsets * offsets).sum() / static_cast<double>(values.size() - 1));
}

double variation(const Values &values) { return deviation(values) / average(values); }

// The reporter divides a time by the iterations.
Run with_figures(Run run, double iterations, double seconds, double cpu_seconds, double items,
                 double bytes) {
    run.real_accumulated_time = iterations * seconds;
    run.cpu_accumulated_time = iterations * cpu_seconds;
    run.counters["items_per_second"] = items;
    run.counters["bytes_per_second"] = bytes;
    return run;
}

std::vector<Run> runs_of(const json_case *one, int64_t family, bool only_aggregates) {
    Run run{};
    run.run_name.function_name = one->name;
    run.family_index = family;
    run.per_family_instance_index = 0;
    run.repetitions = one->rounds;
    std::vector<Run> runs;
    Values seconds(one->rounds), cpu(one->rounds);
    run.iterations = static_cast<benchmark::IterationCount>(one->steps);
    for (uint32_t round = 0; round < one->rounds; round++) {
        seconds[round] = one->samples[round].seconds;
        cpu[round] = one->samples[round].cpu_seconds;
        run.repetition_index = round;
        if (!only_aggregates || one->rounds == 1)
            runs.push_back(with_figures(run, static_cast<double>(one->steps), seconds[round],
                                        cpu[round], one->params / seconds[round],
                                        one->bytes / seconds[round]));
    }
    if (one->rounds == 1) return runs;

    run.run_type = Run::RT_Aggregate;
    run.iterations = one->rounds;
    const std::pair<const char *, double (*)(const Values &)> statistics[] = {
        {"mean", average}, {"median", median}, {"stddev", deviation}, {"cv", variation}};
    for (const auto &[name, of] : statistics) {
        run.aggregate_name = name;
        run.aggregate_unit = of == variation ? benchmark::kPercentage : benchmark::kTime;
        runs.push_back(with_figures(run, of == variation ? 1 : one->rounds, of(seconds), of(cpu),
                                    of(one->params / seconds), of(one->bytes / seconds)));
    }
    return runs;
}

} // namespace

void json_write(FILE *out, const json_case *cases, size_t count, bool only_aggregates) {
    std::ostringstream text;
    benchmark::JSONReporter json;
    json.SetOutputStream(&text);
    json.ReportContext({});
    for (size_t i = 0; i < count; i++)
        json.ReportRuns(runs_of(&cases[i], static_cast<int64_t>(i), only_aggregates));
    json.Finalize();
    fputs(text.str().c_str(), out);
}
