#include "tables/planner/budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/core/error.hpp"
#include "orbitals/kept_gradients.hpp"
#include "tables/planner/capacity.hpp"
#include "tables/planner/grouping.hpp"
#include "tables/planner/slice_ranges.hpp"

namespace splitqmc {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t gpu_reserve = std::int64_t{384} << 20;  // for cuBLAS, kernels and rounding
constexpr std::int64_t window_reserve = std::int64_t{16} << 20;
constexpr std::int64_t most_walkers = std::int64_t{1} << 30;
constexpr std::int64_t crowds_reserve = std::int64_t{256} << 20;  // for their cuBLAS handles and graphs
constexpr double branching_headroom = 1.25;
constexpr double share_kept_for_table = 1.0 / 16;

std::string size_text(std::int64_t bytes) {
  return format_bytes(static_cast<double>(std::max<std::int64_t>(bytes, 0)));
}

/// A holding counts the bytes of tables that one rank keeps on its device and on the host.
struct Holding {
  std::int64_t device = 0;
  std::int64_t host = 0;
};

/// What each rank holds. Groups of one size are cut alike.
std::vector<Holding> holdings_of(const Topology& topology, const Workload& work, const TablePlan& plan) {
  std::map<int, std::vector<Holding>> by_size;
  std::vector<Holding> holdings(topology.ranks.size());
  for (const SliceGroup& group : plan.groups) {
    const int members = static_cast<int>(group.size());
    std::vector<Holding>& cut = by_size[members];
    for (int place = static_cast<int>(cut.size()); place < members; ++place) {
      const std::vector<SliceRange> ranges = slice_ranges_of(work.shapes, place, members, plan.device_budget);
      Holding& holding = cut.emplace_back();
      for (std::size_t set = 0; set < ranges.size(); ++set) {
        holding.device += bytes_of(work.shapes[set], ranges[set].device);
        holding.host += bytes_of(work.shapes[set], ranges[set].host);
      }
    }
    for (int place = 0; place < members; ++place) holdings[group[place]] = cut[place];
  }
  return holdings;
}

/// The bytes of the tables in a node's host memory.
std::int64_t host_table_bytes(const SliceGroup& node, const std::vector<Holding>& holdings,
                              const TablePlan& plan) {
  if (plan.shared_window && plan.transport == Transport::none) return holdings[node.front()].host;
  std::int64_t bytes = 0;
  for (const int rank : node) {
    bytes += holdings[rank].host + (plan.back_end == BackEnd::cpu ? holdings[rank].device : 0);
  }
  return bytes;
}

std::int64_t total(const Topology& topology, const SliceGroup& ranks, std::int64_t RankResources::*bytes) {
  std::int64_t sum = 0;
  for (const int rank : ranks) sum += topology.ranks[rank].*bytes;
  return sum;
}

bool window_fits(const Topology& topology, const std::vector<Holding>& holdings, const TablePlan& plan) {
  return std::ranges::all_of(nodes_of(topology), [&](const SliceGroup& node) {
    const std::int64_t bytes = host_table_bytes(node, holdings, plan);
    // Open MPI asks for 5% more than it takes.
    return node.size() == 1 || bytes == 0 ||
           bytes + bytes / 16 + window_reserve <= total(topology, node, &RankResources::shared_bytes);
  });
}

/// For tables and walkers, on the rank that has least.
std::int64_t gpu_room(const Topology& topology, const Workload& work, const TablePlan& plan) {
  const int other_gpus = plan.transport == Transport::ipc ? gpus_per_group(topology, plan.groups) - 1 : 0;
  const std::int64_t least = std::ranges::min(topology.ranks, {}, &RankResources::gpu_bytes).gpu_bytes;
  const std::int64_t context =
      std::ranges::max(topology.ranks, {}, &RankResources::context_bytes).context_bytes;
  const std::int64_t nccl = plan.transport == Transport::nccl ? nccl_bytes(plan.slices) : 0;
  const std::int64_t messages = plan.message_bytes > 0 ? plan.message_bytes + crowds_reserve : 0;
  return least - gpu_reserve - other_gpus * context - nccl - messages - work.batch.fixed_bytes;
}

/// What a rank has left for its walkers once the tables are placed.
std::int64_t walker_room(const Topology& topology, const Workload& work, const TablePlan& plan) {
  if (plan.back_end == BackEnd::gpu) return gpu_room(topology, work, plan) - plan.device_bytes_per_rank;
  const std::vector<Holding> holdings = holdings_of(topology, work, plan);
  std::int64_t least = unlimited;
  for (const SliceGroup& node : nodes_of(topology)) {
    const std::int64_t left =
        total(topology, node, &RankResources::host_bytes) - host_table_bytes(node, holdings, plan);
    least = std::min(least, left / std::ssize(node));
  }
  // The scratch grows with the batch up to its bound, so a small machine still runs a small one.
  return least - std::min(work.batch.fixed_bytes + plan.message_bytes, least / 2);
}

/// The kinetic energy takes so many results from the table for each electron.
std::int64_t kinetic_results(const Workload& work) {
  return RatioRequest::results_with_gradients(work.reals_per_value);
}

/// Estimates the traffic of one walker's step on a table in this many slices.
Traffic traffic_per_walker(const Workload& work, int slices) {
  const int electrons = work.electrons[0] + work.electrons[1];
  Traffic traffic;
  for (int spin = 0; spin < 2; ++spin) {
    const int count = work.electrons.at(spin);
    if (count == 0) continue;
    const bool spins_share = std::ssize(work.shapes) - work.basis_tables == 1;
    const auto foreign = ForeignSlices::of(work.shapes[spins_share ? 0 : spin], 0, slices);
    const std::int64_t points = std::llround(work.nonlocal_points_per_walker * count / electrons);
    traffic = traffic + foreign.projections(1, count, work.reals_per_value) +
              foreign.request(count, {count + points, kinetic_results(work) * count + points});
  }
  return traffic;
}

/// What a split table keeps for each walker: every slice's partial ratios, and a panel's messages at both
/// ends.
std::int64_t split_bytes_per_walker(const Workload& work, int slices) {
  const auto electrons = static_cast<double>(work.electrons[0] + work.electrons[1]);
  double bytes = slices * sizeof(double) *
                 (static_cast<double>(kinetic_results(work)) * electrons + work.nonlocal_points_per_walker);
  for (const TableLayout& shape : work.shapes) {
    const Traffic panel =
        ForeignSlices::of(shape, 0, slices).projections(1, Projection::panel, work.reals_per_value);
    // The crowds and the whole batch each have buffers at both ends.
    bytes += 3.0 * static_cast<double>(panel.to_slices + panel.from_slices);
  }
  // Each further slice has a note, and the padding of three rows, for each electron's gradients.
  if (work.stores_gradients) bytes += (slices - 1) * electrons * (sizeof(KeptGradients::Note) + 3 * 16);
  return std::llround(1.125 * bytes);
}

/// Returns the number of slices that walkers' messages pass between. Ranks on one GPU read each other's
/// slices in place, and the library's tables have no walkers.
int slices_with_messages(const Topology& topology, const Workload& work, const TablePlan& plan) {
  if (work.electrons[0] + work.electrons[1] == 0) return 1;
  const bool in_place = plan.transport == Transport::ipc && gpus_per_group(topology, plan.groups) == 1;
  return std::max(work.rehearsed_slices, in_place ? 1 : plan.slices);
}

/// The messages for ratios go in chunks, whose buffers may always take this small part of a rank's memory.
std::int64_t least_message_bytes(const Topology& topology, BackEnd back_end) {
  constexpr std::int64_t one_part_in = 32;
  const auto memory = back_end == BackEnd::gpu ? &RankResources::gpu_bytes : &RankResources::host_bytes;
  const std::int64_t share = std::ranges::min(topology.ranks, {}, memory).*memory / one_part_in;
  return std::clamp<std::int64_t>(share, 1, std::int64_t{back_end == BackEnd::gpu ? 4096 : 256} << 20);
}

/// Enough for each rank that more would not raise the rate much.
std::int64_t busy_walkers(const Topology& topology, const Workload& work, const TablePlan& plan) {
  if (plan.back_end == BackEnd::cpu) return std::max(16, 4 * topology.ranks.front().threads);
  constexpr int electrons_per_gpu = 1 << 19;
  const int electrons = std::max(work.electrons[0] + work.electrons[1], 1);
  const int per_gpu = std::clamp(electrons_per_gpu / electrons / 128 * 128, 384, 32768);
  return std::max(1,
                  per_gpu / std::ranges::max(topology.ranks, {}, &RankResources::ranks_on_gpu).ranks_on_gpu);
}

std::int64_t device_budget(const Topology& topology, const Workload& work, const TableRequest& request,
                           const TablePlan& plan) {
  const std::int64_t limit = request.table_limit_bytes.value_or(unlimited);
  if (plan.back_end == BackEnd::cpu) return plan.transport == Transport::none ? 0 : limit;
  const auto room = static_cast<double>(std::max<std::int64_t>(gpu_room(topology, work, plan), 0));
  const auto bytes_for = [&](std::int64_t walkers) {
    return static_cast<double>(walkers) * static_cast<double>(plan.bytes_per_walker);
  };
  // The host is far slower to read than a small batch is to run, so unasked walkers give way to the table,
  // and so does the last of the room for branching.
  const std::int64_t asked = std::min(asked_per_rank(topology, request), most_walkers);
  const double needed = bytes_for(slots_for(asked, request.branching));
  const double ample =
      request.branching ? std::max(needed, bytes_for(asked + 1) * branching_headroom) : needed;
  const double for_walkers =
      request.walkers > 0 ? std::clamp(room * (1 - share_kept_for_table), needed, ample)
                          : std::clamp(room / 8, bytes_for(1), bytes_for(busy_walkers(topology, work, plan)));
  return std::min(limit, static_cast<std::int64_t>(std::max(room - std::ceil(for_walkers), 0.0)));
}

}  // namespace

std::int64_t asked_per_rank(const Topology& topology, const TableRequest& request) {
  return request.walkers == 0 ? 0 : (request.walkers - 1) / std::ssize(topology.ranks) + 1;
}

void fit_in_memory(const Topology& topology, const Workload& work, const TableRequest& request,
                   TablePlan& plan) {
  plan.stores_gradients = work.stores_gradients;
  plan.table_bytes = 0;
  for (const TableLayout& shape : work.shapes) plan.table_bytes += bytes_of(shape, {0, shape.pairs});
  plan.per_walker_step = traffic_per_walker(work, plan.slices);
  const int slices = slices_with_messages(topology, work, plan);
  plan.message_bytes = slices > 1 ? least_message_bytes(topology, plan.back_end) : 0;
  plan.bytes_per_walker = std::max<std::int64_t>(
      work.batch.bytes_per_walker + (slices > 1 ? split_bytes_per_walker(work, slices) : 0), 1);
  plan.device_budget = device_budget(topology, work, request, plan);

  const std::vector<Holding> holdings = holdings_of(topology, work, plan);
  const bool whole_on_cpu = plan.back_end == BackEnd::cpu && plan.transport == Transport::none;
  plan.device_bytes_per_rank =
      whole_on_cpu ? plan.table_bytes : std::ranges::max(holdings, {}, &Holding::device).device;
  plan.host_bytes_per_rank = whole_on_cpu ? 0 : std::ranges::max(holdings, {}, &Holding::host).host;
  plan.shared_window = plan.transport == Transport::none || plan.transport == Transport::ipc;
  plan.shared_window = plan.shared_window && window_fits(topology, holdings, plan);

  const std::int64_t limit =
      std::clamp<std::int64_t>(walker_room(topology, work, plan) / plan.bytes_per_walker, 0, most_walkers);
  const auto comfortable = static_cast<std::int64_t>(static_cast<double>(limit) / branching_headroom);
  plan.walker_limit = static_cast<int>(limit);
  plan.filling_walkers =
      static_cast<int>(std::clamp<std::int64_t>(comfortable, 1, busy_walkers(topology, work, plan)));
  plan.walkers = request.walkers > 0 ? request.walkers : plan.filling_walkers * std::ssize(topology.ranks);
}

void lend_spare_memory_to_laplacians(TablePlan& plan, const Workload& work, int ranks) {
  if (work.laplacian_bytes == 0 || !plan.stores_gradients) return;
  if (plan.transport == Transport::mpi || plan.transport == Transport::nccl) return;
  const std::int64_t larger = plan.bytes_per_walker + work.laplacian_bytes;
  const std::int64_t limit = plan.walker_limit * plan.bytes_per_walker / larger;
  const std::int64_t walkers = (plan.walkers + ranks - 1) / ranks;
  if (static_cast<double>(walkers + 1) * branching_headroom > static_cast<double>(limit)) return;
  plan.laplacian_bytes = work.laplacian_bytes;
  plan.bytes_per_walker = larger;
  plan.walker_limit = static_cast<int>(limit);
  plan.filling_walkers =
      std::min(static_cast<int>(plan.walker_limit / branching_headroom), plan.filling_walkers);
}

void lend_spare_memory_to_messages(TablePlan& plan, int ranks) {
  if (plan.message_bytes == 0 || plan.back_end != BackEnd::gpu) return;
  constexpr std::int64_t most_bytes = std::int64_t{8} << 30;
  const std::int64_t doubled = 2 * ((plan.walkers + ranks - 1) / ranks);
  const std::int64_t spare =
      std::clamp<std::int64_t>((plan.walker_limit - doubled) / 2, 0, most_bytes / plan.bytes_per_walker);
  plan.walker_limit -= static_cast<int>(spare);
  plan.message_bytes += spare * plan.bytes_per_walker;
  plan.filling_walkers =
      std::clamp(static_cast<int>(plan.walker_limit / branching_headroom), 1, plan.filling_walkers);
}

void refuse_if_too_large(const Topology& topology, const Workload& work, const TableRequest& request,
                         const TablePlan& plan) {
  const bool on_gpu = plan.back_end == BackEnd::gpu;
  const std::int64_t walkers = std::max<std::int64_t>(asked_per_rank(topology, request), 1);
  const std::int64_t room = walker_room(topology, work, plan);
  // On the CPU, no room means that the table is at fault.
  if (walkers > plan.walker_limit && (on_gpu || room > 0)) {
    throw OutOfMemory(
        fmt::format("{} walker(s) on each of {} rank(s) need {} of {} memory a rank ({} each), but a rank "
                    "has {} for them, enough for {}. Ask for fewer walkers, or run on more {}.",
                    walkers, topology.ranks.size(),
                    format_bytes(static_cast<double>(walkers) * static_cast<double>(plan.bytes_per_walker)),
                    on_gpu ? "GPU" : "host", size_text(plan.bytes_per_walker), size_text(room),
                    plan.walker_limit, on_gpu ? "GPUs" : "nodes"));
  }
  const std::vector<Holding> holdings = holdings_of(topology, work, plan);
  for (const SliceGroup& node : nodes_of(topology)) {
    const std::int64_t needed = host_table_bytes(node, holdings, plan);
    const std::int64_t there = total(topology, node, &RankResources::host_bytes);
    if (needed == 0 || needed + std::ssize(node) <= there) continue;
    throw OutOfMemory(
        fmt::format("The orbital table takes {}, and needs {} of host memory on a node that has {} free for "
                    "this deck. Lower meshfactor, use precision=\"single\", or split it over more nodes with "
                    "--slices{}.",
                    size_text(plan.table_bytes), size_text(needed), size_text(there),
                    plan.transport == Transport::none && !plan.shared_window
                        ? "; or enlarge /dev/shm, so that the node's ranks can share one copy"
                        : ""));
  }
}

}  // namespace splitqmc
