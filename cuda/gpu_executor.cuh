// Launches the kernels of the physics on a GPU.
#pragma once

#include <algorithm>
#include <bit>

#include "cuda/gpu_backend.hpp"
#include "cuda/gpu_team.cuh"
#include "cuda/gpu_timer.hpp"

namespace splitqmc {

/// Runs a kernel on a single thread for each item.
template <class Work>
struct Alone {
  Work work;
  __device__ void operator()(std::int64_t i) const { work(GpuThread{}, i); }
};

template <class Work>
__global__ void __launch_bounds__(largest_team, 1) team_kernel(const __grid_constant__ Work work) {
  work(BlockTeam{}, blockIdx.x);
}

/// Launches the kernels of the physics on one CUDA stream; see physics/walkers/teams.hpp.
class GpuExecutor {
 public:
  using Timer = GpuTimer;

  explicit GpuExecutor(Device& device) : ordinal_(ordinal_of(device)), stream_(stream_of(device)) {
    check_cuda(cudaDeviceGetAttribute(&processors_, cudaDevAttrMultiProcessorCount, ordinal_),
               "cudaDeviceGetAttribute");
  }
  static int host_threads() { return 1; }

  template <class Work>
  void for_each(std::int64_t count, const Work& work) const {
    const GpuScope scope(ordinal_);
    launch_each(count, stream_, Alone<Work>{work});
  }
  template <class Work>
  void for_each_team(std::int64_t count, int width, const Work& work, std::int64_t in_all = 0) const {
    const GpuScope scope(ordinal_);
    bool early = false;
    if constexpr (requires { work.starts_early(); }) early = work.starts_early();
    launch_early(early, team_kernel<Work>, blocks_for(count, 1), team_size(std::max(count, in_all), width),
                 stream_, work);
  }
  template <class Work>
  static void for_each_walker_range(int count, bool /*apart*/, const Work& work) {
    work(Range{0, count});
  }

 private:
  /// Small teams spend least on their sums, so teams grow only until together they fill the GPU.
  [[nodiscard]] int team_size(std::int64_t count, int width) const {
    constexpr int threads_in_processor = 512;
    const std::int64_t filling =
        std::int64_t{processors_} * threads_in_processor / std::max<std::int64_t>(count, 1);
    const auto wanted = std::clamp<std::int64_t>(std::min<std::int64_t>(width, filling), warp_size,
                                                 width > 1024 ? largest_team : largest_team / 2);
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted)));
  }

  int ordinal_;
  cudaStream_t stream_;
  int processors_ = 0;
};

}  // namespace splitqmc
