#include "machine/ranks.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static int own_rank, rank_count = 1, host_leader;
static bool is_launched;

uint32_t ranks_index(void) { return (uint32_t)own_rank; }
uint32_t ranks_count(void) { return (uint32_t)rank_count; }
bool ranks_launched(void) { return is_launched; }
uint32_t ranks_host_leader(void) { return (uint32_t)host_leader; }

/* How many processes a launcher says that it has started; 1 if it doesn't say. */
static long ranks_announced(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *count = getenv(names[i]);
        if (count) return strtol(count, NULL, 10);
    }
    return 1;
}

/* `srun -n 8 --pty bash` leaves the variables of a launch to each command that is typed there. Of
 * Slurm's tasks, only such a shell has a terminal. An mpirun in it sets variables of its own. */
static bool is_typed_in_slurm_shell(void) {
    const char *task = getenv("SLURM_TASK_PID");
    if (!task || strtol(task, NULL, 10) == getpid() || getenv("OMPI_COMM_WORLD_SIZE") ||
        getenv("MPI_LOCALNRANKS"))
        return false;
    int terminal = open("/dev/tty", O_RDONLY);
    if (terminal >= 0) close(terminal);
    return terminal >= 0;
}

static ranks_gathered gather_alone(const void *item, size_t bytes) {
    return (ranks_gathered){.count = 1, .items = memcpy(cli_allocate(1, bytes), item, bytes)};
}

#ifdef WITH_MPI

#include <mpi.h>

static MPI_Comm this_host;

/* The others may be waiting for this rank in a collective, and not every launcher would notice. */
static void end_the_others(void) {
    if (!is_launched) return;
    cli_error("rank %d has failed, which ends the run", own_rank);
    sleep(1); /* MPICH's launcher drops the messages that it has not passed on by the abort */
    MPI_Abort(MPI_COMM_WORLD, CLI_FAILED);
}

static void join(void) {
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK") && !getenv("PMI_RANK")) return;
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    is_launched = true;
    atexit(end_the_others);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, own_rank, MPI_INFO_NULL, &this_host);
    MPI_Allreduce(&own_rank, &host_leader, 1, MPI_INT, MPI_MIN, this_host);
}

static const char advice[] = "start them with this MPI's mpirun, or with srun --mpi=pmix";

void ranks_end(void) {
    if (!is_launched) return;
    MPI_Comm_free(&this_host);
    MPI_Finalize();
    is_launched = false;
}

ranks_gathered ranks_gather(ranks_scope scope, const void *item, size_t bytes) {
    if (!is_launched) return gather_alone(item, bytes);
    MPI_Comm group = scope == RANKS_ALL ? MPI_COMM_WORLD : this_host;
    int count = 0, own_index = 0;
    MPI_Comm_size(group, &count);
    MPI_Comm_rank(group, &own_index);
    void *items = cli_allocate((size_t)count, bytes);
    MPI_Allgather(item, (int)bytes, MPI_BYTE, items, (int)bytes, MPI_BYTE, group);
    return (ranks_gathered){(uint32_t)count, (uint32_t)own_index, items};
}

void ranks_wait_for_all(void) {
    if (is_launched) MPI_Barrier(MPI_COMM_WORLD);
}

void ranks_add(uint64_t *sums, size_t count) {
    if (is_launched)
        MPI_Allreduce(MPI_IN_PLACE, sums, (int)count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
}

#else

static const char advice[] = "this build has no MPI (meson setup -Dmpi=enabled)";

static void join(void) {}
void ranks_end(void) {}
void ranks_wait_for_all(void) {}
void ranks_add(uint64_t *sums, size_t count) { (void)sums, (void)count; }

ranks_gathered ranks_gather(ranks_scope scope, const void *item, size_t bytes) {
    (void)scope;
    return gather_alone(item, bytes);
}

#endif

void ranks_begin(bool will_time) {
    if (is_typed_in_slurm_shell()) return;
    join();
    /* Each would time itself beside the others, and report that as the machine's speed. */
    if (will_time && rank_count == 1 && ranks_announced() > 1) {
        ranks_end();
        cli_exit(CLI_BAD_INPUT, "%ld processes were started, and can't reach each other: %s",
                 ranks_announced(), advice);
    }
}

static double plus(double a, double b) { return a + b; }

/* In one order on every rank, so that they all get the same bits and decide alike. */
static double combine(double value, double (*operation)(double, double)) {
    ranks_gathered all = ranks_gather(RANKS_ALL, &value, sizeof value);
    const double *values = all.items;
    value = values[0];
    for (uint32_t i = 1; i < all.count; i++) value = operation(value, values[i]);
    free(all.items);
    return value;
}

double ranks_sum(double value) { return combine(value, plus); }
double ranks_max(double value) { return combine(value, fmax); }
bool ranks_any(bool value) { return ranks_max(value) > 0; }
