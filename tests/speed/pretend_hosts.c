/* Preloaded, this makes each pair of ranks believe that it has a host to itself. */
#include <mpi.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): they differ among MPIs */
int MPI_Comm_split_type(MPI_Comm all, int type, int key, MPI_Info info, MPI_Comm *host) {
    (void)type, (void)info;
    int rank = 0;
    MPI_Comm_rank(all, &rank);
    return MPI_Comm_split(all, rank / 2, key, host);
}
