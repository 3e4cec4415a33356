// The machine as the planner sees it: plain numbers, probed by a run or described by the user.
#pragma once

#include <cstdint>
#include <vector>

namespace splitqmc {

/// One rank's place in the machine. GPUs are numbered within their node, below 64, whatever each rank sees.
struct Seat {
  int node = 0;
  int gpu = -1;                 ///< -1 without one
  int ordinal = -1;             ///< CUDA's number for that GPU in this process
  std::uint64_t peer_gpus = 0;  ///< bit g: this rank sees GPU g, and it and `gpu` reach each other's memory
  bool mps = false;
  int ranks_on_gpu = 1;  ///< of the whole job, like ranks_on_node
  int ranks_on_node = 1;
  std::int64_t gpu_bytes = 0;   ///< this rank's share of the GPU's free memory
  std::int64_t host_bytes = 0;  ///< this rank's share of the node's
};

/// The ranks of one deck.
struct Topology {
  std::vector<Seat> seats;
  bool has_nccl = false;
  bool gpu_aware_mpi = false;
};

}  // namespace splitqmc
