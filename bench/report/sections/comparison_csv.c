/* The comparison of machines as a table, for people's own plots. */
#include "csv_writer.h"
#include "sections/sections.h"

enum { DIGITS = 6 };

static const char header[] =
    "machine,microarchitecture,rule,options,cold,workload,params,threading,threads,variant,"
    "level,ns_per_param,ns_low,ns_high,step_seconds,ghz,cycles_per_param,limit,"
    "limit_fraction,noisy,times_fastest,times_low,times_high,tie\n";

static void write_numbers(csv_writer *writer, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) csv_writer_number(writer, numbers[i], DIGITS);
}

static void write_line(FILE *out, const catalog *all, thread_choice threads, const result_row *row,
                       const result_row *fastest) {
    estimate ratio =
        row == fastest ? (estimate){1, 1, 1} : timing_ratio(timing_of(row), timing_of(fastest));
    csv_writer writer = {.out = out};
    csv_writer_text(&writer, machine_of(all, row)->label.text);
    csv_writer_text(&writer, row->microarchitecture);
    csv_writer_text(&writer, row->rule);
    csv_writer_text(&writer, row->options);
    csv_writer_count(&writer, row->cold);
    csv_writer_text(&writer, row->workload);
    csv_writer_count(&writer, row->params);
    csv_writer_text(&writer, threads == ONE_THREAD ? "one" : "all");
    csv_writer_count(&writer, row->threads);
    csv_writer_text(&writer, row->variant);
    csv_writer_text(&writer, level_names[row->level]);
    write_numbers(&writer,
                  (double[]){row->ns_per_param, row->ns_low, row->ns_high, row_step_seconds(row),
                             row->ghz, row->cycles_per_param},
                  6);
    csv_writer_text(&writer, row->limit);
    write_numbers(&writer,
                  (double[]){row->limit_fraction, figures_is_noisy(row), ratio.value, ratio.low,
                             ratio.high, ratio_is_tie(ratio)},
                  6);
    csv_writer_end_row(&writer);
}

static void write_job(FILE *out, const catalog *all, row_span job, thread_choice threads) {
    const result_row *fastest = NULL;
    FOR_EACH_PART(own, job, BY_MACHINE) {
        const result_row *row = machine_best(machine_of(all, own.begin), own.begin, threads);
        if (row && (!fastest || row->ns_per_param < fastest->ns_per_param)) fastest = row;
    }
    FOR_EACH_PART(own, job, BY_MACHINE) {
        const result_row *row = machine_best(machine_of(all, own.begin), own.begin, threads);
        if (row) write_line(out, all, threads, row, fastest);
    }
}

void comparison_csv_write(FILE *out, const catalog *all) {
    fputs(header, out);
    FOR_EACH_PART(job, all->rows, BY_JOB)
        for (thread_choice threads = ONE_THREAD; threads < THREAD_CHOICES; threads++)
            write_job(out, all, job, threads);
}
