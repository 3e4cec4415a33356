// Tables, from plane waves to orbitals, against the textbook spline of tests/reference.
#include "backends/device_test.hpp"
#include "backends/table_check.hpp"

namespace splitqmc::test {
namespace {

using reference::Draws;
using Kind = reference::SyntheticSpec::Orbitals;

/// Random points in and around the cell, some of them in one grid cell, and points an ulp from a face.
std::vector<Vec3d> awkward_points(const SplineShape& shape) {
  Draws draws(5);
  std::vector<Vec3d> points;
  for (int i = 0; i < 40; ++i) points.push_back(draws.vector(-2.5, 2.5) * shape.primitive);
  for (int i = 0; i < 30; ++i) points.push_back(draws.vector(0.51, 0.52) * shape.primitive);
  for (const double face : {-1.0, 0.0, 1.0})
    for (const double u : {std::nextafter(face, -2.0), face, std::nextafter(face, 2.0)})
      points.push_back(Vec3d{u, u, u} * shape.primitive);
  return points;
}

template <class Real>
void check_table(Device& device, int orbitals, const std::vector<int>& slices) {
  for (const Kind kind : {Kind::real_columns, Kind::real_parts, Kind::complex_bands}) {
    SCOPED_TRACE(testing::Message() << "kind " << static_cast<int>(kind) << ", " << sizeof(Real) << " bytes");
    const Precision precision = sizeof(Real) == 4 ? Precision::float32 : Precision::float64;
    const OrbitalSet set =
        reference::synthetic_model({.electrons = {orbitals, 1}, .orbitals = kind, .precision = precision})
            .orbitals.front();
    TableCheck<Real> check(device, set, slices, awkward_points(spline_shape_of(set)),
                           sizeof(Real) == 4 ? 5e-6 : 1e-12);
    for (const Derivatives derivatives :
         {Derivatives::value, Derivatives::gradient, Derivatives::laplacian, Derivatives::hessian})
      check.evaluations(derivatives);
    check.requests(false);
    const bool is_complex = kind == Kind::complex_bands;
    for (const int results : {1, is_complex ? 7 : 4}) check.requests(true, results);
    check.projections(is_complex ? 2 : 1);
  }
}

class Splines : public DeviceTest {
 protected:
  void check(int orbitals, const std::vector<int>& slices = {}) {
    check_table<float>(device(), orbitals, slices);
    check_table<double>(device(), orbitals, slices);
  }
};

TEST_P(Splines, OfOneOrbital) { check(1); }
TEST_P(Splines, OfAFewOrbitals) { check(7); }
TEST_P(Splines, WiderThanAWarp) { check(141); }
TEST_P(Splines, WiderThanABlock) { check(521, {131}); }
TEST_P(Splines, InUnevenSlices) { check(41, {1, 3, 2, 7}); }
TEST_P(Splines, InMoreSlicesThanALaunchTakes) { check(41, std::vector(18, 1)); }

INSTANTIATE_TEST_SUITE_P(, Splines, testing::Bool(), device_name);

}  // namespace
}  // namespace splitqmc::test
