/* Rank 2 has three times the work of the others. */
#include <mpi.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noipa)) static void work(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink++;
}

/* MPI_Barrier spins, so a rank that waited long would seem to have worked most. */
static void meet(void)
{
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int is_over = 0; !is_over; usleep(1000))
        MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(rank == 2 ? 60000000 : 20000000);
    meet();
    return MPI_Finalize();
}
