// The planner: a pure function from machine, work and request to the tables' places and the walkers that fit.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/core/log.hpp"
#include "base/device/memory_use.hpp"
#include "orbitals/table_layout.hpp"
#include "tables/planner/request.hpp"
#include "tables/planner/topology.hpp"
#include "tables/planner/traffic.hpp"

namespace splitqmc {

/// A workload gives the sizes of the tables and walkers that the planner must fit into memory.
struct Workload {
  std::vector<TableLayout> shapes;  ///< one for both spins or one for each, and then the basis tables
  std::array<int, 2> electrons{};   ///< none for tables without walkers
  MemoryUse batch;
  double nonlocal_points_per_walker = 0;
  /// The number of slices that are reached by messages though one GPU holds them, as in a rehearsal; else 0.
  int rehearsed_slices = 0;
  int reals_per_value = 1;  ///< 2 for complex orbitals
  int basis_tables = 0;     ///< the last of the shapes, which only estimators read
  /// Walkers can do without the gradients of their orbitals, and then evaluate the table at more points.
  bool stores_gradients = true;
  std::int64_t droppable_bytes = 0;  ///< what that would save of each walker; 0 if the planner has no choice
  /// What each walker would take more if it stored the Laplacians too; 0 if the planner has no choice.
  std::int64_t laplacian_bytes = 0;

  [[nodiscard]] Workload without_gradients() const {
    Workload smaller = *this;
    smaller.stores_gradients = false;
    smaller.batch.bytes_per_walker -= droppable_bytes;
    smaller.droppable_bytes = smaller.laplacian_bytes = 0;
    return smaller;
  }
};

/// The ranks that hold one copy of the tables between them, in rising order, which is that of their slices.
using SliceGroup = std::vector<int>;

/// A capacity gives the most walkers for each rank that a deck can ask for without pushing any of the table
/// into host memory. Both numbers are 0 if the table overflows anyway.
struct WalkerCapacity {
  int vmc = 0;
  int dmc_target = 0;

  friend bool operator==(const WalkerCapacity&, const WalkerCapacity&) = default;
};

/// A plan says where the tables go, how ranks reach them, and how many walkers fit beside them.
struct TablePlan {
  BackEnd back_end = BackEnd::cpu;
  Transport transport = Transport::none;
  std::vector<SliceGroup> groups;
  int slices = 1;  ///< the size of the largest group
  /// The budget for slice_ranges_of() is 0 for the CPU's whole tables, which are placed like a GPU's
  /// overflow.
  std::int64_t device_budget = 0;
  bool shared_window = false;  ///< a node's ranks see the same host part of the tables
  bool gpu_aware_mpi = false;

  std::int64_t table_bytes = 0;
  std::int64_t device_bytes_per_rank = 0;  ///< the largest on any rank
  std::int64_t host_bytes_per_rank = 0;    ///< the largest on any rank
  std::int64_t bytes_per_walker = 0;       ///< with its part of the transport's buffers
  int walker_limit = 0;                    ///< the most that fit on a rank, beside the table as it is placed
  std::int64_t message_bytes = 0;  ///< the bound on the buffers of a split table's messages for ratios
  WalkerCapacity capacity;
  bool stores_gradients = true;
  std::int64_t laplacian_bytes = 0;  ///< the part of bytes_per_walker that is room for Laplacians, if any
  /// These are set if the planner could choose. `capacity` is then that of walkers without stored gradients.
  std::optional<WalkerCapacity> capacity_with_gradients;
  std::int64_t bytes_without_gradients = 0;  ///< of each walker
  int filling_walkers = 0;                   ///< enough to keep a rank busy
  std::int64_t walkers = 0;                  ///< on all ranks: those asked for, or else the filling ones
  Traffic per_walker_step;                   ///< an estimate, without the recompute

  std::vector<std::string> reasons;
  std::vector<std::string> warnings;
};

/// Throws InputError if an explicit request cannot be obeyed, OutOfMemory if the job cannot fit, and Error if
/// CUDA failed to start and the CPU was not asked for.
TablePlan make_plan(const Topology& topology, const Workload& work, const TableRequest& request);

void log_plan(const TablePlan& plan, const Log& log);

}  // namespace splitqmc
