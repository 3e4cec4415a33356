// What a batch carries from step to step, against an evaluation from scratch on the CPU in double precision.
#include "input/read_deck.hpp"
#include "model/build_model.hpp"
#include "reference/synthetic_model.hpp"
#include "rig.hpp"
#include "support/files.hpp"

namespace splitqmc::test {
namespace {

using reference::SyntheticSpec;
using reference::with_electrons;
using Orbitals = SyntheticSpec::Orbitals;

constexpr MoveRule diffusion{.timestep = 0.1, .fixed_node = true};
constexpr TMoveRule jumps{TMoveRule::Kind::v3, 0.1};

void take_steps(WalkerBatch& batch, int steps) {
  for (SweepKey key{.seed = 5}; static_cast<int>(key.sweep) < steps; ++key.sweep) {
    batch.sweep(diffusion, key);
    batch.measure(key, jumps);
    batch.make_tmoves(key, jumps);
  }
}

Model in_double(Model model) {
  for (OrbitalSet& set : model.orbitals) set.shape.precision = Precision::float64;
  return model;
}

/// Compares every `stride`-th walker.
void expect_as_from_scratch(WalkerBatch& batch, const Model& model, double rounding, int stride = 1) {
  const SweepKey key{.seed = 6};
  const std::vector<Measurement> running = measured(batch, key);
  const std::vector<Vec3d> positions = batch.positions();
  const auto electrons = static_cast<std::size_t>(model.electron_count());
  Rig fresh(Backend::cpu, in_double(model));
  for (int slot = 0; slot < batch.size(); slot += stride) {
    SCOPED_TRACE("walker " + std::to_string(slot));
    fresh->load(std::span(positions).subspan(slot * electrons, electrons));
    fresh->set_identities(std::vector{identity_of(slot)});
    expect_same_terms(running[slot].energy, measured(*fresh, key).at(0).energy, rounding,
                      1e-11 * model.electron_count());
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
  EXPECT_GT(largest_distance(rig->positions(), first), 0.5);
  expect_as_from_scratch(*rig, model, single ? 1e-4 : 1e-11);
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
  EXPECT_LT(largest_distance(rig->positions(), cpu->positions()), 1e-6);
  expect_as_from_scratch(*rig, model, 1e-9);
}

ON_BACKEND(Gpu, Backend::gpu, LargeDeterminants, large_cases());

struct Benchmark {
  std::string name;
  std::string deck;
  int walkers = 0;
};

class AfterABlock : public BackendTest<Benchmark> {};

TEST_P(AfterABlock, SinglePrecisionAgreesWithDoubleOnTheCpu) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Deck deck = read_deck(reference_data(given().deck));
  const Model model = build_model(deck, {}, {});
  ASSERT_EQ(model.precision(), Precision::float32);
  std::vector<Vec3d> positions;
  for (int walker = 0; walker < given().walkers; ++walker)
    for (const Vec3d r : starting_positions(model, deck, {}, walker)) positions.push_back(r);

  Rig rig(backend(), model);
  start(*rig, positions);
  for (SweepKey key{.seed = 4}; key.sweep < 10; ++key.sweep) rig->sweep({.timestep = 0.3}, key);
  rig->recompute();
  take_steps(*rig, static_cast<int>(deck.sections.back().steps.value_or(1)));
  expect_as_from_scratch(*rig, model, 1e-5, given().walkers / 3);
}

ON_BACKEND(Cpu, Backend::cpu, AfterABlock,
           std::vector({Benchmark{"Diamond64", "bench/diamond-64e.in.xml", 3}}));
ON_BACKEND(Gpu, Backend::gpu, AfterABlock,
           std::vector({Benchmark{"Diamond512", "bench/diamond-512e.in.xml", 256},
                        Benchmark{"Diamond1728", "bench/diamond-1728e.in.xml", 64}}));

}  // namespace
}  // namespace splitqmc::test
