// Set-up at ten times the usual size.
#include <gtest/gtest.h>

#include <ctime>
#include <functional>

#include "bands/twist.hpp"
#include "edited_example.hpp"
#include "hamiltonian/ewald.hpp"

namespace splitqmc::test {
namespace {

/// The best of three, in processor time, which other programs hardly disturb.
double seconds_of(const std::function<void()>& work) {
  double best = 1e9;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::clock_t start = std::clock();
    work();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
}

/// Between the 10 of linear growth and the 100 of quadratic.
constexpr double tenfold_cost = 35;

/// Repeats the example's cell, with its ions, along its second vector.
Deck repeated(Deck deck, int copies) {
  const std::vector<Vec3d> ions = deck.ions.positions;
  for (int copy = 1; copy < copies; ++copy)
    for (const Vec3d ion : ions) deck.ions.positions.push_back(ion + 1.0 * copy * deck.cell.lattice.b);
  deck.ions.groups.at(0).size *= copies;
  deck.cell.lattice.b = 1.0 * copies * deck.cell.lattice.b;
  deck.orbital_sets.at(0).tilematrix.b.y = copies;
  return deck;
}

TEST(Growth, CheckingTheAtomsIsLinear) {
  EditedExample example;
  const auto seconds_for = [&](int copies) {
    const Deck deck = repeated(example.deck(), copies);
    return seconds_of([&] {
      // Every check runs, and all pass but the one for the tiling's k-points.
      try {
        build_model(deck, {}, {});
        ADD_FAILURE() << "accepted";
      } catch (const InputError& error) {
        const std::string message = error.what();
        EXPECT_TRUE(message.find("has 2 k-points") != std::string::npos &&
                    message.find('\n') == std::string::npos)
            << message;
      }
    });
  };
  EXPECT_LT(seconds_for(10000), tenfold_cost * seconds_for(1000));
}

TEST(Growth, FindingATwistIsLinear) {
  const auto seconds_for = [](int planes) {
    std::vector<Vec3d> kpoints(static_cast<std::size_t>(planes) * 400);
    for (int i = 0; i < std::ssize(kpoints); ++i)
      kpoints[i] = Vec3i{i / 400, i / 20 % 20, i % 20}.as<double>() *
                   Mat3d{{1.0 / planes, 0, 0}, {0, 0.05, 0}, {0, 0, 0.05}};
    const OrbitalSetInput set{.tilematrix = {{2, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .twistnum = 200 * planes - 1};
    return seconds_of([&] { EXPECT_EQ(select_twist(set, kpoints).kpoints.size(), 2); });
  };
  EXPECT_LT(seconds_for(100), tenfold_cost * seconds_for(10));
}

TEST(Growth, ALargerCellNeedsNoMoreEwaldWaves) {
  const auto waves_for = [](int tiles) {
    const double half = 3.373 * tiles;
    const Cell cell = make_cell({{half, half, 0}, {0, half, half}, {half, 0, half}});
    return make_ewald(cell, {}, 8 * tiles * tiles * tiles, 15).waves.size();
  };
  EXPECT_LE(waves_for(13), waves_for(6));
  EXPECT_LE(waves_for(6), waves_for(2));
}

}  // namespace
}  // namespace splitqmc::test
