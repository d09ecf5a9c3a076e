/* gradstep-bench: how fast can this CPU apply an optimizer step? */
#include "cli.h"
#include "machine/description.h"
#include "machine/ranks.h"
#include "measure/passes.h"
#include "measure/rows.h"
#include "output/output.h"

/* All ranks measure, and the first one speaks and writes. */
static int measure(sweep *all, const options *asked, const machine *host) {
    const bool is_first = ranks_index() == 0;
    run_files files = {0};
    if (ranks_any(is_first && !files_open(&files, asked))) return CLI_BAD_INPUT;
    FILE *console = files_console(&files, asked);
    if (is_first) description_print(host, console);
    fflush(console);

    time_t start = time(NULL);
    bool has_passed = passes_run(all, asked, host);
    result_set rows = rows_collect(all, asked, host, start);

    if (is_first && !asked->prints_json) summary_print(console, &rows, all);
    if (is_first) has_passed &= files_save(&files, &rows, all, asked);
    results_free(&rows);
    return has_passed ? 0 : CLI_FAILED;
}

static int run(const options *asked, const machine *host) {
    if (asked->describe) {
        if (ranks_index() == 0) description_print(host, stdout);
        if (!asked->list) return 0;
    }
    sweep all;
    int status = sweep_make(&all, asked, host) ? 0 : CLI_BAD_INPUT;
    if (status == 0 && !asked->list) status = measure(&all, asked, host);
    if (status == 0 && asked->list && ranks_index() == 0) sweep_list(&all, stdout);
    sweep_free(&all);
    return status;
}

int main(int count, char **arguments) {
    cli_begin("gradstep-bench");
    options asked;
    options_parse(&asked, count, arguments);
    ranks_begin(!asked.describe && !asked.list);
    machine host;
    int status = machine_open(&host, asked.pin, asked.cores) ? run(&asked, &host) : CLI_BAD_INPUT;
    machine_close(&host);
    options_free(&asked);
    ranks_end();
    return cli_end(status);
}
