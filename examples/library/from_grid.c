/* mpirun -n 2 from_grid
 * Tabulates the standing waves cos(2π n x / side), and checks them at a point of each rank's own. */
#include <math.h>
#include <splitqmc/spline_table.h>
#include <stdio.h>

enum { MESH = 64, ORBITALS = 4 };
static const double side = 5;

static void fill_wave(int orbital, double* values, void* context) {
  (void)context;
  for (int x = 0; x < MESH; ++x)
    for (int yz = 0; yz < 4 * 4; ++yz) *values++ = cos(2 * M_PI * orbital * x / MESH);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  const splitqmc_grid_orbitals waves = {.lattice = {side, 0, 0, 0, side, 0, 0, 0, side},
                                        .mesh = {MESH, 4, 4},
                                        .orbitals = ORBITALS,
                                        .values = fill_wave};
  const double point[3] = {0.3 + rank, 1, 2};
  double values[ORBITALS];
  splitqmc_table* table = NULL;
  if (splitqmc_table_from_grid(MPI_COMM_WORLD, &waves, NULL, &table) != 0 ||
      splitqmc_table_evaluate(table, point, 1, SPLITQMC_VALUE, values) != 0) {
    fprintf(stderr, "%s\n", splitqmc_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  double error = 0;
  for (int n = 0; n < ORBITALS; ++n) error += fabs(values[n] - cos(2 * M_PI * n * point[0] / side));
  printf("%d orbitals in %d slices; their values are off by %.1e\n", ORBITALS, splitqmc_table_slices(table),
         error);
  splitqmc_table_destroy(table);
  MPI_Finalize();
  return error < 1e-4 ? 0 : 1;
}
