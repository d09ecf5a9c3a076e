/* gradstep-train: compares update rules by what they achieve. */
#include <stdlib.h>

#include "cli.h"
#include "compare.h"
#include "output_file.h"

int main(int argc, char **argv) {
    cli_begin("gradstep-train");
    train_options options = options_parse(argc, argv);

    output_file csv_file = {0};
    if (options.plot && !plot_check_path(options.plot)) exit(CLI_BAD_INPUT);
    if (options.out && !output_file_open(&csv_file, options.out)) exit(CLI_BAD_INPUT);
    csv_writer csv = {.out = csv_file.stream};
    plot figure;
    comparison_outputs out = {.table = csv.out == stdout ? stderr : stdout,
                              .csv = options.out ? &csv : NULL,
                              .figure = options.plot ? &figure : NULL};

    if (options.descent.terrain)
        compare_descents(&options, &out);
    else
        compare_training(&options, &out);

    bool written = !options.out || output_file_commit(&csv_file);
    bool drawn = !options.plot || plot_save(&figure, options.plot);
    free(options.contenders);
    return cli_end(written && drawn ? 0 : CLI_FAILED);
}
