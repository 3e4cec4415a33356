// The kernels behind a GPU's Device and SplineKernels, which say what each does. They launch on the current
// GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "base/device/buffer.hpp"
#include "orbitals/spline/spline_kernels.hpp"

namespace splitqmc {

/// A queue is a stream, with scratch memory that work on it may use until its next call.
struct GpuQueue {
  cudaStream_t stream;
  Buffer<std::byte>& library_scratch;
  Buffer<std::uint32_t>& sort_scratch;
};

void launch_copies(cudaStream_t stream, std::span<const Copy> copies);
void launch_row_copies(cudaStream_t stream, std::span<const RowCopy> copies);
void launch_add(cudaStream_t stream, const double* terms, double* sums, std::int64_t count);
void launch_column_store(cudaStream_t stream, const ColumnStore& store);

void launch_exclusive_scan(const GpuQueue& queue, int* data, std::int64_t count);
/// The numbers of the points in order of their locality_key(), in the sort scratch.
const std::uint32_t* launch_locality_sort(const GpuQueue& queue, const TableView& table, const Vec3d* points,
                                          std::int64_t count);

/// These are the arrays that a kernel fills for launch_sort(), in the sort scratch.
struct SortInput {
  std::uint32_t* keys;
  std::uint32_t* numbers;
  std::uint32_t* counter;  ///< one more number, which the sort leaves alone
};
SortInput sort_input(const GpuQueue& queue, std::int64_t count);
/// Returns the numbers in the order of their keys. Those with equal keys keep their order.
const std::uint32_t* launch_sort(const GpuQueue& queue, std::int64_t count, std::int64_t largest_key);

/// These are some points of a request, in the order in which a kernel is to take them.
struct SortedPoints {
  const std::uint32_t* order = nullptr;
  const std::uint32_t* count = nullptr;  ///< in the GPU's memory; null if they are all the points
};

void launch_evaluation(const GpuQueue& queue, const TableView& table, std::span<const Slice> slices,
                       const Evaluation& evaluation);
void launch_ratios(const GpuQueue& queue, const TableView& table, std::span<const Slice> slices,
                   const Rows& rows, const RatioRequest& request);
/// Does the same at some of the points, and leaves the results of the others alone.
void launch_sorted_ratios(cudaStream_t stream, const TableView& table, std::span<const Slice> slices,
                          const Rows& rows, const RatioRequest& request, SortedPoints sorted);
void launch_projection(cudaStream_t stream, const TableView& table, std::span<const Slice> slices,
                       const Projection& projection, int partial_sums, const KeptGradients& kept);

}  // namespace splitqmc
