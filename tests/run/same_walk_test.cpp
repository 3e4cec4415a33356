// One seed gives one walk: that of the plain reference, on any back end, ranks and slices.
#include <algorithm>

#include "run/plain_dmc.hpp"
#include "run/workplace.hpp"

namespace splitqmc::test {
namespace {

constexpr double tolerance = 1e-8;

double total(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum;
}

class SameWalk : public OnEachDevice {
 protected:
  static void expect_same_walk(const Workplace& actual, const Workplace& expected) {
    for (const char* file :
         {"run.s000.scalar.dat", "run.s001.scalar.dat", "run.s001.dmc.dat", "run.s002.dmc.dat"})
      EXPECT_TRUE(same_rows(actual.table(file), expected.table(file), tolerance)) << file;
  }
};

TEST_P(SameWalk, OnAnyRanksSplitOrNot) {
  const std::string deck =
      small_deck(qmc("vmc", "total_walkers=20 warmupsteps=6 blocks=2 steps=2 substeps=2 timestep=0.3") +
                 qmc("dmc", "warmupsteps=4 blocks=3 steps=4 timestep=0.25 nonlocalmoves=v3", spin_density) +
                 qmc("dmc", "total_walkers=25 warmupsteps=2 blocks=2 steps=4 timestep=0.2 nonlocalmoves=v0"));
  const Workplace expected(deck, "cpu");
  expected.run();
  const DataTable steps = expected.table("run.s001.dmc.dat");
  ASSERT_LT(total(steps.column("LivingFraction")) / 12, 0.95) << "the branching is not heavy";
  const std::vector<double> density = expected.dataset("run.s001.stat.h5", "/SpinDensity/d/value");

  for (const auto& [ranks, slices] : {std::pair{1, 1}, {2, 1}, {3, 1}, {2, 2}, {3, 3}}) {
    SCOPED_TRACE(testing::Message() << ranks << " ranks, " << slices << " slices");
    const Workplace actual(deck, GetParam());
    actual.run("deck.xml --slices " + std::to_string(slices), ranks);
    expect_same_walk(actual, expected);
    EXPECT_EQ(actual.reported("slices"), slices);
    EXPECT_TRUE(contains(actual.text("run.report.json"), "\"device\": \"" + GetParam()));
    EXPECT_EQ(total(actual.table("run.s001.dmc.dat").column("AvgSentWalkers")) > 0, ranks > 1);
    const std::vector<double> bins = actual.dataset("run.s001.stat.h5", "/SpinDensity/d/value");
    EXPECT_TRUE(std::ranges::equal(bins, density, [](double a, double b) { return std::abs(a - b) < 1e-8; }));
  }
}

TEST_P(SameWalk, InAnyCrowdsRehearsedOrSplit) {
  const std::string deck =
      small_deck(qmc("vmc", "total_walkers=11 warmupsteps=4 blocks=2 steps=2 timestep=0.3") +
                 qmc("dmc", "warmupsteps=2 blocks=2 steps=4 timestep=0.25 nonlocalmoves=v3") +
                 qmc("dmc", "total_walkers=25 blocks=1 steps=4 timestep=0.2 nonlocalmoves=v1"));
  const Workplace expected(deck, "cpu");
  expected.run();
  for (const auto& [ranks, words] :
       {std::pair{1, "SPLITQMC_CROWDS=3 SPLITQMC_GRAPHS=0"},
        {1, "SPLITQMC_CROWDS=16 SPLITQMC_GRAPHS=1"},
        {1, "SPLITQMC_CROWDS=2 SPLITQMC_GRAPHS=1 SPLITQMC_REHEARSE=2 SPLITQMC_IPC_UNIFIED=0"},
        {1, "SPLITQMC_CROWDS=3 SPLITQMC_GRAPHS=1 SPLITQMC_REHEARSE=6 SPLITQMC_REHEARSE_LINK=1"},
        {2, "SPLITQMC_CROWDS=3 SPLITQMC_LANE_PER_SLICE=1 --slices 2"},
        {3, "SPLITQMC_CROWDS=5 --transport mpi"},
        {1, "SPLITQMC_STORE_GRADIENTS=2 SPLITQMC_GRAPHS=1"},
        {1, "SPLITQMC_STORE_GRADIENTS=2 SPLITQMC_GRAPHS=1 SPLITQMC_REHEARSE=3 SPLITQMC_REHEARSE_LINK=1"},
        {1, "SPLITQMC_STORE_GRADIENTS=3 SPLITQMC_GRAPHS=1 SPLITQMC_REHEARSE=3 SPLITQMC_REHEARSE_LINK=1"},
        {2, "SPLITQMC_STORE_GRADIENTS=2 SPLITQMC_GRAPHS=1 SPLITQMC_LANE_PER_SLICE=1 --slices 2"},
        {1, "SPLITQMC_STORE_GRADIENTS=0 SPLITQMC_CROWDS=2 SPLITQMC_GRAPHS=1"},
        {1, "SPLITQMC_STORE_GRADIENTS=0 SPLITQMC_GRAPHS=1 SPLITQMC_REHEARSE=2"},
        {3, "SPLITQMC_STORE_GRADIENTS=0 SPLITQMC_CROWDS=2 --transport mpi"}}) {
    SCOPED_TRACE(words);
    const Workplace actual(deck, GetParam());
    actual.run(std::string("deck.xml ") + words, ranks);
    expect_same_walk(actual, expected);
  }
}

TEST_P(SameWalk, WithComplexOrbitalsAndARankWithoutWalkers) {
  const std::string deck =
      small_deck(qmc("vmc", "total_walkers=2 warmupsteps=10 blocks=2 steps=2 timestep=0.3 usedrift=no") +
                 qmc("dmc", "warmupsteps=4 blocks=2 steps=4 timestep=0.03 nonlocalmoves=v1") +
                 qmc("dmc", "total_walkers=16 warmupsteps=4 blocks=2 steps=4 timestep=0.2 nonlocalmoves=v1"));
  const Workplace expected(deck, "cpu");
  expected.run("deck.xml --complex");
  const Workplace actual(deck, GetParam());
  actual.run("deck.xml --complex --slices 3", 3);
  expect_same_walk(actual, expected);
}

// Copies of one walker would stay together if they shared a random number.
TEST_P(SameWalk, ButSiblingsPart) {
  const Workplace place(
      small_deck(qmc("vmc", "total_walkers=1 warmupsteps=10 timestep=0.3") +
                 qmc("dmc", "total_walkers=12 blocks=1 steps=8 timestep=0.2") + qmc("vmc", "timestep=1e-4")),
      GetParam());
  place.run("deck.xml", 2);
  ASSERT_LT(std::ranges::min(place.table("run.s001.dmc.dat").column("LivingFraction")), 1) << "none branched";
  std::vector<double> coordinates = place.dataset("run.s002.config.h5", "/state_0/walkers");
  std::ranges::sort(coordinates);
  const auto distinct = std::unique(coordinates.begin(), coordinates.end()) - coordinates.begin();
  EXPECT_EQ(distinct, std::ssize(coordinates));
}

INSTANTIATE_ON_EACH_DEVICE(SameWalk);

class AgainstPlainDmc : public OnEachDevice {
 protected:
  /// A long time step from cold walkers, so that the cutoff, the nodes and the branching all have work to do.
  static std::string section(const std::string& more) {
    return qmc("dmc", "total_walkers=12 warmupsteps=4 blocks=3 steps=4 " + more);
  }
  static PlainRun compare(const Workplace& place, bool complex = false) {
    place.run(complex ? "deck.xml --complex" : "deck.xml");
    PlainRun plain = plain_dmc(place / "deck.xml", complex);
    EXPECT_TRUE(same_rows(place.table("run.s000.dmc.dat"), plain.steps, tolerance));
    return plain;
  }
  static PlainRun compare(const std::string& parameters, bool complex = false) {
    SCOPED_TRACE(parameters);
    return compare(Workplace(small_deck(section(parameters)), GetParam()), complex);
  }
};

TEST_P(AgainstPlainDmc, EachCutoffScheme) {
  std::vector<DataTable> walks;
  for (const char* scheme : {"classic", "DRV", "ZSGMA", "YL", "YL sigmaBound=0.4"}) {
    const PlainRun plain = compare(std::string("timestep=0.9 branching_cutoff_scheme=") + scheme);
    EXPECT_GT(plain.faded, 0) << scheme << " never acted";
    for (const DataTable& other : walks) EXPECT_FALSE(same_rows(plain.steps, other, 1e-4)) << scheme;
    walks.push_back(plain.steps);
  }
}

TEST_P(AgainstPlainDmc, EachKindOfTMove) {
  for (const char* kind : {"v0", "v1", "v3"})
    EXPECT_GT(compare(std::string("timestep=0.3 nonlocalmoves=") + kind).jumps, 0) << kind;
}

TEST_P(AgainstPlainDmc, PopulationControl) {
  compare("timestep=0.2 targetwalkers=18 feedback=0.5 energyUpdateInterval=3 drift_UNR_a=0.5");
  compare("timestep=0.2 feedback=1.5 refenergy_update_scheme=limited_history");
  const PlainRun unbranched = compare("timestep=0.1 debug_disable_branching=yes");
  EXPECT_EQ(total(unbranched.steps.column("NumOfWalkers")), 12 * 12);
}

TEST_P(AgainstPlainDmc, FixedPhaseCrossesWhereFixedNodeDoesNot) {
  EXPECT_FALSE(same_rows(compare("timestep=0.5", true).steps, compare("timestep=0.5").steps, 1e-2));
}

TEST_P(AgainstPlainDmc, FixedPhaseAtAGeneralTwist) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const std::filesystem::path folder = reference_data("fixed-points/bccH_twist_toypp");
  std::string deck =
      with_sections(read_text(folder / "config1.xml"), section("timestep=0.2 nonlocalmoves=v3"));
  deck = replaced(replaced(deck, "../../", reference_data().string()), "id=\"config1\"", "id=\"run\"");
  EXPECT_GT(compare(Workplace(deck, GetParam(), folder)).jumps, 0);
}

INSTANTIATE_ON_EACH_DEVICE(AgainstPlainDmc);

}  // namespace
}  // namespace splitqmc::test
