// The coefficients of the spline that interpolates given values.
#pragma once

#include <array>
#include <complex>
#include <span>
#include <vector>

namespace splitqmc::einspline {

/// The coefficient at `index`, from 0 to points + 2, of the spline through exp(2πi wavenumber u).
/// The wavenumber is an integer on a periodic axis and a half-integer on an antiperiodic one.
std::complex<double> plane_wave_coefficient(double wavenumber, int points, int index);

/// Values [x][y][z] at u = j / mesh give coefficients [x + 3][y + 3][z + 3].
std::vector<double> solve(std::span<const double> values, std::array<int, 3> mesh,
                          std::array<bool, 3> antiperiodic = {});

}  // namespace splitqmc::einspline
