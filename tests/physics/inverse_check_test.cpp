// In single precision, a walker that leaves a node has lost its inverse, and the sweep must recompute it.
#include "reference/reference_batch.hpp"
#include "reference/synthetic_model.hpp"
#include "rig.hpp"

namespace splitqmc::test {
namespace {

struct Case {
  std::string name;
  int electron = 0;  ///< this one and the next start at almost the same place
  reference::SyntheticSpec::Orbitals orbitals = reference::SyntheticSpec::Orbitals::real_parts;
  double distance = 2e-6;  ///< between them; a Newton step mends the larger ones
};

using StartOnANode = BackendTest<Case>;

TEST_P(StartOnANode, LeavesAnAccurateInverse) {
  reference::SyntheticSpec spec = reference::with_electrons(12, 12, given().orbitals);
  spec.precision = Precision::float32;
  const Model model = reference::synthetic_model(spec);
  constexpr int walkers = 12;
  std::vector<Vec3d> positions = reference::random_positions(model, walkers, 5);
  for (int walker = 1; walker < walkers; walker += 2) {
    Vec3d* pair = &positions[walker * model.electron_count() + given().electron];
    pair[1] = pair[0] + Vec3d{given().distance, 0, 0};
  }
  Rig rig(backend(), model);
  start(*rig, positions);
  rig->sweep({.timestep = 0.6, .drift = false}, {.seed = 3});
  EXPECT_LT(rig->recompute(), 2e-3);
}

ON_BOTH_BACKENDS(StartOnANode,
                 (std::vector<Case>{
                     {"BeforeTheProbes", 0},
                     {"AfterTheProbes", 9},
                     {"SpinDown", 21},
                     {"Complex", 9, reference::SyntheticSpec::Orbitals::complex_bands},
                     {"Near", 9, reference::SyntheticSpec::Orbitals::real_parts, 2e-4},
                     {"NearAndComplex", 21, reference::SyntheticSpec::Orbitals::complex_bands, 1e-4}}));

}  // namespace
}  // namespace splitqmc::test
