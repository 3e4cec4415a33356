// Every transport gives what a whole table on one CPU gives: call by call, and over a short run.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "backends/panel_calls.hpp"
#include "base/device/buffer.hpp"
#include "reference/synthetic_model.hpp"
#include "rig.hpp"

namespace splitqmc::test {
namespace {

using reference::SyntheticSpec;

Rig whole_on_one_cpu(std::span<const OrbitalSet> sets) { return {{}, sets, Communicator::self()}; }

class Transports : public testing::TestWithParam<Placement> {
 protected:
  void SetUp() override {
    if (!available(GetParam())) GTEST_SKIP() << "no GPU, or no NCCL";
  }
  static Placement placement(bool overflow) {
    Placement placement = GetParam();
    placement.overflow = overflow;
    return placement;
  }
  static bool is_staged(const Rig& rig) {
    return GetParam().transport == Transport::mpi && GetParam().hardware != Hardware::cpu &&
           !rig.plan().gpu_aware_mpi;
  }
};

/// Values at two thirds of the points and Laplacians at the others, dotted with rows picked from a list.
template <class Real>
std::vector<double> evaluate_ratios(const Rig& rig, int width, std::span<const Vec3d> points) {
  const std::int64_t count = std::ssize(points);
  const std::int64_t stride = width + 5;
  reference::Draws draws(5 + world().rank());
  std::vector<Real> inverse(6 * stride);
  for (Real& real : inverse) real = static_cast<Real>(draws.real(-1, 1) / std::sqrt(width));
  std::vector<int> row_of(count);
  for (int& row : row_of) row = draws.integer(0, 2);

  const Buffer<Real> rows(rig.device(), inverse);
  const Buffer<int> which(rig.device(), std::vector{4, 0, 5});
  const Buffer<int> row(rig.device(), row_of);
  const Buffer<Vec3d> where(rig.device(), points);
  Buffer<double> out(rig.device(), std::vector<double>(count, 99));
  const std::int64_t cut = 2 * count / 3;
  const std::array requests{
      RatioRequest{where.data(), row.data(), cut, false, out.data()},
      RatioRequest{where.data() + cut, row.data() + cut, count - cut, true, out.data() + cut}};
  rig.table().evaluate_ratios(rig.device(), {rows.data(), stride, which.data(), count > 0 ? 3 : 0}, requests);
  return out.download(count);
}

void expect_calls_of_whole_table(const Placement& placement, const SyntheticOrbitals& orbitals) {
  SCOPED_TRACE(testing::Message() << orbitals.width << " reals of " << bytes_of(orbitals.precision)
                                  << " bytes");
  const OrbitalSet set = orbitals.set();
  const Rig rig(placement, {&set, 1});
  const Rig whole = whole_on_one_cpu({&set, 1});
  const bool single = orbitals.precision == Precision::float32;
  const double tolerance = single ? 1e-4 : 1e-12;
  const auto request = single ? evaluate_ratios<float> : evaluate_ratios<double>;
  int round = 0;
  for (const Derivatives derivatives :
       {Derivatives::value, Derivatives::gradient, Derivatives::laplacian, Derivatives::hessian}) {
    // The counts differ, and in each round other ranks have none.
    const std::vector<Vec3d> points = scattered_points(7 * ((world().rank() + round++) % 3));
    EXPECT_LT(largest_difference(rig.evaluate(set.shape, points, derivatives),
                                 whole.evaluate(set.shape, points, derivatives)),
              tolerance);
    EXPECT_LT(
        largest_difference(request(rig, orbitals.width, points), request(whole, orbitals.width, points)),
        tolerance);
  }
  EXPECT_TRUE(rig.evaluate(set.shape, {}, Derivatives::value).empty());
  EXPECT_LT(error_against_exact(rig, orbitals, scattered_points(3)), 0.03);
}

TEST_P(Transports, ServeCallsOnAllFourSplineTypes) {
  constexpr Vec3i mesh{11, 10, 9};
  expect_calls_of_whole_table(placement(false), {997, mesh, Precision::float32, true});
  expect_calls_of_whole_table(placement(true), {101, mesh, Precision::float64, true});
  expect_calls_of_whole_table(placement(true), {2 * 997, mesh, Precision::float32});
  expect_calls_of_whole_table(placement(false), {37, mesh, Precision::float64, false, 9});
  expect_calls_of_whole_table(placement(false), {1, mesh, Precision::float32, true});
}

TEST_P(Transports, CountTheBytesThatCross) {
  const SyntheticOrbitals orbitals{48, {4, 4, 4}};
  const OrbitalSet set = orbitals.set();
  const Rig rig(placement(false), {&set, 1});
  const std::vector<Vec3d> points = scattered_points(world().is_root() ? 6 : 0);
  std::ignore = rig.evaluate(set.shape, points, Derivatives::gradient);
  evaluate_ratios<double>(rig, 48, points);

  const Traffic traffic = rig.set().take_traffic();
  const int others = rig.plan().slices - 1;
  const int foreign_row = 8 * 48 * others / (others + 1);
  EXPECT_EQ(traffic.to_slices, others * 6 * (24 + 24 + 4) + 3 * foreign_row);
  EXPECT_EQ(traffic.from_slices, 6 * 4 * foreign_row + others * 6 * 8);
  // Staging copies each byte at both ends, and the messages' padding too.
  EXPECT_EQ(traffic.staged, is_staged(rig) ? 2 * (traffic.to_slices + traffic.from_slices + others * 8) : 0);
  EXPECT_EQ(rig.set().take_traffic().to_slices, 0);
}

TEST_P(Transports, SendTwoRowsAndAFewNumbersForEachProjectedMove) {
  const OrbitalSet set = SyntheticOrbitals{48, {4, 4, 4}}.set();
  const Rig rig(placement(false), {&set, 1});
  const int electrons = world().is_root() ? 8 : 0;
  const std::unique_ptr<Projector> projector = rig.table().make_projector(rig.device());
  PanelCalls<double> calls(rig.device(), *projector, 48, 1, std::vector<double>(48UL * electrons, 1), 0);
  calls.run(scattered_points(electrons), scattered_points(electrons), 8);
  rig.device().wait();

  const Traffic traffic = rig.set().take_traffic();
  const int others = rig.plan().slices - 1;
  const int foreign_row = 8 * 48 * others / (others + 1);
  EXPECT_EQ(traffic.to_slices, 8 * (foreign_row + others * 2 * 32));
  EXPECT_EQ(traffic.from_slices, 8 * foreign_row + others * 8 * (8 * 8 + 2 * 3 * 36));
  EXPECT_EQ(traffic.staged, is_staged(rig) ? 2 * (traffic.to_slices + traffic.from_slices) : 0);
}

TEST_P(Transports, CarryLongShortAndEmptyMessagesRoundARing) {
  const OrbitalSet set = SyntheticOrbitals{12, {4, 4, 4}}.set();
  const Rig rig(placement(false), {&set, 1});
  const int next = (world().rank() + 1) % world().size();
  const int previous = (world().rank() + world().size() - 1) % world().size();
  const auto numbers_of = [](int rank) {
    std::vector<int> numbers(rank % 2 == 0 ? 2500000 : 7);
    std::iota(numbers.begin(), numbers.end(), 1000 * rank);
    return numbers;
  };
  const std::vector<int> expected = numbers_of(previous);
  const Buffer<int> outbox(rig.device(), numbers_of(world().rank()));
  const Buffer<int> inbox(rig.device(), std::vector<int>(expected.size()));
  const auto sent = std::as_bytes(std::span(outbox.data(), outbox.capacity()));
  const auto received = std::as_writable_bytes(std::span(inbox.data(), inbox.capacity()));
  rig.peers().exchange(
      std::vector<Outgoing>{{next, sent.subspan(5)}, {next, {}}, {next, sent.first(5)}},
      std::vector<Incoming>{{previous, received.subspan(5)}, {previous, {}}, {previous, received.first(5)}});
  rig.peers().finish();
  EXPECT_TRUE(inbox.download(inbox.capacity()) == expected);
}

/// DMC without weights on one rank's walkers, which records all that they measure.
class Walk {
 public:
  using History = std::map<std::pair<int, WalkerId>, std::vector<double>>;  ///< by step and walker

  Walk(const Rig& rig, const Model& model, std::vector<WalkerId> walkers)
      : rig_(rig), batch_(rig.batch(model)), walkers_(std::move(walkers)) {
    std::vector<Vec3d> positions;
    for (const WalkerId walker : walkers_)
      for (const Vec3d position : reference::random_positions(model, 1, walker + 1))
        positions.push_back(position);
    batch_->load(positions);
    batch_->slots().set_identities(walkers_);
  }

  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] std::int64_t jumps() const { return tmoves_; }

  void step(int number, bool tmoves) {
    const SweepKey key{.seed = 3, .sweep = static_cast<std::uint64_t>(number)};
    const TMoveRule rule{static_cast<TMoveScheme>(tmoves ? 1 + number % 3 : 0), 1.5};
    batch_->sweep({.timestep = 0.05, .drift = tmoves}, key);
    const auto measurements = batch_->measure(key, rule);
    for (std::size_t slot = 0; slot < walkers_.size(); ++slot) {
      const EnergyTerms& energy = measurements[slot].energy;
      history_[{number, walkers_[slot]}] = {energy.kinetic, energy.nonlocal, energy.electron_electron};
    }
    tmoves_ += batch_->make_tmoves(key, rule);
    if (number % 3 == 2) batch_->recompute();
  }

  /// Collective. The first rank sends its last walker to the last rank.
  void pass_on_a_walker() {
    WalkerId walker = walkers_.empty() ? 0 : walkers_.back();
    world().broadcast(walker);
    const int last = world().size() - 1;
    if (world().is_root()) {
      const Outgoing message{last, batch_->slots().pack(std::vector{batch_->slots().size() - 1})};
      rig_.peers().exchange({&message, 1}, {});
      rig_.peers().finish();
      walkers_.pop_back();
      batch_->slots().resize(batch_->slots().size() - 1);
    } else if (world().rank() == last) {
      batch_->slots().resize(batch_->slots().size() + 1);
      const Incoming message{0, batch_->slots().inbox(1)};
      rig_.peers().exchange({}, {&message, 1});
      batch_->slots().unpack(std::vector{batch_->slots().size() - 1});
      rig_.peers().finish();
      walkers_.push_back(walker);
    }
    batch_->slots().set_identities(walkers_);
  }

 private:
  const Rig& rig_;
  std::unique_ptr<WalkerBatch> batch_;
  std::vector<WalkerId> walkers_;
  History history_;
  std::int64_t tmoves_ = 0;
};

void expect_within_1e_8(const Walk::History& found, const Walk::History& expected) {
  for (const auto& [when, energies] : found)
    EXPECT_LT(largest_difference(energies, expected.at(when)), 1e-8) << "step " << when.first;
}

/// The ranks start with 3, 2, 1, 3, ... walkers, but the last with none.
void expect_unsplit_walk(const Placement& placement, const SyntheticSpec& spec,
                         Gradients gradients = Gradients::beside_table) {
  constexpr int steps = 6;
  const Model model = reference::synthetic_model(spec);
  const int rank = world().rank();
  std::vector<WalkerId> mine(rank + 1 == world().size() ? 0 : 3 - rank % 3);
  std::iota(mine.begin(), mine.end(), 3 * rank);
  const Rig rig(placement, model.orbitals);
  EXPECT_EQ(rig.set().report().host_bytes_per_rank > 0, placement.overflow);
  Model split = model;
  split.gradients = gradients;
  Walk walk(rig, split, mine);
  const Rig whole = whole_on_one_cpu(model.orbitals);
  Walk unsplit(whole, model, mine.empty() ? std::vector<WalkerId>{2} : mine);
  for (int step = 0; step < steps; ++step) {
    if (step == steps / 2) walk.pass_on_a_walker();
    walk.step(step, true);
    unsplit.step(step, true);
  }
  EXPECT_FALSE(walk.history().empty());
  EXPECT_GT(world().sum(walk.jumps()), 0);
  expect_within_1e_8(walk.history(), unsplit.history());
}

TEST_P(Transports, GiveTheUnsplitWalkWithTMovesAndUnequalWalkers) {
  using Orbitals = SyntheticSpec::Orbitals;
  for (const bool overflow : {false, true}) {
    SCOPED_TRACE(overflow ? "with overflow" : "without overflow");
    expect_unsplit_walk(placement(overflow), {.electrons = {13, 11}, .orbitals = Orbitals::real_parts});
    expect_unsplit_walk(placement(overflow),
                        {.electrons = {7, 8}, .orbitals = Orbitals::complex_bands, .two_sets = true});
  }
}

TEST_P(Transports, GiveTheUnsplitWalkWithGradientsInTheWalkersOrNowhere) {
  for (const Gradients gradients : {Gradients::in_walkers, Gradients::nowhere})
    expect_unsplit_walk(placement(true),
                        {.electrons = {13, 11}, .orbitals = SyntheticSpec::Orbitals::real_parts}, gradients);
}

// The ranks have unequal walkers, so they would choose different numbers of chunks if they did not agree.
TEST_P(Transports, GiveTheUnsplitWalkWhenRatiosGoInSmallChunks) {
  Placement small = placement(false);
  for (const std::int64_t bytes : {1, 60'000}) {
    small.message_bytes = bytes;
    expect_unsplit_walk(small, {.electrons = {13, 11}, .orbitals = SyntheticSpec::Orbitals::real_parts});
  }
}

TEST_P(Transports, GiveTheUnsplitWalkWithMoreRanksThanOrbitals) {
  expect_unsplit_walk(placement(false),
                      {.electrons = {1, 1}, .ions = {6}, .orbitals = SyntheticSpec::Orbitals::real_columns});
}

TEST_P(Transports, GiveTheUnsplitWalkWith997Orbitals) {
  if (GetParam().hardware == Hardware::simulated_gpus) GTEST_SKIP() << "on the CPU, once is slow enough";
  const Model model = reference::synthetic_model({.primitive = {{39, 3, -4}, {11, 56, 2}, {-9, 17, 52}},
                                                  .electrons = {997, 0},
                                                  .ions = {40},
                                                  .orbitals = SyntheticSpec::Orbitals::real_columns});
  const auto history_on = [&](const Rig& rig, Gradients gradients) {
    Model chosen = model;
    chosen.gradients = gradients;
    Walk walk(rig, chosen, world().is_root() ? std::vector<WalkerId>{0} : std::vector<WalkerId>{});
    walk.step(0, false);
    return walk.history();
  };
  static const Walk::History unsplit =
      world().is_root() ? history_on(whole_on_one_cpu(model.orbitals), Gradients::in_walkers)
                        : Walk::History();
  expect_within_1e_8(history_on(Rig(placement(true), model.orbitals), Gradients::beside_table), unsplit);
}

std::string name_of_case(const testing::TestParamInfo<Placement>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Cpu, Transports,
                         testing::Values(Placement{"mpi", Hardware::cpu, Transport::mpi},
                                         Placement{"staged_mpi", Hardware::simulated_gpus, Transport::mpi},
                                         Placement{"simulated_ipc", Hardware::simulated_gpus,
                                                   Transport::ipc}),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(Gpu, Transports,
                         testing::Values(Placement{"none", Hardware::gpu},
                                         Placement{"ipc", Hardware::gpu, Transport::ipc},
                                         Placement{"ipc_streams", Hardware::gpu, Transport::ipc, true},
                                         Placement{"nccl", Hardware::gpu, Transport::nccl},
                                         Placement{"mpi", Hardware::gpu, Transport::mpi}),
                         name_of_case);

}  // namespace
}  // namespace splitqmc::test
