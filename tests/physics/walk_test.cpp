// Sweeps, energies and T-moves, step by step against the plain reference.
#include "reference/reference_batch.hpp"
#include "reference/synthetic_model.hpp"
#include "rig.hpp"

namespace splitqmc::test {
namespace {

using reference::SyntheticSpec;
using reference::with_electrons;
using Orbitals = SyntheticSpec::Orbitals;
using Kind = TMoveScheme;

struct Case {
  std::string name;
  SyntheticSpec spec;
  Kind tmoves = Kind::none;
  MoveRule rule{.timestep = 0.2, .fixed_node = true};
  int walkers = 5;
  int steps = 5;
  Gradients gradients = Gradients::in_walkers;
};

std::vector<Case> cases() {
  const MoveRule fixed_node = Case{}.rule;
  std::vector<Case> all{
      {"NoDrift", {}, Kind::none, {.timestep = 0.6, .drift = false}},
      {"DriftAcrossNodes", {}, Kind::none, {.timestep = 0.6, .drift_a = 0.5}},
      {"FixedNode", {}, Kind::none, {.timestep = 0.6, .fixed_node = true}},
      {"FixedPhase", {.orbitals = Orbitals::complex_bands}},
      {"Antiperiodic", {.electrons = {5, 5}, .orbitals = Orbitals::real_columns}, Kind::v3},
      {"AllElectron", {.nonlocal_radius = 0}},
      {"NoJastrow", {.pair_jastrow = false}, Kind::v1},
      {"Dla", {.dla = true}},
      {"Mpc", {.mpc = true}},
      {"ThreeBody", {.electrons = {7, 6}, .ions = {4, 3}, .three_body = true}, Kind::v3},
      {"ThreeSpecies", {.ions = {2, 2, 1}}, Kind::v3},
      {"SpheresWiderThanTheCell", {.nonlocal_radius = 3.4}, Kind::v1},
      {"PolarisedInOneTable", {.electrons = {3, 7}}, Kind::v3},
      {"PolarisedInTwoTables", {.electrons = {9, 2}, .two_sets = true}, Kind::v3},
      {"PolarisedComplex",
       {.electrons = {2, 5}, .orbitals = Orbitals::complex_bands, .two_sets = true},
       Kind::v1},
      {"NoDownElectrons", {.electrons = {5, 0}}, Kind::v1},
      {"NoUpElectrons", {.electrons = {0, 5}}, Kind::v0},
      {"OneElectron", {.electrons = {1, 0}, .nonlocal_radius = 2.6}, Kind::v1, fixed_node, 20},
      {"ManyWalkers", {.electrons = {2, 2}}, Kind::v3, fixed_node, 300, 1},
  };
  for (const auto& [name, kind] : {std::pair{"V0", Kind::v0}, {"V1", Kind::v1}, {"V3", Kind::v3}}) {
    const std::string prefix = name;
    all.push_back({prefix, {.ions = {5}}, kind});
    all.push_back({prefix + "Complex", {.ions = {5}, .orbitals = Orbitals::complex_bands}, kind});
    all.push_back({prefix + "Dla", {.ions = {5}, .three_body = true, .dla = true}, kind});
  }
  using Handler = LongRangeSum::Handler;
  constexpr Vec3<bool> slab{true, true, false};
  constexpr Vec3<bool> wire{true, false, false};
  constexpr Vec3<bool> molecule{false, false, false};
  all.insert(
      all.end(),
      {{"V3Slab", {.ions = {5}, .periodic = slab, .sum = {Handler::slab}}, Kind::v3},
       {"SlabWithoutVacuum", {.three_body = true, .periodic = slab}, Kind::v0},
       {"Quasi2d", {.orbitals = Orbitals::complex_bands, .periodic = slab, .sum = {Handler::quasi_2d}}},
       {"V3Wire", {.orbitals = Orbitals::complex_bands, .periodic = wire, .sum = {.vacuum = 1.7}}, Kind::v3},
       {"V3Molecule", {.ions = {3, 2}, .three_body = true, .periodic = molecule}, Kind::v3},
       {"MoleculeWithoutDrift", {.periodic = molecule}, Kind::v1, {.timestep = 0.6, .drift = false}}});
  // So large beside the Jastrow factor's reach that searches keep to the ions' neighbour lists.
  const SyntheticSpec sparse{.tilematrix = {{4, 0, 0}, {0, 3, 0}, {0, 0, 3}},
                             .electrons = {19, 18},
                             .ions = {22, 13},
                             .jastrow_reach = 0.6,
                             .three_body = true};
  all.push_back({"V3InALargeCell", sparse, Kind::v3, fixed_node, 2, 2});
  const std::vector<SphereShape> spheres{{1.2, 1.8, 3, 22, 0.1}};
  all.push_back({"V3Hybrid", {.ions = {4, 1}, .spheres = spheres}, Kind::v3, fixed_node, 3, 2});
  all.push_back({"V3HybridComplex",
                 {.orbitals = Orbitals::complex_bands, .two_sets = true, .spheres = spheres},
                 Kind::v3,
                 fixed_node,
                 3,
                 2});
  all.push_back(
      {"V3HybridSlab", {.ions = {4, 1}, .spheres = spheres, .periodic = slab}, Kind::v3, fixed_node, 3, 2});
  all.push_back({"V3HybridMolecule",
                 {.ions = {4, 1}, .spheres = spheres, .periodic = molecule},
                 Kind::v3,
                 fixed_node,
                 3,
                 2});
  // Around the sizes of sweep_panels() and inversion_panels().
  all.push_back({"Rows32And33", with_electrons(32, 33, Orbitals::real_parts), Kind::v3, fixed_node, 2, 1});
  all.push_back({"Rows41And7", with_electrons(41, 7, Orbitals::complex_bands), Kind::v0, fixed_node, 2, 1});
  all.push_back({"Rows3And67", with_electrons(3, 67, Orbitals::real_columns), Kind::v0, fixed_node, 1, 1});

  for (Case single : std::vector(all)) {
    if (!single.name.starts_with("V3") && !single.name.starts_with("Polarised") &&
        !single.name.starts_with("Rows4"))
      continue;
    single.name += "Single";
    single.spec.precision = Precision::float32;
    all.push_back(single);
  }
  for (Case projected : std::vector(all)) {
    const std::string name = projected.name;
    if (!name.starts_with("Polarised") && !name.starts_with("Rows") && !name.starts_with("No") &&
        !name.starts_with("V3HybridComplex") && name != "V3Hybrid" && name != "ThreeBody" &&
        name != "V3Slab" && name != "ManyWalkers")
      continue;
    projected.name = name + "WithGradientsBesideTheTable";
    projected.gradients = Gradients::beside_table;
    projected.steps = std::max(projected.steps, 2);
    all.push_back(projected);
    projected.name = name + "WithLaplacians";
    projected.gradients = Gradients::with_laplacians;
    all.push_back(projected);
    if (!name.starts_with("Polarised")) continue;
    projected.name = name + "WithoutGradients";
    projected.gradients = Gradients::nowhere;
    all.push_back(projected);
  }
  return all;
}

struct Tolerance {
  double distance, rounding, potential;
};

Tolerance tolerance_of(Precision precision) {
  return precision == Precision::float64 ? Tolerance{1e-9, 1e-9, 1e-8} : Tolerance{1e-3, 2e-4, 2e-2};
}

void expect_same_wavefunction(WalkerBatch& batch, WalkerBatch& oracle, double rounding) {
  const std::vector<WavefunctionValues> ours = batch.wavefunction();
  const std::vector<WavefunctionValues> theirs = oracle.wavefunction();
  ASSERT_EQ(ours.size(), theirs.size());
  for (std::size_t slot = 0; slot < ours.size(); ++slot) {
    double scale = 1;
    for (const auto& gradient : theirs[slot].gradient) scale += std::abs(dot(gradient, gradient));
    EXPECT_NEAR(ours[slot].log_abs, theirs[slot].log_abs, rounding * std::sqrt(scale));
    for (std::size_t i = 0; i < theirs[slot].gradient.size(); ++i) {
      for (int axis = 0; axis < 3; ++axis)
        EXPECT_LT(std::abs(ours[slot].gradient.at(i)[axis] - theirs[slot].gradient[i][axis]),
                  rounding * scale);
      EXPECT_LT(std::abs(ours[slot].laplacian.at(i) - theirs[slot].laplacian[i]), 10 * rounding * scale);
    }
  }
}

struct Counts {
  std::int64_t accepted = 0;
  std::int64_t jumps = 0;
  std::int64_t at_walls = 0;
};

/// The oracle restarts from the batch's positions at each step, so that rounding does not grow.
Counts walk_together(Backend backend, const Case& walk) {
  Model model = reference::synthetic_model(walk.spec);
  model.gradients = walk.gradients;
  const Tolerance tolerance = tolerance_of(walk.spec.precision);
  const TMoveRule tmoves{walk.tmoves, 0.7};  // long, for several jumps in one sweep
  Rig rig(backend, model);
  const auto oracle = reference::make_reference_batch(model);
  start(*rig, reference::random_positions(model, walk.walkers, walk.spec.seed));
  start(*oracle, rig->slots().positions());
  expect_same_wavefunction(*rig, *oracle, tolerance.rounding);

  Counts counts;
  for (int step = 0; step < walk.steps && !testing::Test::HasFailure(); ++step) {
    SCOPED_TRACE("step " + std::to_string(step));
    const SweepKey key{.seed = 11, .twist = 2, .series = 1, .sweep = static_cast<std::uint64_t>(step)};
    rig->sweep(walk.rule, key);
    oracle->sweep(walk.rule, key);
    EXPECT_LT(largest_distance(rig->slots().positions(), oracle->slots().positions()), tolerance.distance)
        << "after the sweep";

    const std::vector<Measurement> ours = measured(*rig, key, tmoves);
    const std::vector<Measurement> theirs = measured(*oracle, key, tmoves);
    for (int slot = 0; slot < walk.walkers; ++slot) {
      expect_same_terms(ours.at(slot).energy, theirs[slot].energy, tolerance.rounding, tolerance.potential);
      EXPECT_EQ(ours[slot].moves.accepted, theirs[slot].moves.accepted);
      EXPECT_NEAR(ours[slot].moves.accepted_sq, theirs[slot].moves.accepted_sq, 1e-11);
      EXPECT_NEAR(ours[slot].moves.proposed_sq, theirs[slot].moves.proposed_sq, 1e-11);
      EXPECT_EQ(ours[slot].moves.at_walls, theirs[slot].moves.at_walls);
      counts.accepted += theirs[slot].moves.accepted;
      counts.at_walls += theirs[slot].moves.at_walls;
    }

    const std::int64_t jumps = oracle->make_tmoves(key, tmoves);
    EXPECT_EQ(rig->make_tmoves(key, tmoves), jumps);
    EXPECT_LT(largest_distance(rig->slots().positions(), oracle->slots().positions()), tolerance.distance)
        << "after T-moves";
    counts.jumps += jumps;
    start(*oracle, rig->slots().positions());
  }
  EXPECT_LT(rig->recompute(), tolerance.distance);
  return counts;
}

using Walk = BackendTest<Case>;

TEST_P(Walk, FollowsTheReference) {
  const Counts counts = walk_together(backend(), given());
  const auto [up, down] = given().spec.electrons;
  EXPECT_GT(counts.accepted, 0);
  EXPECT_LT(counts.accepted, (up + down) * given().walkers * given().steps);
  EXPECT_EQ(counts.jumps > 0, given().tmoves != Kind::none);
  EXPECT_EQ(counts.at_walls > 0, !given().spec.periodic.z);
}

ON_BOTH_BACKENDS(Walk, cases());

std::vector<Case> random_cases() {
  std::vector<Case> all;
  for (std::uint32_t seed = 1; seed <= 24; ++seed) {
    reference::Draws draws(1000 + seed);
    const SyntheticSpec spec{.seed = seed,
                             .primitive = draws.cell(4.5),
                             .tilematrix = draws.tilematrix(4),
                             .electrons = {draws.integer(1, 6), draws.integer(1, 6)},
                             .ions = {draws.integer(1, 3), draws.integer(1, 2)},
                             .orbitals = static_cast<Orbitals>(seed % 3),
                             .two_sets = seed % 2 == 0,
                             .nonlocal_radius = draws.real(1, 3),
                             .three_body = seed % 5 < 2};
    all.push_back({"Seed" + std::to_string(seed), spec, static_cast<Kind>(seed % 4), Case{}.rule, 3, 2});
    if (seed > 8) continue;
    Case open = all.back();
    open.name += "Open";
    open.spec.periodic = {seed > 2, seed > 4, false};
    if (seed > 6) open.spec.sum.handler = LongRangeSum::Handler::slab;
    all.push_back(open);
  }
  return all;
}

using RandomCellAndTiling = BackendTest<Case>;

TEST_P(RandomCellAndTiling, FollowsTheReference) { EXPECT_GT(walk_together(backend(), given()).accepted, 0); }

ON_BOTH_BACKENDS(RandomCellAndTiling, random_cases());

}  // namespace
}  // namespace splitqmc::test
