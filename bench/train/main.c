/* gradstep-train: compares update rules by what they achieve. */
#include <stdlib.h>

#include "cli.h"
#include "compare.h"
#include "interrupt.h"
#include "output_file.h"
#include "text.h"

int main(int argc, char **argv) {
    cli_begin("gradstep-train");
    train_options *options = options_parse(argc, argv);

    output_file csv_file = {0};
    if (options->plot && !plot_check_path(options->plot)) exit(CLI_BAD_INPUT);
    if (options->out && !output_file_open(&csv_file, options->out)) exit(CLI_BAD_INPUT);
    csv_writer csv = {.out = csv_file.stream};
    plot figure;
    comparison_outputs out = {.table = csv.out == stdout ? stderr : stdout,
                              .csv = options->out ? &csv : NULL,
                              .figure = options->plot ? &figure : NULL};

    interrupt_watch();
    size_t runs = options->descent.terrain ? compare_descents(options, &out)
                                           : compare_training(options, &out);
    if (runs == 0) {
        output_file_discard(&csv_file);
        cli_exit(CLI_FAILED, "interrupted before any run had finished");
    }
    bool interrupted = interrupt_is_asked();
    if (interrupted) cli_error("interrupted: keeping %s", text_count(runs, "finished run").text);

    bool written = !options->out || output_file_commit(&csv_file);
    bool drawn = !options->plot || plot_save(&figure, options->plot);
    return cli_end(written && drawn && !interrupted ? 0 : CLI_FAILED);
}
