#include "einspline/solve.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>

namespace splitqmc::einspline {
namespace {

// [1 4 1]/6 factors into two first-order recurrences with this ratio, one running each way round the axis.
constexpr double pole = std::numbers::sqrt3 - 2;

/// y_j = x_j + pole y_{j-1}, in place, where y_{j-n} = sign y_j.
template <class Iterator>
void run_round(const Iterator& x, std::int64_t n, double sign) {
  double last = 0;
  for (std::int64_t j = 0; j < n; ++j) last = x[j] + pole * last;
  double previous = sign * last / (1 - sign * std::pow(pole, static_cast<double>(n)));
  for (std::int64_t j = 0; j < n; ++j) previous = x[j] += pole * previous;
}

/// [outer][n][inner] values give [outer][n + 3][inner] coefficients.
std::vector<double> solve_axis(std::span<const double> values, std::int64_t n, std::int64_t inner,
                               bool antiperiodic) {
  const double sign = antiperiodic ? -1 : 1;
  const std::int64_t outer = std::ssize(values) / (n * inner);
  std::vector<double> coefficients(outer * (n + 3) * inner);
  std::vector<double> line(n);
  for (std::int64_t o = 0; o < outer; ++o) {
    for (std::int64_t i = 0; i < inner; ++i) {
      for (std::int64_t j = 0; j < n; ++j) line[j] = -6 * pole * values[(o * n + j) * inner + i];
      run_round(line.begin(), n, sign);
      run_round(line.rbegin(), n, sign);
      // Coefficient j is centred on mesh point j - 1.
      for (std::int64_t j = 0; j < n + 3; ++j) {
        const std::int64_t shifted = j - 1 + n;
        coefficients[(o * (n + 3) + j) * inner + i] = (shifted / n % 2 == 1 ? 1 : sign) * line[shifted % n];
      }
    }
  }
  return coefficients;
}

}  // namespace

std::complex<double> plane_wave_coefficient(double wavenumber, int points, int index) {
  const double angle = 2 * std::numbers::pi * wavenumber / points;
  return std::polar(3 / (2 + std::cos(angle)), angle * (index - 1));
}

std::vector<double> solve(std::span<const double> values, std::array<int, 3> mesh,
                          std::array<bool, 3> antiperiodic) {
  const std::int64_t line = mesh[2] + 3;
  const auto along_z = solve_axis(values, mesh[2], 1, antiperiodic[2]);
  const auto along_y = solve_axis(along_z, mesh[1], line, antiperiodic[1]);
  return solve_axis(along_y, mesh[0], (mesh[1] + 3) * line, antiperiodic[0]);
}

}  // namespace splitqmc::einspline
