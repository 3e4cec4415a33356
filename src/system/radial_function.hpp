// A function of distance as cubic pieces of equal length: Jastrow terms, potentials and Ewald's screening.
#pragma once

#include <array>
#include <vector>

namespace splitqmc {

struct RadialFunction {
  double cutoff = 0;  ///< the function is 0 from here on; at most spacing × the number of pieces
  double spacing = 1;
  /// With r = (i + t) × spacing, the value is Σ pieces[i][p] t^p.
  std::vector<std::array<double, 4>> pieces;
};

}  // namespace splitqmc
