// Hybrid tables, from plane waves to orbitals, against the plain reference and against finite differences.
#include "backends/device_test.hpp"
#include "backends/table_check.hpp"
#include "einspline/tricubic.hpp"

namespace splitqmc::test {
namespace {

using reference::SyntheticSpec;
using Kind = SyntheticSpec::Orbitals;

constexpr SphereShape sphere(double inner_radius, double radius, int lmax, double knot_spacing = 0.1) {
  return {inner_radius, radius, lmax, static_cast<int>(radius / knot_spacing) + 4, knot_spacing};
}

/// The spheres overlap, and the third species has none.
SyntheticSpec hybrid_spec(int orbitals) {
  return {.electrons = {orbitals, 1},
          .ions = {2, 2, 1},
          .spheres = {sphere(1.1, 1.7, 4), sphere(0.5, 1.2, 2, 0.07)}};
}

/// Points in and near the spheres of several images. They come in threes at one distance from an ion, as
/// those of a quadrature do.
std::vector<Vec3d> points_around_ions(const Model& model, int count) {
  reference::Draws draws(7);
  std::vector<Vec3d> points;
  for (int i = 0; i < count / 3; ++i) {
    Vec3i image{draws.integer(-2, 2), draws.integer(-2, 2), draws.integer(-2, 2)};
    for (int axis = 0; axis < 3; ++axis)
      if (!model.cell.periodic[axis] && i % 4 != 0) image[axis] = 0;
    const Vec3d ion = model.ions[i % model.ions.size()] + image.as<double>() * model.cell.lattice;
    const double distance = draws.real(0.15, 1.9);
    for (const Vec3d direction : {draws.vector(-1, 1), draws.vector(-1, 1), Vec3d{0, 0, i % 2 - 0.5}})
      points.push_back(ion + distance / length(direction) * direction);
  }
  return points;
}

class HybridTables : public DeviceTest {
 protected:
  template <class Real>
  void check_in(SyntheticSpec spec, const std::vector<int>& slices, int points) {
    SCOPED_TRACE(testing::Message() << "kind " << static_cast<int>(spec.orbitals) << ", " << sizeof(Real)
                                    << " bytes");
    spec.precision = sizeof(Real) == 4 ? Precision::float32 : Precision::float64;
    const Model model = reference::synthetic_model(spec);
    // The projection of the plane waves is exact to 1e-11, and a second derivative magnifies that.
    TableCheck<Real> check(device(), model.orbitals.front(), slices, points_around_ions(model, points),
                           sizeof(Real) == 4 ? 2e-5 : 1e-9);
    for (const Derivatives derivatives : {Derivatives::value, Derivatives::gradient, Derivatives::laplacian})
      check.evaluations(derivatives);
    if (spec.smoothing.scheme == SmoothingScheme::consistent && spec.electrons[0] < 50)
      check.evaluations(Derivatives::hessian);
    check.requests(false);
    const int reals_per_value = model.walker_layout().reals_per_value;
    for (const int results : {1, 1 + 3 * reals_per_value}) check.requests(true, results);
    check.projections(reals_per_value);
  }

  void check(const SyntheticSpec& spec, const std::vector<int>& slices = {}, int points = 60) {
    check_in<float>(spec, slices, points);
    check_in<double>(spec, slices, points);
  }

  void check_each_kind(SyntheticSpec spec, const std::vector<int>& slices = {}) {
    for (const Kind kind : {Kind::real_columns, Kind::real_parts, Kind::complex_bands}) {
      spec.orbitals = kind;
      check(spec, slices);
    }
  }
};

TEST_P(HybridTables, OfOneOrbital) { check_each_kind(hybrid_spec(1)); }
TEST_P(HybridTables, InUnevenSlices) { check_each_kind(hybrid_spec(23), {1, 3, 2}); }
TEST_P(HybridTables, InMoreSlicesThanALaunchTakes) { check(hybrid_spec(31), std::vector(18, 1)); }
TEST_P(HybridTables, WiderThanABlock) { check(hybrid_spec(210), {}, 15); }
TEST_P(HybridTables, AtMorePointsThanABlockTakes) { check(hybrid_spec(3), {}, 600); }

TEST_P(HybridTables, WithEachSchemeAndFunction) {
  SyntheticSpec spec = hybrid_spec(3);
  spec.orbitals = Kind::complex_bands;
  for (int i = 0; i < 9; ++i) {
    spec.smoothing = {static_cast<SmoothingScheme>(i / 3), static_cast<SmoothingFunction>(i % 3)};
    check(spec);
  }
}

TEST_P(HybridTables, WithTheLeastAndTheMostHarmonicsAndShell) {
  SyntheticSpec spec = hybrid_spec(3);
  spec.spheres = {sphere(1.5, 1.5, largest_lmax), sphere(0, 1.3, 0), sphere(0.8, 1.1, 7)};
  check(spec);
}

TEST_P(HybridTables, WithASphereThatMeetsItsOwnImages) {
  SyntheticSpec spec = hybrid_spec(3);
  spec.tilematrix = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  spec.ions = {1};
  spec.spheres = {sphere(1.5, 3.1, 3)};
  check_each_kind(spec);
}

/// The points also lie around the places where the ions' images would be, were the open axes periodic.
TEST_P(HybridTables, InASlabAWireAndAMolecule) {
  SyntheticSpec spec = hybrid_spec(3);
  for (int periodic_axes = 0; periodic_axes < 3; ++periodic_axes) {
    spec.periodic = {periodic_axes > 0, periodic_axes > 1, false};
    check(spec, {}, 90);
  }
}

TEST_P(HybridTables, HaveTheDerivativesOfTheirValues) {
  constexpr double step = 1e-6;
  const Mat3d steps{{step, 0, 0}, {0, step, 0}, {0, 0, step}};
  SyntheticSpec spec = hybrid_spec(3);
  for (int i = 0; i < 9; ++i) {
    spec.orbitals = static_cast<Kind>(i / 3);
    spec.smoothing.function = static_cast<SmoothingFunction>(i % 3);
    const Model model = reference::synthetic_model(spec);
    const int width = model.orbitals.front().shape.width();
    SlicedTable<double> table(device(), model.orbitals.front(), {});
    for (const Vec3d r : points_around_ions(model, 30)) {
      const std::vector<double> hessian = table.evaluate({&r, 1}, Derivatives::hessian);
      std::vector<double> laplacian = table.evaluate({&r, 1}, Derivatives::laplacian);
      for (int a = 0; a < 3; ++a) {
        const std::vector<double> around =
            table.evaluate(std::array{r + steps[a], r - steps[a]}, Derivatives::gradient);
        for (int j = 0; j < width; ++j) {
          const auto slope_of = [&](int c) {
            return (around[c * width + j] - around[(4 + c) * width + j]) / (2 * step);
          };
          ASSERT_NEAR(hessian[(1 + a) * width + j], slope_of(0), 1e-6);
          for (int b = a; b < 3; ++b)
            ASSERT_NEAR(hessian[einspline::second_derivative(a, b) * width + j], slope_of(1 + b), 1e-5);
          laplacian[4 * width + j] -= slope_of(1 + a);
        }
      }
      for (int j = 0; j < width; ++j) ASSERT_NEAR(laplacian[4 * width + j], 0, 1e-5);
    }
  }
}

TEST_P(HybridTables, AreContinuousAtANucleus) {
  SyntheticSpec spec = hybrid_spec(3);
  spec.spheres = {sphere(1, 1.3, 3, 0.02)};
  const Model model = reference::synthetic_model(spec);
  const Vec3d ion = model.ions.front();
  const std::vector<reference::RealJet> near =
      reference::PlainOrbitals(model.orbitals.front()).row(ion + Vec3d{0, 0, 1e-5});
  SlicedTable<double> table(device(), model.orbitals.front(), {});
  for (const double height : {0.0, 1e-12, 1e-7}) {
    const Vec3d r = ion + Vec3d{0, 0, height};
    const std::vector<double> ours = table.evaluate({&r, 1}, Derivatives::laplacian);
    for (std::size_t j = 0; j < near.size(); ++j) {
      EXPECT_NEAR(ours[j], near[j].value, 2e-4);
      EXPECT_NEAR(ours[near.size() + j], near[j].gradient.x, 1e-3);
      EXPECT_NEAR(ours[4 * near.size() + j], near[j].laplacian, 5e-2);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, HybridTables, testing::Bool(), device_name);

}  // namespace
}  // namespace splitqmc::test
