// What a batch carries from step to step, against an evaluation from scratch on the CPU in double precision.
#include <cstdio>
#include <cstdlib>

#include "base/numerics/series.hpp"
#include "input/read_deck.hpp"
#include "orbitals/spline/spline_orbitals.hpp"
#include "physics/model/build_model.hpp"
#include "reference/synthetic_model.hpp"
#include "rig.hpp"
#include "support/files.hpp"

namespace splitqmc::test {
namespace {

using reference::SyntheticSpec;
using reference::with_electrons;
using Orbitals = SyntheticSpec::Orbitals;

constexpr MoveRule diffusion{.timestep = 0.1, .fixed_node = true};
constexpr TMoveRule jumps{TMoveScheme::v3, 0.1};

void take_steps(WalkerBatch& batch, int steps) {
  for (SweepKey key{.seed = 5}; static_cast<int>(key.sweep) < steps; ++key.sweep) {
    batch.sweep(diffusion, key);
    batch.measure(key, jumps);
    batch.make_tmoves(key, jumps);
  }
}

Model in_double(Model model) {
  for (OrbitalSet& set : model.orbitals) {
    SplineShape spline = dynamic_cast<const SplineOrbitals&>(*set.kind).spline();
    spline.precision = set.shape.precision = Precision::float64;
    set.kind = std::make_shared<SplineOrbitals>(spline);
  }
  return model;
}

/// Compares every `stride`-th walker.
void expect_as_from_scratch(WalkerBatch& batch, const Model& model, double rounding, int stride = 1) {
  const SweepKey key{.seed = 6};
  const std::vector<Measurement> running = measured(batch, key);
  const std::vector<Vec3d> positions = batch.slots().positions();
  const auto electrons = static_cast<std::size_t>(model.electron_count());
  Rig fresh(Backend::cpu, in_double(model));
  for (int slot = 0; slot < batch.slots().size(); slot += stride) {
    SCOPED_TRACE("walker " + std::to_string(slot));
    fresh->load(std::span(positions).subspan(slot * electrons, electrons));
    fresh->slots().set_identities(std::vector{identity_of(slot)});
    const EnergyTerms ours = running[slot].energy;
    const EnergyTerms exact = measured(*fresh, key).at(0).energy;
    expect_same_terms(ours, exact, rounding, 1e-11 * model.electron_count());
    std::printf(
        "walker %d: kinetic %.3f off by %.1e, non-local %.3f off by %.1e; sum of squared gradients %.0f\n",
        slot, exact.kinetic, ours.kinetic - exact.kinetic, exact.nonlocal, ours.nonlocal - exact.nonlocal,
        exact.gradient_sq);
  }
}

struct Case {
  std::string name;
  SyntheticSpec spec;
  int steps = 100;
};

class WithoutRecompute : public BackendTest<Case> {};

TEST_P(WithoutRecompute, TheRunningEnergyIsThatFromScratch) {
  const Model model = reference::synthetic_model(given().spec);
  const bool single = model.precision() == Precision::float32;
  const std::vector<Vec3d> first = reference::random_positions(model, 3, 1);
  Rig rig(backend(), model);
  start(*rig, first);
  take_steps(*rig, given().steps);
  EXPECT_GT(largest_distance(rig->slots().positions(), first), 0.5);
  expect_as_from_scratch(*rig, model, single ? 1e-5 : 1e-11);
  EXPECT_LT(rig->recompute(), single ? 1e-2 : 1e-9);
}

std::vector<Case> cases() {
  return {{"Small", {.electrons = {8, 8}, .three_body = true}},
          {"SmallSingle", {.electrons = {8, 8}, .precision = Precision::float32}},
          {"Delayed", with_electrons(45, 38, Orbitals::real_parts)},
          {"DelayedSingle", with_electrons(45, 38, Orbitals::real_parts, Precision::float32)},
          {"DelayedComplex", with_electrons(34, 41, Orbitals::complex_bands)},
          {"DelayedComplexSingle", with_electrons(34, 41, Orbitals::complex_bands, Precision::float32)},
          {"Rows137And128", with_electrons(137, 128, Orbitals::real_columns), 2}};
}

ON_BOTH_BACKENDS(WithoutRecompute, cases());

/// Sizes at which a GPU nests its panels deeper, and which are too large for the plain reference.
std::vector<Case> large_cases() {
  return {{"Rows128And65", with_electrons(128, 65, Orbitals::complex_bands), 2},
          {"Rows129And200", with_electrons(129, 200, Orbitals::real_parts), 2},
          {"Rows531And40", with_electrons(531, 40, Orbitals::real_columns), 1}};
}

class LargeDeterminants : public BackendTest<Case> {};

TEST_P(LargeDeterminants, WalkAsOnTheCpu) {
  const Model model = reference::synthetic_model(given().spec);
  Rig rig(backend(), model);
  Rig cpu(Backend::cpu, model);
  for (WalkerBatch* batch : {&*rig, &*cpu}) {
    start(*batch, reference::random_positions(model, 3, 1));
    take_steps(*batch, given().steps);
  }
  EXPECT_LT(largest_distance(rig->slots().positions(), cpu->slots().positions()), 1e-6);
  expect_as_from_scratch(*rig, model, 1e-9);
}

ON_BACKEND(Gpu, Backend::gpu, LargeDeterminants, large_cases());

struct Benchmark {
  std::string name;
  std::string deck;
  int walkers = 0;
  std::optional<double> meshfactor;  ///< a smaller table, for the CPU
};

class BenchmarkTest : public BackendTest<Benchmark> {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped()) return;
    SKIP_WITHOUT_REFERENCE_DATA();
    deck = read_deck(reference_data("bench/" + given().deck));
    for (OrbitalSetInput& set : deck.orbital_sets)
      set.meshfactor = given().meshfactor.value_or(set.meshfactor);
    model = build_model(deck, {}, {});
    ASSERT_EQ(model.precision(), Precision::float32);
  }

  void warm_up(WalkerBatch& batch, std::uint64_t sweeps) const {
    std::vector<Vec3d> positions;
    for (int walker = 0; walker < given().walkers; ++walker)
      for (const Vec3d r : starting_positions(model, deck, {}, walker)) positions.push_back(r);
    start(batch, positions);
    for (SweepKey key{.seed = 4}; key.sweep < sweeps; ++key.sweep) batch.sweep({.timestep = 0.3}, key);
    batch.recompute();
  }

  Deck deck;
  Model model;
};

using AfterABlock = BenchmarkTest;

TEST_P(AfterABlock, SinglePrecisionAgreesWithDoubleOnTheCpu) {
  Rig rig(backend(), model);
  warm_up(*rig, 6);
  take_steps(*rig, static_cast<int>(deck.sections.back().steps.value_or(1)));
  // DMC measures after a sweep and its check of the inverses, never straight after T-moves, which can magnify
  // the rounding errors tenfold.
  rig->sweep(diffusion, {.seed = 7});
  expect_as_from_scratch(*rig, model, 3e-6, std::max(1, (given().walkers - 1) / 3));
}

ON_BACKEND(Cpu, Backend::cpu, AfterABlock,
           std::vector({Benchmark{"Diamond512", "diamond-512e.in.xml", 1, 1.0}}));
ON_BACKEND(Gpu, Backend::gpu, AfterABlock,
           std::vector({Benchmark{"Diamond512", "diamond-512e.in.xml", 1024},
                        Benchmark{"Diamond1728", "diamond-1728e.in.xml", 256}}));

// SPLITQMC_LARGE_DECK names a deck from benchmarks/make_nio_deck.py. The GPU must hold its table three times.
TEST(GpuLargeDeck, TheRunningEnergiesAfterADmcBlockAreThoseInDoublePrecision) {
  const char* file = std::getenv("SPLITQMC_LARGE_DECK");  // NOLINT(concurrency-mt-unsafe)
  if (file == nullptr || !available(Backend::gpu)) GTEST_SKIP() << "no GPU, or no SPLITQMC_LARGE_DECK";
  const Deck deck = read_deck(file);
  const Model model = build_model(deck, {}, {});
  constexpr int walkers = 16;
  std::vector<Vec3d> positions;
  for (int walker = 0; walker < walkers; ++walker)
    for (const Vec3d r : starting_positions(model, deck, {}, walker)) positions.push_back(r);
  Rig single(Backend::gpu, model);
  start(*single, positions);
  SweepKey key{.seed = 4};
  for (; key.sweep < 12; ++key.sweep) single->sweep({.timestep = 0.1}, key);
  single->recompute();
  const TMoveRule tmoves{TMoveScheme::v0, 0.001};
  std::vector<Measurement> running;
  for (int step = 0; step < 10; ++step) {
    if (step > 0) single->make_tmoves(key, tmoves);
    ++key.sweep;
    single->sweep({.timestep = tmoves.timestep, .fixed_node = true}, key);
    running = measured(*single, key, tmoves);
  }

  Rig full(Backend::gpu, in_double(model));
  start(*full, single->slots().positions());
  const std::vector<Measurement> exact = measured(*full, key, tmoves);
  for (int walker = 0; walker < walkers; ++walker) {
    const double error = (model.hamiltonian.local_energy(running[walker].energy) -
                          model.hamiltonian.local_energy(exact[walker].energy)) /
                         model.electron_count();
    std::printf("walker %d: off by %.1e Ha an electron\n", walker, error);
    EXPECT_LT(std::abs(error), 1e-5);
  }
}

/// Each walker's mean energy over two blocks of VMC.
std::vector<double> vmc_energies(WalkerBatch& batch, const Model& model) {
  constexpr std::uint64_t block = 20;
  std::vector<double> energies(batch.slots().size());
  for (SweepKey key{.seed = 8}; key.sweep < 2 * block; ++key.sweep) {
    if (key.sweep == block) batch.recompute();
    batch.sweep({.timestep = 0.3, .drift = false}, key);
    auto energy = energies.begin();
    for (const Measurement& measurement : batch.measure(key, {}))
      *energy++ += model.hamiltonian.local_energy(measurement.energy) / (2 * block);
  }
  return energies;
}

using VmcEnergy = BenchmarkTest;

/// Without drift, two walks with the same random numbers part only when rounding decides a move. Their
/// difference so reaches an error bar that would take independent walks millions of steps.
TEST_P(VmcEnergy, IsTheSameInSingleAndDoublePrecision) {
  Rig single(backend(), model);
  Rig full(backend(), in_double(model));
  warm_up(*single, 20);
  start(*full, single->slots().positions());
  const std::vector<double> energies = vmc_energies(*single, model);
  std::vector<double> differences = vmc_energies(*full, model);
  for (std::size_t walker = 0; walker < energies.size(); ++walker) differences[walker] -= energies[walker];

  const Estimate energy = estimate_mean(energies);
  const Estimate difference = estimate_mean(differences);
  std::printf("single %.4f +/- %.4f Ha; double - single %.2g +/- %.2g Ha\n", energy.mean, energy.error,
              difference.mean, difference.error);
  EXPECT_LT(difference.error, 0.003);
  EXPECT_LT(std::abs(difference.mean), 3 * difference.error + 1e-4);
  EXPECT_NEAR(energy.mean, -89.96, 3 * std::hypot(0.03, energy.error));  // QMCPACK's
}

ON_BACKEND(Cpu, Backend::cpu, VmcEnergy, std::vector({Benchmark{"Diamond64", "diamond-64e.in.xml", 6, 1.5}}));
ON_BACKEND(Gpu, Backend::gpu, VmcEnergy, std::vector({Benchmark{"Diamond64", "diamond-64e.in.xml", 8192}}));

}  // namespace
}  // namespace splitqmc::test
