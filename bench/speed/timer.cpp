#include "timer.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <map>
#include <sstream>
#include <string>
#include <vector>

extern "C" {
#include "statistics.h"
}

namespace {

using Run = benchmark::BenchmarkReporter::Run;
using Samples = std::vector<double>;

std::map<std::string, std::vector<Run>> &kept_runs() {
    static std::map<std::string, std::vector<Run>> runs;
    return runs;
}

struct Collector : benchmark::BenchmarkReporter {
    Run last;
    bool ReportContext(const Context & /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run> &runs) override { last = runs.front(); }
};

// The library also takes its flags from the environment, where they would apply to each repetition.
bool initialize() {
    static std::string words[] = {"gradstep-bench",
                                  "--benchmark_out=", "--benchmark_list_tests=false",
                                  "--benchmark_min_warmup_time=0"};
    std::vector<char *> arguments;
    for (std::string &word : words) arguments.push_back(word.data());
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
    return true;
}

void run_job(benchmark::State &state, const timer_job *job) {
    while (state.KeepRunningBatch(state.max_iterations)) {
        double seconds = job->run(job->context, job->steps);
        if (job->times_itself) state.SetIterationTime(seconds);
    }
    const auto per_step = benchmark::Counter::kIsIterationInvariantRate;
    state.counters["items_per_second"] = benchmark::Counter(job->params, per_step);
    state.counters["bytes_per_second"] = benchmark::Counter(job->bytes, per_step);
}

double mean(const Samples &samples) {
    double sum = 0;
    for (double sample : samples) sum += sample;
    return sum / static_cast<double>(samples.size());
}

double median(const Samples &samples) {
    return statistics_median(samples.data(), samples.size()).median;
}

double deviation(const Samples &samples) {
    double centre = mean(samples), squares = 0;
    for (double sample : samples) squares += (sample - centre) * (sample - centre);
    return std::sqrt(squares / static_cast<double>(samples.size() - 1));
}

double variation(const Samples &samples) { return deviation(samples) / mean(samples); }

Run aggregate(const std::vector<Run> &runs, const char *name,
              double (*statistic)(const Samples &)) {
    auto over_runs = [&](auto value_of) {
        Samples samples;
        for (const Run &run : runs) samples.push_back(value_of(run));
        return statistic(samples);
    };
    Run all = runs.front();
    all.run_type = Run::RT_Aggregate;
    all.aggregate_name = name;
    all.aggregate_unit = statistic == variation ? benchmark::kPercentage : benchmark::kTime;
    all.iterations = all.repetitions;
    // The reporter divides a time by the iterations, which in an aggregate count the repetitions.
    double scale = statistic == variation ? 1
                                          : static_cast<double>(all.iterations) /
                                                static_cast<double>(runs.front().iterations);
    all.real_accumulated_time =
        scale * over_runs([](const Run &run) { return run.real_accumulated_time; });
    all.cpu_accumulated_time =
        scale * over_runs([](const Run &run) { return run.cpu_accumulated_time; });
    for (auto &counter : all.counters)
        counter.second.value =
            over_runs([&](const Run &run) { return run.counters.at(counter.first).value; });
    return all;
}

void report_case(benchmark::JSONReporter &json, std::vector<Run> runs, int64_t family,
                 bool only_aggregates) {
    int64_t index = 0;
    for (Run &run : runs) {
        run.family_index = family;
        run.repetition_index = index++;
        run.repetitions = static_cast<int64_t>(runs.size());
    }
    if (!only_aggregates || runs.size() == 1) json.ReportRuns(runs);
    if (runs.size() > 1)
        json.ReportRuns({aggregate(runs, "mean", mean), aggregate(runs, "median", median),
                         aggregate(runs, "stddev", deviation), aggregate(runs, "cv", variation)});
}

} // namespace

double timer_run(const timer_job *job) {
    [[maybe_unused]] static const bool is_initialized = initialize();
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it
    auto *registered = benchmark::RegisterBenchmark(job->name, run_job, job);
    registered->Iterations(static_cast<benchmark::IterationCount>(job->steps))->Repetitions(1);
    if (job->times_itself)
        registered->UseManualTime();
    else
        registered->UseRealTime();
    Collector collector;
    benchmark::RunSpecifiedBenchmarks(&collector, ".");
    benchmark::ClearRegisteredBenchmarks();

    // The bare name, so that a case has the same one in every run.
    collector.last.run_name = {};
    collector.last.run_name.function_name = job->name;
    kept_runs()[job->name].push_back(collector.last);
    return collector.last.real_accumulated_time / static_cast<double>(job->steps);
}

void timer_forget_last(const char *name) { kept_runs()[name].pop_back(); }

void timer_forget(const char *name) { kept_runs().erase(name); }

void timer_write_json(FILE *out, bool only_aggregates) {
    std::ostringstream text;
    benchmark::JSONReporter json;
    json.SetOutputStream(&text);
    json.ReportContext({});
    int64_t family = 0;
    for (const auto &named : kept_runs())
        report_case(json, named.second, family++, only_aggregates);
    json.Finalize();
    fputs(text.str().c_str(), out);
}
