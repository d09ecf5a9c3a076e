#include "data/machines.h"

#include <string.h>
#include <strings.h>

#include "cli.h"

bool machines_same_hardware(const machine *a, const machine *b) {
    return strcasecmp(a->row->cpu, b->row->cpu) == 0 && strcmp(a->row->arch, b->row->arch) == 0 &&
           a->row->emulated == b->row->emulated;
}

machine *machines_identify(result_row *rows, size_t row_count, size_t *count) {
    machine *machines = cli_allocate(MAX_MACHINES, sizeof *machines);
    *count = 0;
    for (result_row *row = rows; row < rows + row_count; row++) {
        machine seen = {.row = row, .index = *count, .label = text_shortened(row->machine, 100)};
        machine *on = machines;
        size_t namesakes = 0;
        for (; on < machines + *count; on++) {
            if (strcasecmp(on->row->machine, row->machine) != 0) continue;
            if (machines_same_hardware(on, &seen)) break;
            namesakes++;
        }
        if (on == machines + MAX_MACHINES)
            cli_exit(CLI_BAD_INPUT, "over %d machines; report on fewer at a time", MAX_MACHINES);
        if (namesakes) seen.label = text_format("%s (%zu)", seen.label.text, namesakes + 1);
        if (on == machines + *count) machines[(*count)++] = seen;
        if (row->threads * row->ranks < on->row->threads * on->row->ranks) on->row = row;
        row->machine_index = on->index;
    }
    return machines;
}
