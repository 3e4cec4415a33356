// Branching and load balancing as pure functions, on simulated ranks.
#include "drivers/balancing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "drivers/branching.hpp"

namespace splitqmc {
namespace {

using Transfers = std::vector<Transfer>;

TEST(Balancing, FillsTheEmptiestRanksOfTheSameNodeFirst) {
  const std::vector counts{7, 0, 1, 2};
  EXPECT_EQ(plan_transfers(counts, std::vector{0, 0, 0, 0}, 100), (Transfers{{0, 1, 3}, {0, 2, 1}}));
  EXPECT_EQ(plan_transfers(counts, std::vector{0, 1, 1, 0}, 100),
            (Transfers{{0, 3, 1}, {0, 1, 2}, {0, 2, 1}}));
}

TEST(Balancing, LeavesASmallExcessUnlessItDoesNotFit) {
  EXPECT_EQ(plan_transfers(std::vector{1004, 996}, std::vector{0, 0}, 2000), Transfers());
  EXPECT_EQ(plan_transfers(std::vector{1004, 996}, std::vector{0, 0}, 1002), (Transfers{{0, 1, 4}}));
}

/// Simulates ranks whose walkers hold nothing but the identities that their parents had.
class SimulatedRanks {
 public:
  SimulatedRanks(std::vector<int> nodes, int walkers_each) : nodes_(std::move(nodes)), held_(nodes_.size()) {
    for (std::vector<HeldWalker>& rank : held_)
      for (int slot = 0; slot < walkers_each; ++slot) rank.push_back({total_++, slot});
  }

  [[nodiscard]] WalkerId total() const { return total_; }

  struct Step {
    std::vector<int> born;
    Transfers transfers;
  };

  /// Branches and balances, and checks the outcome against branching one list of all the walkers.
  Step branch(const std::vector<int>& multiplicity) {
    std::vector<BranchingEvent> events;
    std::vector<WalkerId> expected;
    for (WalkerId parent = 0; parent < total_; ++parent) {
      if (multiplicity[parent] != 1) events.push_back({parent, multiplicity[parent]});
      expected.insert(expected.end(), multiplicity[parent], parent);
    }
    total_ = expected.size();

    Step step;
    for (const auto& rank : held_) step.born.push_back(static_cast<int>(children_of(rank, events).size()));
    step.transfers = plan_transfers(step.born, nodes_, 1 << 20);
    std::vector<int> kept = step.born;
    for (const Transfer& transfer : step.transfers) kept[transfer.from] -= transfer.count;

    std::vector<WalkerId> parents(total_, ~WalkerId{0});
    std::vector<std::vector<HeldWalker>> leaving;
    for (std::size_t rank = 0; rank < held_.size(); ++rank)
      leaving.push_back(branch_one_rank(held_[rank], events, kept[rank], parents));
    EXPECT_EQ(parents, expected);

    for (const auto& [from, to, count] : step.transfers) {
      for (int i = 0; i < count; ++i) {
        held_[to].push_back({leaving[from].at(leaving[from].size() - 1).identity, kept[to]++});
        leaving[from].pop_back();
      }
      std::ranges::sort(held_[to], {}, &HeldWalker::identity);
    }
    return step;
  }

 private:
  /// Notes in `parents` whose state each child gets, and returns the children that leave.
  static std::vector<HeldWalker> branch_one_rank(std::vector<HeldWalker>& held,
                                                 std::span<const BranchingEvent> events, int kept,
                                                 std::vector<WalkerId>& parents) {
    std::vector<WalkerId> slots(std::max<std::size_t>(held.size(), kept));
    for (const HeldWalker& walker : held) slots.at(walker.slot) = walker.identity;
    const SlotPlan plan = plan_slots(children_of(held, events), kept);
    std::set<int> written;
    for (const SlotCopy& copy : plan.copies) written.insert(copy.to);
    for (const SlotCopy& copy : plan.copies) {
      EXPECT_FALSE(written.contains(copy.from)) << "a slot is both read and written";
      slots.at(copy.to) = slots.at(copy.from);
    }
    for (const HeldWalker& child : plan.leaving) parents.at(child.identity) = slots.at(child.slot);
    slots.resize(kept);
    std::set<int> filled;
    for (const HeldWalker& child : plan.staying) {
      parents.at(child.identity) = slots.at(child.slot);
      filled.insert(child.slot);
    }
    EXPECT_EQ(std::ssize(filled), kept);
    EXPECT_EQ(std::ssize(plan.staying), kept);
    held = plan.staying;
    return plan.leaving;
  }

  std::vector<int> nodes_;
  std::vector<std::vector<HeldWalker>> held_;
  WalkerId total_ = 0;
};

TEST(Branching, NumbersChildrenInParentOrderOnAnyLayout) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    std::vector<int> nodes(1 + random() % 6);
    for (int& node : nodes) node = static_cast<int>(random() % 3);
    SimulatedRanks ranks(nodes, static_cast<int>(1 + random() % 5));
    for (int step = 0; step < 6; ++step) {
      std::vector<int> multiplicity(ranks.total());
      for (int& count : multiplicity) count = static_cast<int>(random() % (random() % 20 == 0 ? 12 : 3));
      ranks.branch(multiplicity);
    }
  }
}

// No rank may end with more than the mean, rounded up. So each rank must send what it has over that, and each
// node what it has over that for each of its ranks. No rule can move fewer.
TEST(Balancing, MovesOnlyTheSurplusOf1024RanksAndKeepsWhatItCanWithinNodes) {
  constexpr int size = 1024;
  constexpr int each = 16;
  constexpr int per_node = 8;
  constexpr int steps = 50;
  for (const bool ranks_dealt_cyclically : {false, true}) {
    std::vector<int> nodes(size);
    for (int rank = 0; rank < size; ++rank)
      nodes[rank] = ranks_dealt_cyclically ? rank % (size / per_node) : rank / per_node;
    SimulatedRanks ranks(nodes, each);
    std::mt19937 random(11);
    int all_moved = 0;
    int all_off_node = 0;
    for (int number = 0; number < steps && !HasFailure(); ++number) {
      // About 8% of the walkers die or split, with a bias that steers the population to its target.
      const unsigned deaths = ranks.total() > size * each ? 41 : 39;
      std::vector<int> multiplicity(ranks.total());
      for (int& count : multiplicity) {
        const auto draw = random() % 1000;
        count = draw < deaths ? 0 : draw < 80 ? 2 : 1;
      }
      const auto [born, transfers] = ranks.branch(multiplicity);

      const auto share = static_cast<int>((ranks.total() + size - 1) / size);
      int surplus = 0;
      std::map<int, int> node_excess;
      for (int rank = 0; rank < size; ++rank) {
        surplus += std::max(0, born[rank] - share);
        node_excess[nodes[rank]] += born[rank] - share;
      }
      int node_surplus = 0;
      for (const auto& [node, excess] : node_excess) node_surplus += std::max(0, excess);

      std::vector<int> counts = born;
      int moved = 0;
      int off_node = 0;
      for (const auto& [from, to, count] : transfers) {
        EXPECT_TRUE(born[from] > share && born[to] < share);
        counts[from] -= count;
        counts[to] += count;
        moved += count;
        off_node += nodes[from] != nodes[to] ? count : 0;
      }
      EXPECT_EQ(std::ranges::max(counts), share);
      EXPECT_EQ(moved, surplus);
      EXPECT_EQ(off_node, node_surplus);
      all_moved += moved;
      all_off_node += off_node;
    }
    EXPECT_GT(all_off_node, 0);
    EXPECT_LT(all_moved, 0.04 * steps * size * each);
    RecordProperty(ranks_dealt_cyclically ? "cyclic" : "blocks",
                   std::to_string(all_moved) + " moved, " + std::to_string(all_off_node) + " between nodes");
  }
}

// Done one after another, these transfers would make each rank wait for all the ranks before it.
TEST(Balancing, AChainOfTransfersTakesNoMoreRoundsThanItsBusiestRankNeeds) {
  constexpr int pairs = 100;
  Transfers chain;
  for (int i = 0; i < pairs; ++i) {
    chain.push_back({2 * i, 2 * i + 1, 4});
    chain.push_back({2 * i + 2, 2 * i + 1, 3});
  }
  for (const int most : {1, 2, 5, 7}) {
    const std::vector<Transfers> rounds = in_rounds(chain, 2 * pairs + 1, most);
    EXPECT_EQ(std::ssize(rounds), (7 + most - 1) / most);
    std::map<std::pair<int, int>, int> sent;
    for (const Transfers& round : rounds) {
      std::vector<int> handled(2 * pairs + 1);
      for (const auto& [from, to, count] : round) {
        handled[from] += count;
        handled[to] += count;
        sent[{from, to}] += count;
      }
      EXPECT_LE(std::ranges::max(handled), most);
    }
    EXPECT_EQ(sent.size(), chain.size());
    for (const auto& [from, to, count] : chain) EXPECT_EQ((sent[{from, to}]), count);
  }
}

/// Returns what `count` walkers of real, single-precision orbitals carry from one rank to another.
Cargo cargo(int electrons, int count, bool same_node, bool on_gpu = true, Transport table = Transport::none) {
  const std::size_t bytes = std::size_t{8} * electrons * electrons;
  return faster_cargo(Transfers{{0, 1, count}}, std::vector{0, same_node ? 0 : 1},
                      transit_costs(on_gpu, table, electrons, bytes, bytes / 4));
}

TEST(Balancing, SendsPositionsOnlyWhereARecomputeRepaysItsLatency) {
  EXPECT_EQ(cargo(1728, 3, true), Cargo::whole_state);
  EXPECT_EQ(cargo(1728, 3, false), Cargo::positions);
  EXPECT_EQ(cargo(1728, 4, true), Cargo::positions);
  EXPECT_EQ(cargo(1728, 5, true, true, Transport::ipc), Cargo::positions);
  EXPECT_EQ(cargo(64, 10, false), Cargo::whole_state);
  EXPECT_EQ(cargo(12288, 1, true), Cargo::positions);

  EXPECT_EQ(cargo(12288, 9, false, false), Cargo::whole_state);
  for (const Transport table : {Transport::mpi, Transport::nccl})
    EXPECT_EQ(cargo(12288, 9, false, true, table), Cargo::whole_state);
}

}  // namespace
}  // namespace splitqmc
