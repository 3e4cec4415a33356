// mpirun -n 2 from_eshdf ../diamond/diamond.h5
// Splits the 8 occupied orbitals of a 2×1×1 diamond cell over the ranks, and checks that they are orthogonal.
#include <cmath>
#include <cstdio>
#include <exception>
#include <splitqmc/spline_table.hpp>
#include <vector>

namespace {

/// A regular grid over the supercell.
std::vector<double> grid_points(int steps) {
  const double half_side = 3.37316115;
  std::vector<double> points;
  for (int i = 0; i < 2 * steps * steps * steps; ++i) {
    const int a = i / (steps * steps);
    const int b = i / steps % steps;
    const int c = i % steps;
    points.insert(points.end(),
                  {(a + c) * half_side / steps, (a + b) * half_side / steps, (b + c) * half_side / steps});
  }
  return points;
}

bool orbitals_are_orthogonal(const char* path) {
  splitqmc::SplineTable::EshdfOrbitals orbitals;
  orbitals.path = path;
  orbitals.orbitals = 8;
  orbitals.tilematrix = {2, 0, 0, 0, 1, 0, 0, 0, 1};
  orbitals.force_complex = true;
  splitqmc::SplineTable table(MPI_COMM_WORLD, orbitals, {});

  const std::vector<double> points = grid_points(17);
  const int count = static_cast<int>(points.size() / 3);
  std::vector<double> values(count * table.width());
  table.evaluate(points.data(), count, splitqmc::SplineTable::Derivatives::value, values.data());

  double error = 0;
  for (int i = 0; i < 2 * table.orbitals(); i += 2) {
    for (int j = 0; j <= i; j += 2) {
      double overlap = 0;
      for (const double* row = values.data(); row != values.data() + values.size(); row += table.width()) {
        overlap += (row[i] * row[j] + row[i + 1] * row[j + 1]) / count;
      }
      error += std::abs(overlap - (i == j ? 1 : 0));
    }
  }
  std::printf("%d orbitals in %d slices; their overlaps are off by %.1e\n", table.orbitals(), table.slices(),
              error);
  return error < 1e-3;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  bool good = false;
  try {
    good = orbitals_are_orthogonal(argc > 1 ? argv[1] : "diamond.h5");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  MPI_Finalize();
  return good ? 0 : 1;
}
