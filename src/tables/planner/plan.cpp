#include "tables/planner/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/core/error.hpp"
#include "tables/planner/budget.hpp"
#include "tables/planner/capacity.hpp"
#include "tables/planner/grouping.hpp"

namespace splitqmc {
namespace {

std::string size_text(std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

int largest(const std::vector<SliceGroup>& groups) {
  return static_cast<int>(std::ranges::max(groups, {}, &SliceGroup::size).size());
}

/// The planner chooses the back end, the groups and the transport, and records its reasons.
class Planner {
 public:
  Planner(const Topology& topology, const Workload& work, const TableRequest& request)
      : topology_(topology), work_(work), request_(request) {}

  TablePlan plan() {
    choose_back_end();
    TablePlan plan = choose_walkers();
    refuse_if_too_large(topology_, work_, request_, plan);
    lend_spare_memory_to_laplacians(plan, work_, static_cast<int>(topology_.ranks.size()));
    lend_spare_memory_to_messages(plan, static_cast<int>(topology_.ranks.size()));
    explain_mpi(plan);
    explain_host_memory(plan);
    return plan;
  }

 private:
  /// Walkers without stored gradients are slower, so they are taken only for a population that needs the
  /// room. They read the table three times as often, which matters most where part of it stays on the host
  /// anyway.
  [[nodiscard]] TablePlan choose_walkers() const {
    TablePlan plan = choose_groups();
    plan.capacity = capacity();
    if (work_.droppable_bytes == 0) return plan;

    const Workload smaller_work = work_.without_gradients();
    Planner planner(topology_, smaller_work, request_);
    planner.choose_back_end();
    const TablePlan smaller = planner.choose_walkers();
    const WalkerCapacity with_gradients = plan.capacity;
    const std::int64_t asked = asked_per_rank(topology_, request_);
    const auto holds = [&](WalkerCapacity capacity) {
      return asked <= (request_.branching ? capacity.dmc_target : capacity.vmc);
    };
    if (std::max<std::int64_t>(asked, 1) > plan.walker_limit ||
        (!holds(with_gradients) &&
         (holds(smaller.capacity) || 3 * smaller.host_bytes_per_rank < plan.host_bytes_per_rank)))
      plan = smaller;
    plan.capacity = smaller.capacity;
    plan.capacity_with_gradients = with_gradients;
    plan.bytes_without_gradients = smaller.bytes_per_walker;
    return plan;
  }

  void refuse_if_cuda_failed() const {
    const auto failed = std::ranges::find_if(
        topology_.ranks, [](const RankResources& rank) { return rank.cuda_error.front() != '\0'; });
    if (failed == topology_.ranks.end() || request_.back_end == BackEnd::cpu) return;
    throw Error(fmt::format(
        "Rank {}: {}. Check the node's driver, MPS daemon and fabric manager; or, to run on the CPU, give "
        "--device cpu.",
        failed - topology_.ranks.begin(), failed->cuda_error.data()));
  }

  [[nodiscard]] std::optional<std::string> obstacle_to_gpu_aware_mpi() const {
    if (!topology_.failures.peer_memory.empty()) return topology_.failures.peer_memory;
    if (std::ranges::any_of(topology_.ranks, &RankResources::gpu_changed))
      return "the launcher did not tell a rank its GPU before MPI started";
    return std::nullopt;
  }

  void choose_back_end() {
    refuse_if_cuda_failed();
    const auto without =
        std::ranges::count_if(topology_.ranks, [](const RankResources& rank) { return rank.gpu < 0; });
    if (request_.back_end == BackEnd::gpu && without > 0) {
      throw InputError(fmt::format(
          "The GPU back end was asked for, but {} of {} rank(s) have no usable GPU. Check that `splitqmc "
          "--version` lists CUDA, that nvidia-smi lists a GPU and that CUDA_VISIBLE_DEVICES does not hide "
          "it; or use --device cpu.",
          without, topology_.ranks.size()));
    }
    start_.back_end = request_.back_end.value_or(without == 0 ? BackEnd::gpu : BackEnd::cpu);
    if (!request_.back_end && without > 0 && without < std::ssize(topology_.ranks)) {
      start_.warnings.push_back(fmt::format("{} rank(s) have no GPU, so all run on the CPU.", without));
    }
    start_.gpu_aware_mpi =
        request_.gpu_aware_mpi.value_or(topology_.gpu_aware_mpi && !obstacle_to_gpu_aware_mpi());
  }

  [[nodiscard]] bool splits_as_needed() const {
    return request_.splitting == Splitting::as_needed && !request_.slices && start_.back_end == BackEnd::gpu;
  }

  /// Starts from the plan for one walker on each rank, so that the answer does not depend on the deck's own
  /// number. With gpusharing="auto", more walkers may take more slices.
  [[nodiscard]] WalkerCapacity capacity() const {
    TableRequest fewest = request_;
    fewest.walkers = 1;
    fewest.branching = false;
    Planner planner(topology_, work_, fewest);
    planner.choose_back_end();
    if (!splits_as_needed()) return capacity_of(topology_, work_, fewest, planner.choose_groups());
    WalkerCapacity most;
    for (std::vector<SliceGroup>& groups : divisions_of_nodes(topology_)) {
      try {
        const TablePlan plan = planner.with_groups(std::move(groups), "");
        if (plan.host_bytes_per_rank > 0 && plan.slices < largest(nodes_of(topology_))) continue;
        const WalkerCapacity each = capacity_of(topology_, work_, fewest, plan);
        most = {std::max(most.vmc, each.vmc), std::max(most.dmc_target, each.dmc_target)};
      } catch (const InputError&) {
        break;  // The transport that was asked for cannot serve larger groups.
      }
    }
    return most;
  }

  [[nodiscard]] TablePlan choose_groups() const {
    if (request_.slices) {
      return with_groups(groups_across_nodes(topology_, *request_.slices),
                         fmt::format("--slices {} was given.", *request_.slices));
    }
    const bool on_gpu = start_.back_end == BackEnd::gpu;
    if (splits_as_needed()) return split_as_needed();
    if (request_.transport || (request_.splitting == Splitting::over_node && on_gpu)) {
      return with_groups(nodes_of(topology_),
                         fmt::format("{} gives each rank of a node one slice.",
                                     request_.transport ? "--transport" : "gpusharing=\"yes\""));
    }
    TablePlan plan = with_groups(groups_within_nodes(topology_, 1), "");
    if (request_.splitting == Splitting::over_node) {
      plan.warnings.emplace_back(
          "gpusharing=\"yes\", but this run uses no GPU, so the table is not split. To split it on the CPU, "
          "give --transport mpi.");
    }
    return plan;
  }

  [[nodiscard]] TablePlan split_as_needed() const {
    for (std::vector<SliceGroup>& groups : divisions_of_nodes(topology_)) {
      TablePlan plan = with_groups(
          std::move(groups), "gpusharing=\"auto\" takes the fewest slices that leave room for the walkers.");
      if (plan.host_bytes_per_rank == 0) return plan;
    }
    return with_groups(
        nodes_of(topology_),
        "gpusharing=\"auto\" splits over all ranks of a node, and the table still does not fit.");
  }

  [[nodiscard]] TablePlan with_groups(std::vector<SliceGroup> groups, std::string reason) const {
    TablePlan plan = start_;
    plan.groups = std::move(groups);
    plan.slices = largest(plan.groups);
    if (!reason.empty()) plan.reasons.push_back(std::move(reason));
    if (request_.transport) {
      obey_transport(plan);
    } else if (plan.slices > 1) {
      choose_transport(plan);
    }
    fit_in_memory(topology_, work_, request_, plan);
    return plan;
  }

  [[nodiscard]] std::optional<std::string> obstacle_to(Transport transport, TablePlan plan) const {
    if (transport == Transport::mpi) return std::nullopt;
    if (plan.back_end == BackEnd::cpu) return "this run uses no GPU";
    const TransportFailures& failures = topology_.failures;
    if (transport == Transport::nccl) {
      if (!failures.nccl.empty()) return failures.nccl;
      // A user who names nccl may have turned its peer access off.
      if (!failures.peer_memory.empty() && !request_.transport) return failures.peer_memory;
      return topology_.has_nccl ? std::nullopt : std::optional<std::string>("this build has no NCCL");
    }
    if (!failures.peer_memory.empty()) return failures.peer_memory;
    if (!failures.ipc.empty()) return failures.ipc;
    if (auto obstacle = obstacle_to_ipc(topology_, plan.groups)) return obstacle;
    plan.transport = Transport::ipc;
    fit_in_memory(topology_, work_, request_, plan);
    if (plan.shared_window) return std::nullopt;
    return "the part of the table that stays on the host is too large for the shared memory in /dev/shm";
  }

  void obey_transport(TablePlan& plan) const {
    plan.transport = request_.transport.value_or(Transport::none);
    if (const auto obstacle = obstacle_to(plan.transport, plan)) {
      throw InputError(fmt::format("--transport {} cannot be used: {}. Use --transport mpi or auto.",
                                   name_of(plan.transport), *obstacle));
    }
    if (plan.transport == Transport::ipc && plan.slices > 1 && mps_of(topology_) == Mps::off) {
      plan.warnings.emplace_back(
          "MPS is not running, so with ipc the ranks take turns on each GPU, which is slow. Start "
          "nvidia-cuda-mps-control -d on each node.");
    }
    if (plan.transport == Transport::nccl && !topology_.failures.peer_memory.empty()) {
      plan.warnings.push_back(fmt::format("NCCL may fail or hang without NCCL_P2P_DISABLE=1: {}.",
                                          topology_.failures.peer_memory));
    }
    if (plan.transport == Transport::nccl && ranks_share_gpus(topology_)) {
      plan.warnings.emplace_back(
          "Ranks share a GPU, so NCCL has to use sockets, which is fit for tests only.");
    }
  }

  void choose_transport(TablePlan& plan) const {
    std::optional<std::string> obstacle = obstacle_to(Transport::ipc, plan);
    if (!obstacle && mps_of(topology_) == Mps::off) obstacle = "MPS is not running";
    if (!obstacle) {
      plan.transport = Transport::ipc;
      plan.reasons.emplace_back(
          mps_of(topology_) == Mps::on
              ? "MPS is running and each rank reaches the GPUs of its group, so ipc is used."
              : "The MPS daemon's pipe exists and each rank reaches the GPUs of its group, so ipc is used. "
                "This "
                "driver is too old to confirm MPS; if the daemon has died, --transport nccl is faster.");
      return;
    }
    std::optional<std::string> against_nccl = obstacle_to(Transport::nccl, plan);
    if (!against_nccl && ranks_share_gpus(topology_)) against_nccl = "ranks share a GPU";
    plan.transport = against_nccl ? Transport::mpi : Transport::nccl;
    if (plan.back_end == BackEnd::cpu) return;
    plan.warnings.push_back(fmt::format("The table is split with {}, because ipc is not available: {}.",
                                        name_of(plan.transport), *obstacle));
    if (against_nccl && against_nccl != obstacle)
      plan.reasons.push_back(fmt::format("nccl is not used: {}.", *against_nccl));
  }

  void explain_mpi(TablePlan& plan) const {
    if (plan.back_end == BackEnd::cpu) return;
    const std::optional<std::string> obstacle = obstacle_to_gpu_aware_mpi();
    if (obstacle && request_.gpu_aware_mpi.value_or(topology_.gpu_aware_mpi)) {
      plan.warnings.push_back(fmt::format("{}: {}.",
                                          plan.gpu_aware_mpi
                                              ? "--gpu-aware-mpi yes may crash"
                                              : "MPI is GPU-aware, but messages pass through the host",
                                          *obstacle));
    } else if (plan.transport == Transport::mpi) {
      plan.reasons.emplace_back(plan.gpu_aware_mpi
                                    ? "MPI is handed GPU memory directly."
                                    : "MPI is not known to be GPU-aware, so messages pass through the host.");
    }
  }

  /// Names only changes that the request has not made already.
  [[nodiscard]] std::string remedy_for_overflow(const TablePlan& plan) const {
    if (plan.device_budget == request_.table_limit_bytes) return "Raise that limit.";
    const int fitting = request_.branching ? plan.capacity.dmc_target : plan.capacity.vmc;
    const int node_gpus = gpus_per_group(topology_, nodes_of(topology_));
    const bool unasked = request_.splitting == Splitting::never && !request_.slices && !request_.transport;
    const std::string split = unasked && node_gpus > 1
                                  ? "gpusharing=\"yes\""
                                  : fmt::format("more than {} GPU(s) and a larger --slices",
                                                gpus_per_group(topology_, plan.groups));
    if (fitting == 0) return fmt::format("Split it with {}.", split);
    return fmt::format("Ask for at most {} on each rank, or split it with {}.", counted(fitting, "walker"),
                       split);
  }

  void explain_host_memory(TablePlan& plan) const {
    if (plan.back_end == BackEnd::gpu && plan.host_bytes_per_rank > 0) {
      plan.warnings.push_back(fmt::format(
          "{} of each rank's table stays in host memory, which a GPU reads slowly: {} {}. {}",
          size_text(plan.host_bytes_per_rank),
          plan.device_budget == request_.table_limit_bytes ? "Spline_Size_Limit_MB allows"
                                                           : "beside the walkers, the GPU has room for",
          size_text(plan.device_budget), remedy_for_overflow(plan)));
    }
    if (plan.transport == Transport::none && !plan.shared_window) {
      plan.warnings.emplace_back(
          "/dev/shm is too small for one copy of the table per node, so each rank keeps its own in host "
          "memory.");
    }
  }

  const Topology& topology_;
  const Workload& work_;
  const TableRequest& request_;
  TablePlan start_;
};

}  // namespace

TablePlan make_plan(const Topology& topology, const Workload& work, const TableRequest& request) {
  return Planner(topology, work, request).plan();
}

void log_plan(const TablePlan& plan, const Log& log) {
  const bool on_gpu = plan.back_end == BackEnd::gpu;
  const bool split = plan.transport != Transport::none;
  log.info(fmt::format("Orbital table: {} on the {}, {}", size_text(plan.table_bytes), on_gpu ? "GPU" : "CPU",
                       split ? fmt::format("in {} slice{}, transport {}", plan.slices,
                                           plan.slices == 1 ? "" : "s", name_of(plan.transport))
                             : "not split"));
  for (const std::string& reason : plan.reasons) log.info("  " + reason);
  if (on_gpu || split) {
    const std::int64_t overflow = plan.host_bytes_per_rank;
    log.info(fmt::format("  Table per rank: {}{}", size_text(plan.device_bytes_per_rank),
                         overflow > 0 ? ", and " + size_text(overflow) + " of overflow on the host" : ""));
  }
  log.info(fmt::format("  Memory per walker: {}{}", size_text(plan.bytes_per_walker),
                       !plan.stores_gradients     ? ", without stored gradients"
                       : plan.laplacian_bytes > 0 ? ", with room for Laplacians"
                                                  : ""));
  log.info(
      plan.capacity.vmc == 0
          ? fmt::format("  The table overflows with any number of walkers; as it is placed, a rank holds {}",
                        plan.walker_limit)
          : fmt::format("  {}{} VMC walkers fit on a rank, or a DMC target of {} a rank, with room to grow "
                        "by 5% or more",
                        on_gpu ? "Without displacing the table, " : "", plan.capacity.vmc,
                        plan.capacity.dmc_target));
  if (plan.capacity_with_gradients && plan.capacity.vmc > 0) {
    log.info(fmt::format(
        "  Above {} in VMC or {} in DMC, they drop their stored gradients, take {} each, and run more slowly",
        plan.capacity_with_gradients->vmc, plan.capacity_with_gradients->dmc_target,
        size_text(plan.bytes_without_gradients)));
  }
  if (plan.slices > 1) {
    const Traffic& each = plan.per_walker_step;
    log.info(
        fmt::format("  Over the links per step: about {} for {} walkers (each sends {} and gets {} back)",
                    format_bytes(static_cast<double>(each.to_slices + each.from_slices) *
                                 static_cast<double>(plan.walkers)),
                    plan.walkers, size_text(each.to_slices), size_text(each.from_slices)));
  }
  for (const std::string& warning : plan.warnings) log.warn(warning);
}

}  // namespace splitqmc
