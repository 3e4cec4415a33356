#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "app/bench/synthetic_orbitals.hpp"
#include "base/core/error.hpp"
#include "tables/planner/grouping.hpp"
#include "tables/planner/plan.hpp"
#include "tables/planner/slice_ranges.hpp"

namespace splitqmc {
namespace {

constexpr std::int64_t mib = std::int64_t{1} << 20;
constexpr std::int64_t gib = std::int64_t{1} << 30;
constexpr std::int64_t walker_bytes = 24 * mib;

constexpr Cluster summit{
    .ranks_per_node = 6, .gpus_per_node = 6, .gpu_bytes = 16 * gib, .host_bytes = 512 * gib};
constexpr Cluster perlmutter{.ranks_per_node = 4,
                             .gpus_per_node = 4,
                             .gpu_bytes = 40 * gib,
                             .host_bytes = 256 * gib,
                             .mps = false,
                             .peer_access = false};
constexpr Cluster eight_h100{
    .ranks_per_node = 8, .gpus_per_node = 8, .gpu_bytes = 80 * gib, .host_bytes = 2048 * gib};

const TableRequest sharing{.splitting = Splitting::over_node};
const TableRequest as_needed{.splitting = Splitting::as_needed};

/// 1728 electrons, whose single-precision table takes about this many GiB.
Workload work_of(double table_gib) {
  const int mesh = static_cast<int>(std::cbrt(table_gib * gib / (864 * 4))) - 2;
  const SyntheticOrbitals orbitals{864, {mesh, mesh, mesh}, Precision::float32};
  return {{orbitals.set().shape}, {864, 864}, {walker_bytes, gib}, 8 * 1728};
}

TablePlan plan_for(const Cluster& cluster, double table_gib, const TableRequest& request) {
  return make_plan(topology_of(cluster), work_of(table_gib), request);
}

template <class Refusal>
std::string refusal_of(const Cluster& cluster, double table_gib, const TableRequest& request) {
  try {
    plan_for(cluster, table_gib, request);
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "it was not refused";
}

std::string warnings_of(const TablePlan& plan) {
  return std::accumulate(plan.warnings.begin(), plan.warnings.end(), std::string());
}

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST(Planner, SummitSplitsSixWaysWithIpc) {
  Cluster nodes = summit;
  nodes.nodes = 2;
  const TablePlan plan = plan_for(nodes, 30, sharing);
  EXPECT_EQ(plan.transport, Transport::ipc);
  EXPECT_EQ(plan.groups, (std::vector<SliceGroup>{{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9, 10, 11}}));
  EXPECT_NEAR(6.0 * plan.device_bytes_per_rank / plan.table_bytes, 1, 0.05);
  EXPECT_EQ(plan.host_bytes_per_rank, 0);
  EXPECT_EQ(warnings_of(plan), "");
  // Of 16 GiB, the slice takes 5, the scratch 1, six contexts over 2 and the crowds a quarter.
  EXPECT_NEAR(1.0 * (plan.walker_limit * plan.bytes_per_walker + plan.message_bytes) / gib, 7.25, 0.5);
  EXPECT_LT(plan.filling_walkers, plan.walker_limit);
}

TEST(Planner, EstimatesTheBytesOverTheLinks) {
  const Traffic traffic = plan_for(summit, 2, sharing).per_walker_step;
  constexpr std::int64_t foreign_row = 720 * 4;
  constexpr std::int64_t points = 9 * 1728;
  // A move takes a row and two points out, and a row and 35 dots back. The energy takes a row out again.
  EXPECT_EQ(traffic.to_slices, 1728 * (2 * foreign_row + 5 * 2 * 32) + 5 * points * 28);
  EXPECT_EQ(traffic.from_slices, 1728 * (foreign_row + 5 * 35 * 4) + 5 * (points + 3 * 1728) * 8);
  EXPECT_EQ(plan_for(summit, 2, {}).per_walker_step.from_slices, 0);
}

/// The sizes of NiO with 6144 electrons: two tables of 6.6 GiB, and walkers of 296 MiB.
Workload large_nio() {
  const TableLayout shape = SyntheticOrbitals{3072, {80, 80, 80}, Precision::float32}.set().shape;
  return {{shape, shape}, {3072, 3072}, {296 * mib, gib}, 6 * 6144};
}

TEST(Planner, SplittingALargeTableMakesRoomForWalkersWithEachTransport) {
  for (const auto& [gpus, memory] : {std::pair{6, 16}, {4, 40}, {8, 80}}) {
    const Topology topology = topology_of(
        {.ranks_per_node = gpus, .gpus_per_node = gpus, .gpu_bytes = memory * gib, .host_bytes = 512 * gib});
    const TablePlan whole = make_plan(topology, large_nio(), {.walkers = gpus});
    for (const Transport transport : {Transport::ipc, Transport::nccl, Transport::mpi}) {
      SCOPED_TRACE(testing::Message() << gpus << " GPUs, transport " << static_cast<int>(transport));
      const TablePlan split = make_plan(topology, large_nio(), {.transport = transport, .walkers = gpus});
      EXPECT_GT(split.capacity.vmc, whole.capacity.vmc);
      EXPECT_GT(split.capacity.dmc_target, whole.capacity.dmc_target);
      EXPECT_GT(split.bytes_per_walker, whole.bytes_per_walker);
      EXPECT_LT(split.bytes_per_walker, 1.05 * whole.bytes_per_walker);
    }
  }
}

TEST(Planner, ChargesATableWithoutWalkersForNoMessages) {
  const TablePlan plan = make_plan(topology_of(eight_h100), {.shapes = large_nio().shapes}, sharing);
  EXPECT_EQ(plan.message_bytes, 0);
  // Of 80 GiB, eight contexts and the reserve take under 5.
  EXPECT_GT(plan.device_budget, 75 * gib);
}

TEST(Planner, LendsIdleMemoryToMessagesButLeavesRoomToDouble) {
  const auto plan_of = [](int walkers) {
    return make_plan(topology_of(eight_h100), large_nio(),
                     {.splitting = Splitting::over_node, .walkers = 8 * walkers});
  };
  const TablePlan few = plan_of(40);
  const TablePlan many = plan_of(200);
  EXPECT_EQ(few.capacity, many.capacity);
  EXPECT_GT(few.message_bytes, many.message_bytes);
  EXPECT_GE(few.walker_limit, 80);
  EXPECT_EQ(few.message_bytes - many.message_bytes,
            (many.walker_limit - few.walker_limit) * few.bytes_per_walker);
}

TEST(Planner, PerlmutterWithOneVisibleGpuWarnsAndSplitsWithNccl) {
  const TablePlan plan = plan_for(perlmutter, 100, sharing);
  EXPECT_EQ(plan.transport, Transport::nccl);
  EXPECT_EQ(plan.slices, 4);
  EXPECT_EQ(plan.host_bytes_per_rank, 0);
  EXPECT_SAYS(warnings_of(plan), "does not see the GPU");
}

TEST(Planner, WithoutMpsOrPeersItGoesOnSplitting) {
  Cluster cluster = summit;
  cluster.mps = false;
  EXPECT_EQ(plan_for(cluster, 2, sharing).transport, Transport::nccl);
  EXPECT_SAYS(warnings_of(plan_for(cluster, 2, sharing)), "MPS is not running");
  cluster.gpus_per_node = 3;
  cluster.gpu_bytes = 80 * gib;
  EXPECT_EQ(plan_for(cluster, 2, sharing).transport, Transport::mpi) << "NCCL needs a GPU for each rank";

  cluster = summit;
  cluster.peer_access = false;
  cluster.has_nccl = false;
  const TablePlan plan = plan_for(cluster, 2, sharing);
  EXPECT_EQ(plan.transport, Transport::mpi);
  EXPECT_EQ(plan.slices, 6);
  EXPECT_FALSE(plan.gpu_aware_mpi);
  EXPECT_TRUE(plan_for(cluster, 2, {.slices = 6, .gpu_aware_mpi = true}).gpu_aware_mpi);
}

TEST(Planner, AutoSplitsOnlyAsFarAsMemoryDemands) {
  for (const auto& [table_gib, slices] : {std::pair{30, 1}, {100, 2}, {250, 4}, {500, 8}}) {
    const TablePlan plan = plan_for(eight_h100, table_gib, as_needed);
    EXPECT_EQ(plan.slices, slices) << table_gib;
    EXPECT_EQ(plan.transport, slices == 1 ? Transport::none : Transport::ipc);
    EXPECT_EQ(plan.host_bytes_per_rank, 0);
  }
  TableRequest crowded = as_needed;
  crowded.walkers = 8 * 1000;
  EXPECT_EQ(plan_for(eight_h100, 60, crowded).slices, 2) << "the walkers count too";
  EXPECT_EQ(plan_for(eight_h100, 60, as_needed).slices, 1);
  EXPECT_EQ(plan_for(eight_h100, 30, {}).slices, 1);
}

TEST(Planner, WhatDoesNotFitOverflowsToTheHost) {
  const TablePlan split = plan_for(summit, 120, sharing);
  EXPECT_EQ(split.transport, Transport::ipc);
  EXPECT_LT(split.device_bytes_per_rank, 13 * gib);
  EXPECT_NEAR(6.0 * (split.device_bytes_per_rank + split.host_bytes_per_rank) / split.table_bytes, 1, 0.05);
  EXPECT_GT(split.walker_limit, 0);

  const TablePlan limited = plan_for(summit, 2, {.table_limit_bytes = gib});
  EXPECT_LE(limited.device_bytes_per_rank, gib);
  EXPECT_GT(limited.device_bytes_per_rank, 0.95 * gib);
  EXPECT_TRUE(limited.shared_window);
  EXPECT_SAYS(warnings_of(limited), "Spline_Size_Limit_MB allows 1 GiB");
}

TEST(Planner, ASmallSliceDoesNotOverflowForTheLastOfTheRoomForBranching) {
  const int walkers = plan_for(summit, 2, sharing).capacity.vmc * 100 / 108;
  const TablePlan plan =
      plan_for(summit, 2, {.splitting = Splitting::over_node, .walkers = 6 * walkers, .branching = true});
  EXPECT_EQ(plan.host_bytes_per_rank, 0);
  EXPECT_GT(plan.walker_limit, 1.05 * walkers);
  EXPECT_LT(plan.walker_limit, 1.25 * walkers);
}

TEST(Planner, SlicesMaySpanNodes) {
  Cluster nodes = summit;
  nodes.nodes = 4;
  const TablePlan plan = plan_for(nodes, 120, {.slices = 12});
  EXPECT_EQ(plan.groups.size(), 2U);
  EXPECT_EQ(plan.transport, Transport::nccl);
  EXPECT_EQ(plan.host_bytes_per_rank, 0);
  EXPECT_SAYS(refusal_of<InputError>(nodes, 2, {.transport = Transport::ipc, .slices = 12}), "spans nodes");
  EXPECT_SAYS(refusal_of<InputError>(nodes, 2, {.slices = 0}), "give 1 for whole tables");
  for (const int slices : {5, 48})
    EXPECT_SAYS(refusal_of<InputError>(nodes, 2, {.slices = slices}), "does not divide the 24 rank(s)");
}

TEST(Planner, GroupsFollowNodesWhoseRanksAreInterleavedAndUneven) {
  Topology topology = topology_of(summit);
  for (const int rank : {1, 3}) topology.ranks[rank].node = 1;
  const TablePlan plan = make_plan(topology, work_of(2), sharing);
  EXPECT_EQ(plan.groups, (std::vector<SliceGroup>{{0, 2, 4, 5}, {1, 3}}));
  EXPECT_NEAR(2.0 * plan.device_bytes_per_rank / plan.table_bytes, 1, 0.05);
}

TEST(Planner, AnExplicitTransportIsObeyedOrRefused) {
  for (const Transport transport : {Transport::ipc, Transport::nccl, Transport::mpi})
    EXPECT_EQ(plan_for(summit, 2, {.transport = transport}).transport, transport);
  EXPECT_SAYS(refusal_of<InputError>(perlmutter, 2, {.transport = Transport::ipc}), "does not see the GPU");
  Cluster cluster = summit;
  cluster.has_nccl = false;
  cluster.mps = false;
  EXPECT_SAYS(refusal_of<InputError>(cluster, 2, {.transport = Transport::nccl}), "no NCCL");
  EXPECT_SAYS(warnings_of(plan_for(cluster, 2, {.transport = Transport::ipc})), "MPS is not running");
}

TEST(Planner, WithoutAGpuItWarnsAndDoesNotSplit) {
  const Cluster cpus{.ranks_per_node = 8, .gpus_per_node = 0, .host_bytes = 64 * gib};
  const TablePlan plan = plan_for(cpus, 20, sharing);
  EXPECT_EQ(plan.back_end, BackEnd::cpu);
  EXPECT_EQ(plan.transport, Transport::none);
  EXPECT_TRUE(plan.shared_window) << "eight copies would not fit";
  EXPECT_SAYS(warnings_of(plan), "uses no GPU");
  EXPECT_EQ(plan_for(cpus, 20, {.transport = Transport::mpi}).slices, 8);
  EXPECT_SAYS(refusal_of<InputError>(cpus, 2, {.transport = Transport::ipc}), "uses no GPU");
  EXPECT_SAYS(refusal_of<InputError>(cpus, 2, {.back_end = BackEnd::gpu}), "no usable GPU");
  EXPECT_SAYS(refusal_of<OutOfMemory>(cpus, 40, {}), "enlarge /dev/shm");
}

TEST(Planner, RefusesWithTheBytesNeededTheBytesThereAndARemedy) {
  const std::string table = refusal_of<OutOfMemory>(summit, 1100, sharing);
  EXPECT_SAYS(table, "TiB of host memory on a node that has 512 GiB free");
  EXPECT_SAYS(table, "Lower meshfactor");
  const std::string walkers = refusal_of<OutOfMemory>(summit, 2, {.walkers = 6 * 1024});
  EXPECT_SAYS(walkers, "need 24 GiB of GPU memory a rank (24 MiB each), but a rank has 14.");
  EXPECT_SAYS(walkers, "fewer walkers");
  EXPECT_SAYS(refusal_of<OutOfMemory>(summit, 2, {.walkers = std::int64_t{1} << 62}), "PiB");
}

TEST(Planner, ACudaErrorIsRefusedUnlessTheCpuWasAskedFor) {
  Topology topology = topology_of({.ranks_per_node = 2, .gpus_per_node = 0, .host_bytes = 64 * gib});
  topology.ranks[1].cuda_error = {"system not yet initialized"};
  EXPECT_EQ(make_plan(topology, work_of(2), {.back_end = BackEnd::cpu}).back_end, BackEnd::cpu);
  try {
    make_plan(topology, work_of(2), {});
    FAIL() << "it went to the CPU";
  } catch (const Error& error) {
    EXPECT_SAYS(error.what(), "Rank 1: system not yet initialized");
  }
}

TEST(Planner, ExclusiveGpusNeedMpsEvenUnconfirmed) {
  Topology topology = topology_of(summit);
  for (RankResources& rank : topology.ranks) {
    rank.exclusive = true;
    rank.mps = Mps::unconfirmed;
  }
  const TablePlan plan = make_plan(topology, work_of(2), sharing);
  EXPECT_EQ(plan.transport, Transport::ipc);
  EXPECT_SAYS(plan.reasons.back(), "too old to confirm MPS");
  topology.ranks[2].mps = Mps::off;
  EXPECT_SAYS(warnings_of(make_plan(topology, work_of(2), sharing)), "exclusive-process mode");
  EXPECT_THROW(make_plan(topology, work_of(2), {.transport = Transport::ipc}), InputError);
}

TEST(Planner, KeepsIpcWithinTheLimitsOnPeersAndMpsClients) {
  Cluster box = eight_h100;
  box.ranks_per_node = box.gpus_per_node = 9;
  EXPECT_EQ(plan_for(box, 2, sharing).transport, Transport::ipc);
  box.ranks_per_node = box.gpus_per_node = 10;
  EXPECT_SAYS(warnings_of(plan_for(box, 2, sharing)), "only 8 peers");
  EXPECT_EQ(plan_for(box, 2, {.slices = 5}).transport, Transport::ipc);
  Topology switched = topology_of(box);
  for (RankResources& rank : switched.ranks) rank.nvswitch = true;
  EXPECT_EQ(make_plan(switched, work_of(2), sharing).transport, Transport::ipc);

  box.gpus_per_node = 8;
  box.ranks_per_node = 48;
  EXPECT_EQ(plan_for(box, 2, sharing).transport, Transport::ipc);
  box.ranks_per_node = 56;
  EXPECT_SAYS(warnings_of(plan_for(box, 2, sharing)), "56 ranks would use one GPU");
  EXPECT_EQ(plan_for(box, 2, {.slices = 14}).transport, Transport::ipc);
}

TEST(Planner, ProbesNeighboursThatAreHiddenOrPeers) {
  Cluster nodes = perlmutter;
  nodes.nodes = 2;
  Topology topology = topology_of(nodes);
  EXPECT_EQ(ipc_neighbours(topology, 4), (std::vector{5, 7}));
  topology.ranks[4].seen_gpus = 0b0011;
  EXPECT_EQ(ipc_neighbours(topology, 4), std::vector{7});
  EXPECT_EQ(ipc_neighbours(topology, 5), std::vector{6});
}

TEST(Planner, StagesIfARankLeftTheGpuOnWhichMpiStarted) {
  Topology topology = topology_of(summit);
  topology.gpu_aware_mpi = true;
  EXPECT_TRUE(make_plan(topology, work_of(2), {}).gpu_aware_mpi);
  topology.ranks[3].gpu_changed = true;
  const TablePlan plan = make_plan(topology, work_of(2), {});
  EXPECT_FALSE(plan.gpu_aware_mpi);
  EXPECT_SAYS(warnings_of(plan), "before MPI started");
}

TEST(Planner, ChargesForMeasuredContextsAndNcclsBuffers) {
  Topology topology = topology_of(eight_h100);
  const auto room_with = [&](Transport transport) {
    return make_plan(topology, work_of(2), {.transport = transport, .walkers = 8}).device_budget;
  };
  const std::int64_t before = room_with(Transport::ipc);
  topology.ranks[5].context_bytes += 100 * mib;
  EXPECT_EQ(before - room_with(Transport::ipc), 7 * 100 * mib);
  EXPECT_GT(room_with(Transport::mpi) - room_with(Transport::nccl), 7 * nccl_channels * 12 * mib);
}

TEST(Planner, AdvisesOnlyWhatIsNotSet) {
  EXPECT_SAYS(warnings_of(plan_for(summit, 30, {})), "Split it with gpusharing=\"yes\".");
  for (const TableRequest& request : {sharing, as_needed, TableRequest{.slices = 6}}) {
    const std::string warning = warnings_of(plan_for(summit, 120, request));
    EXPECT_SAYS(warning, "more than 6 GPU(s)");
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "gpusharing", warning);
  }
  const TablePlan crowded = plan_for(summit, 8, {.walkers = 6 * 400, .branching = true});
  EXPECT_SAYS(warnings_of(crowded), "at most " + std::to_string(crowded.capacity.dmc_target) + " walkers");
}

std::optional<TablePlan> plan_if_it_fits(const Topology& topology, const Workload& work,
                                         const TableRequest& request) {
  try {
    return make_plan(topology, work, request);
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

/// The capacity's own number for one method gives no overflow and the same capacity, and one more overflows.
void expect_largest_without_overflow(const Topology& topology, const Workload& work, TableRequest request,
                                     WalkerCapacity capacity) {
  const int most = request.branching ? capacity.dmc_target : capacity.vmc;
  request.walkers = most * std::ssize(topology.ranks) + 1;
  const std::optional<TablePlan> beyond = plan_if_it_fits(topology, work, request);
  EXPECT_TRUE(!beyond || beyond->host_bytes_per_rank > 0);
  if (--request.walkers == 0) return;
  const TablePlan plan = make_plan(topology, work, request);
  EXPECT_EQ(plan.host_bytes_per_rank, 0);
  EXPECT_EQ(plan.capacity, capacity);
  EXPECT_GE(plan.walker_limit, request.branching ? 1.05 * most : most);
}

TEST(Planner, GivesTheLargestNumbersThatAvoidOverflowOnRandomMachines) {
  std::mt19937 random(11);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  int with_room = 0;
  for (int sample = 0; sample < 400; ++sample) {
    SCOPED_TRACE(sample);
    const int gpus = up_to(8);
    const Topology topology = topology_of({.nodes = up_to(3),
                                           .ranks_per_node = gpus * up_to(2),
                                           .gpus_per_node = gpus,
                                           .gpu_bytes = (11 + up_to(85)) * gib,
                                           .host_bytes = 2048 * gib,
                                           .mps = up_to(2) == 1,
                                           .has_nccl = up_to(4) > 1});
    Workload work = work_of(up_to(600) / 10.0);
    work.batch.bytes_per_walker = up_to(1000) * (up_to(2) == 1 ? mib : mib / 64);
    TableRequest request{.splitting = static_cast<Splitting>(up_to(3) - 1),
                         .walkers = up_to(2) == 1 ? 0 : up_to(300),
                         .branching = up_to(2) == 1};
    const std::optional<TablePlan> plan = plan_if_it_fits(topology, work, request);
    if (!plan) continue;
    with_room += plan->capacity.dmc_target > 0 ? 1 : 0;
    for (const bool branching : {false, true}) {
      request.branching = branching;
      expect_largest_without_overflow(topology, work, request, plan->capacity);
    }
  }
  EXPECT_GT(with_room, 200);
}

TEST(Planner, DropsTheGradientsOnlyForAPopulationThatNeedsTheRoom) {
  Workload work = work_of(8);
  const WalkerCapacity with_gradients = make_plan(topology_of(summit), work, sharing).capacity;
  work.droppable_bytes = 16 * mib;
  for (const bool branching : {false, true}) {
    const int most = branching ? with_gradients.dmc_target : with_gradients.vmc;
    TableRequest request{.splitting = Splitting::over_node, .walkers = 6 * most, .branching = branching};
    EXPECT_TRUE(make_plan(topology_of(summit), work, request).stores_gradients);
    ++request.walkers;
    const TablePlan plan = make_plan(topology_of(summit), work, request);
    EXPECT_FALSE(plan.stores_gradients);
    EXPECT_EQ(plan.host_bytes_per_rank, 0);
    EXPECT_EQ(plan.capacity_with_gradients, with_gradients);
    EXPECT_GT(plan.capacity.vmc, 2.5 * with_gradients.vmc);
    expect_largest_without_overflow(topology_of(summit), work, request, plan.capacity);
  }
}

TEST(Planner, StoresTheLaplaciansOnlyInMemoryThatThePopulationCanSpare) {
  Workload work = work_of(8);
  const TablePlan plain = make_plan(topology_of(summit), work, sharing);
  work.laplacian_bytes = 5 * mib;
  int with_room = 0;
  for (int walkers = 10; walkers <= plain.capacity.dmc_target; walkers += 10) {
    const TableRequest request{.splitting = Splitting::over_node, .walkers = 6 * walkers, .branching = true};
    const TablePlan plan = make_plan(topology_of(summit), work, request);
    EXPECT_EQ(plan.capacity, plain.capacity);
    EXPECT_EQ(plan.bytes_per_walker, plain.bytes_per_walker + (plan.laplacian_bytes > 0 ? 5 * mib : 0));
    EXPECT_LE(plan.walker_limit * plan.bytes_per_walker, plain.capacity.vmc * plain.bytes_per_walker);
    EXPECT_GE(plan.walker_limit, 1.25 * walkers);
    with_room += plan.laplacian_bytes > 0 ? 10 : 0;
  }
  EXPECT_NEAR(with_room, plain.capacity.dmc_target * 0.8, plain.capacity.dmc_target * 0.1);
  const TableRequest by_mpi{.transport = Transport::mpi, .walkers = 60};
  EXPECT_EQ(make_plan(topology_of(summit), work, by_mpi).laplacian_bytes, 0);
}

TEST(SliceRanges, CoverEveryColumnPairOnceEvenlyAndWithinTheBudget) {
  std::mt19937 random(7);
  for (int sample = 0; sample < 2000; ++sample) {
    const int width = 1 + static_cast<int>(random() % (sample % 2 == 0 ? 12 : 3000));
    const int members = 1 + static_cast<int>(random() % 24);
    const TableLayout shape = SyntheticOrbitals{width, {4, 5, 6}, Precision::float32}.set().shape;
    const auto budget =
        static_cast<std::int64_t>(random() % (2 * bytes_of(shape, {0, shape.pairs}) / members));
    int next = 0;
    for (int place = 0; place < members; ++place) {
      const SliceRange range = slice_ranges_of({&shape, 1}, place, members, budget).front();
      ASSERT_EQ(range.device.first, next);
      ASSERT_EQ(range.host.first, range.device.last);
      ASSERT_LE(bytes_of(shape, range.device), budget);
      ASSERT_LE(range.device.size() + range.host.size(), 1.04 * shape.pairs / members + 1);
      next = range.host.last;
    }
    ASSERT_EQ(next, shape.pairs);
  }
}

}  // namespace
}  // namespace splitqmc
