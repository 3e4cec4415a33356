// Stands in for CUDA's IPC with POSIX shared memory, so that the ipc transport is tested without a GPU.
#pragma once

#include "tables/gpu_memory.hpp"

namespace splitqmc::test {

/// To be used with a CPU device. It aborts if memory is freed while another rank has it open.
std::unique_ptr<GpuMemory> make_simulated_gpu(int ordinal);

}  // namespace splitqmc::test
