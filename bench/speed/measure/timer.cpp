#include "measure/timer.h"

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

namespace {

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

void run_task(benchmark::State &state, const timer_task *task) {
    while (state.KeepRunningBatch(state.max_iterations)) {
        double seconds = task->run(task->context, task->steps);
        if (task->times_itself) state.SetIterationTime(seconds);
    }
}

} // namespace

double timer_run(const timer_task *task, double *cpu_seconds) {
    [[maybe_unused]] static const bool is_initialized = initialize();
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it
    auto *registered = benchmark::RegisterBenchmark("repetition", run_task, task);
    registered->Iterations(static_cast<benchmark::IterationCount>(task->steps))->Repetitions(1);
    if (task->times_itself)
        registered->UseManualTime();
    else
        registered->UseRealTime();
    Collector collector;
    benchmark::RunSpecifiedBenchmarks(&collector, ".");
    benchmark::ClearRegisteredBenchmarks();
    *cpu_seconds = collector.last.cpu_accumulated_time / static_cast<double>(task->steps);
    return collector.last.real_accumulated_time / static_cast<double>(task->steps);
}
