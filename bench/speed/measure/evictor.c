#include "measure/evictor.h"

#include <string.h>

#include "machine/team.h"
#include "measure/ceiling_loop.h"
#include "platform.h"

/* Pages that were never written would all be the same page of zeros. */
static void write_share(void *context, team_share share) {
    const evictor *other_data = context;
    team_range part = team_part(share, other_data->bytes);
    memset(other_data->pages + part.begin, CEILING_FILLER, part.end - part.begin);
}

static void read_share(void *context, team_share share) {
    const evictor *other_data = context;
    team_range part = team_part(share, other_data->bytes);
    ceiling_loops_for(gradstep_variant_best())
        ->read(other_data->pages + part.begin, part.end - part.begin);
}

bool evictor_open(evictor *other_data, size_t bytes, uint32_t threads) {
    bytes += -bytes % GRADSTEP_BLOCK;
    *other_data = (evictor){gradstep_platform_map(bytes), bytes, threads};
    if (other_data->pages) team_run(threads, write_share, other_data);
    return other_data->pages != NULL;
}

void evictor_run(evictor *other_data) { team_run(other_data->threads, read_share, other_data); }

void evictor_close(evictor *other_data) {
    gradstep_platform_unmap(other_data->pages, other_data->bytes);
}
