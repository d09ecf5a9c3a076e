/* gradstep-bench: how fast can this CPU apply an optimizer step? */
#include "cli.h"
#include "ranks.h"
#include "record.h"
#include "schedule.h"
#include "table.h"

static int measure(plan *sweep, const options *asked, const machine *host) {
    record files;
    if (!record_open(&files, asked, host)) return CLI_BAD_INPUT;
    FILE *console = ranks_index() == 0 ? record_console(&files, asked) : NULL;
    if (console) {
        machine_describe(host, console);
        fflush(console);
    }
    bool has_passed = schedule_run(sweep, asked, host);
    table_print(asked->prints_json ? NULL : console, sweep, host);
    bool is_saved = record_save(&files, sweep, asked, host);
    return has_passed && is_saved ? 0 : CLI_FAILED;
}

static int run(const options *asked, const machine *host) {
    if (asked->describe) {
        if (ranks_index() == 0) machine_describe(host, stdout);
        if (!asked->list) return 0;
    }
    plan sweep;
    int status = plan_make(&sweep, asked, host) ? 0 : CLI_BAD_INPUT;
    if (status == 0 && !asked->list) status = measure(&sweep, asked, host);
    if (status == 0 && asked->list && ranks_index() == 0) plan_list(&sweep, stdout);
    plan_free(&sweep);
    return status;
}

int main(int count, char **arguments) {
    cli_begin("gradstep-bench");
    options asked;
    options_parse(&asked, count, arguments);
    ranks_begin();
    machine host;
    int status = machine_open(&host, asked.pin, asked.cores) ? run(&asked, &host) : CLI_BAD_INPUT;
    machine_close(&host);
    options_free(&asked);
    ranks_end();
    return cli_end(status);
}
