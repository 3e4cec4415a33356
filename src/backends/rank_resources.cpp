#include "backends/rank_resources.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "backends/gpu_choice.hpp"
#include "backends/host_memory.hpp"
#include "base/core/environment.hpp"
#include "base/core/error.hpp"
#include "cuda/transport/transport.hpp"
#include "tables/shared_memory.hpp"
#include "tables/transport/mpi_exchange.hpp"

namespace splitqmc {
namespace {

#if SPLITQMC_HAVE_CUDA
constexpr int most_gpus = 64;

/// This records what start_gpu_before_mpi() did, which holds for the whole process.
struct EarlyStart {
  int ordinal = -1;
  bool mpi_declared_gpu_aware = false;
};

EarlyStart& early_start() {
  static EarlyStart start;
  return start;
}

std::vector<CpuSet> cpus_next_to(int gpus) {
  std::vector<CpuSet> cpus;
  for (int ordinal = 0; ordinal < gpus; ++ordinal) {
    std::string list;
    std::ifstream("/sys/bus/pci/devices/" + pci_address_of(ordinal) + "/local_cpulist") >> list;
    cpus.push_back(cpus_in(list));
  }
  return cpus;
}

/// A GPU counts as near if Linux does not say where it is.
std::uint64_t near_gpus(int gpus) {
  cpu_set_t affinity;
  if (sched_getaffinity(0, sizeof affinity, &affinity) != 0) return ~std::uint64_t{0};
  CpuSet mine;
  for (std::size_t cpu = 0; cpu < mine.size(); ++cpu) mine[cpu] = CPU_ISSET(cpu, &affinity);
  std::uint64_t near = 0;
  const std::vector<CpuSet> cpus = cpus_next_to(std::min(gpus, most_gpus));
  for (std::size_t gpu = 0; gpu < cpus.size(); ++gpu)
    if (cpus[gpu].none() || (cpus[gpu] & mine).any()) near |= std::uint64_t{1} << gpu;
  return near;
}

bool node_has_nvswitch() {
  std::error_code absent;
  return !std::filesystem::is_empty("/proc/driver/nvidia-nvswitch/devices", absent) && !absent;
}

/// Ranks whose masks differ see different GPUs under one number, so the GPUs are dealt among those that see
/// the same ones. A GPU-aware MPI holds on to the context in which it started, so that context must stay.
int choose_gpu(const Communicator& job, const Communicator& node, const std::vector<GpuUuid>& visible) {
  /// The ranks of a node tell each other this.
  struct Candidate {
    GpuUuid first_gpu;
    int gpus;
    GpuWish wish;
  };
  const EarlyStart& early = early_start();
  const int gpus = static_cast<int>(visible.size());
  const Candidate mine{visible.empty() ? GpuUuid{} : visible.front(),
                       gpus,
                       {job.run_and_share_errors([&] { return near_gpus(gpus); }), early.ordinal}};
  const std::vector<Candidate> all = node.all_gather(mine);
  const bool mpi_holds_context = node.any(early.mpi_declared_gpu_aware || mpi_is_gpu_aware());
  return job.run_and_share_errors([&] {
    if (visible.empty()) return -1;
    std::vector<GpuWish> alike;
    std::size_t place = 0;
    for (int rank = 0; rank < node.size(); ++rank) {
      if (rank == node.rank()) place = alike.size();
      if (all[rank].first_gpu == mine.first_gpu && all[rank].gpus == gpus) alike.push_back(all[rank].wish);
    }
    const int ordinal = deal_gpus(alike, gpus, mpi_holds_context)[place];
    if (early.ordinal >= 0 && early.ordinal != ordinal && !mpi_holds_context) {
      release_current_gpu();
      early_start().ordinal = -1;
    }
    return ordinal;
  });
}

/// A failure is kept for the planner, since a deck may turn out to ask for the CPU.
std::vector<GpuUuid> visible_gpus_or_error(RankResources& resources) {
  try {
    return visible_gpus();
  } catch (const Error& error) {
    std::string_view(error.what()).copy(resources.cuda_error.data(), resources.cuda_error.size() - 1);
    return {};
  }
}

/// Nothing is allocated yet, so what is in use is the ranks' contexts. The cap leaves out most of what other
/// programs, or a library's caller, may hold.
void measure_gpu_memory(RankResources& resources) {
  constexpr std::int64_t largest_context = std::int64_t{1} << 30;
  const GpuBytes bytes = gpu_bytes_of(resources.ordinal);
  resources.gpu_bytes = bytes.free / resources.ranks_on_gpu;
  resources.context_bytes = std::min((bytes.total - bytes.free) / resources.ranks_on_gpu, largest_context);
}

void attach_to_gpu(const Communicator& job, const Communicator& node, bool choose, RankResources& resources) {
  const std::vector<GpuUuid> visible = visible_gpus_or_error(resources);
  resources.ordinal = choose ? choose_gpu(job, node, visible)
                             : job.run_and_share_errors([&] { return visible.empty() ? -1 : current_gpu(); });
  const bool has_gpu = resources.ordinal >= 0;
  const std::vector<GpuUuid> taken = node.all_gather(has_gpu ? visible[resources.ordinal] : GpuUuid{});
  std::vector<GpuUuid> gpus = taken;
  std::ranges::sort(gpus);
  gpus.erase(std::unique(gpus.begin(), gpus.end()), gpus.end());
  gpus.resize(std::min<std::size_t>(gpus.size(), most_gpus - 1));
  const auto number_of = [&](const GpuUuid& gpu) {
    return static_cast<int>(std::ranges::find(gpus, gpu) - gpus.begin());
  };

  // Every context exists before any rank looks at the free memory.
  job.run_and_share_errors([&] {
    if (has_gpu) set_current_gpu(resources.ordinal);
  });
  job.run_and_share_errors([&] {
    if (!has_gpu) return;
    resources.gpu = number_of(visible[resources.ordinal]);
    const char* pipes = std::getenv("CUDA_MPS_PIPE_DIRECTORY");
    resources.mps = mps_state(gpu_under_mps(resources.ordinal), pipes != nullptr ? pipes : "/tmp/nvidia-mps");
    resources.exclusive = gpu_is_exclusive(resources.ordinal);
    resources.nvswitch = node_has_nvswitch();
    resources.gpu_changed = early_start().ordinal >= 0 && early_start().ordinal != resources.ordinal;
    resources.ranks_on_gpu = static_cast<int>(std::ranges::count(taken, visible[resources.ordinal]));
    measure_gpu_memory(resources);
    for (int other = 0; other < std::ssize(visible); ++other) {
      const int number = number_of(visible[other]);
      if (number == std::ssize(gpus)) continue;
      resources.seen_gpus |= std::uint64_t{1} << number;
      if (gpus_are_peers(resources.ordinal, other)) resources.peer_gpus |= std::uint64_t{1} << number;
    }
  });
}
#else
void attach_to_gpu(const Communicator& /*job*/, const Communicator& /*node*/, bool /*choose*/,
                   RankResources& /*resources*/) {}
#endif

RankResources resources_on_node(const Communicator& job, bool use_gpu, bool choose) {
  const Communicator node = job.split_node();
  RankResources resources{.node = node.min(job.rank()), .threads = omp_get_max_threads()};
  if (use_gpu) attach_to_gpu(job, node, choose, resources);
  resources.host_bytes = std::min(node.min(free_host_bytes()) / node.size(), free_address_space());
  resources.shared_bytes = node.min(free_window_bytes()) / node.size();
  return resources;
}

}  // namespace

void start_gpu_before_mpi([[maybe_unused]] const TableRequest& request) {
#if SPLITQMC_HAVE_CUDA
  if (request.back_end == BackEnd::cpu) return;
  try {
    // A rehearsal puts the streams of a whole node on one GPU. With many slices, the link's copies would
    // block CUDA's usual 8 queues. Otherwise more queues only slow the waits between streams.
    if (environment_integer("SPLITQMC_REHEARSE_LINK", 0, 1) == 1 &&
        environment_integer("SPLITQMC_REHEARSE", 0, 64) > 2)
      setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*overwrite=*/0);
    const int gpus = static_cast<int>(visible_gpus().size());
    if (gpus == 0) return;
    const NodePlace place =
        place_from_launcher([](const char* name) { return std::getenv(name); }).value_or(NodePlace{});
    const int ordinal = gpu_before_mpi(place, cpus_next_to(gpus));
    set_current_gpu(ordinal);
    early_start() = {ordinal, request.gpu_aware_mpi.value_or(false)};
  } catch (const Error&) {
    early_start() = {};
  }
#endif
}

RankResources assign_gpu(const Communicator& job, std::optional<BackEnd> back_end) {
  return resources_on_node(job, back_end != BackEnd::cpu, true);
}

RankResources use_current_gpu(const Communicator& job, BackEnd back_end) {
  return resources_on_node(job, back_end == BackEnd::gpu, false);
}

Topology gather_topology(const Communicator& ranks, const RankResources& resources) {
  Topology topology{.ranks = ranks.all_gather(resources), .gpu_aware_mpi = ranks.all(mpi_is_gpu_aware())};
#if SPLITQMC_HAVE_CUDA
  topology.has_nccl = has_nccl();
#endif
  return topology;
}

}  // namespace splitqmc
