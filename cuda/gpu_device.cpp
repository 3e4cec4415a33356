#include <cstdlib>
#include <optional>
#include <string_view>

#include "cuda/gpu_backend.hpp"
#include "cuda/gpu_memory.hpp"
#include "cuda/graph_recording.hpp"
#include "cuda/hybrid_kernels.hpp"
#include "cuda/kernels.hpp"
#include "cuda/matrix_products.hpp"
#include "cuda/owners.hpp"

namespace splitqmc {
namespace {

bool batched_copies_wanted() {
  const char* setting = std::getenv("SPLITQMC_BATCH_D2D_MEMCOPIES");  // NOLINT(concurrency-mt-unsafe)
  return setting == nullptr || std::string_view(setting) != "0";
}

/// A GPU's device queues its work on a CUDA stream of its own.
class GpuDevice final : public Device, public SplineKernels, public HybridKernels {
 public:
  GpuDevice(int ordinal, Priority priority) : ordinal_(ordinal) {
    const GpuScope scope(ordinal_);
    owned_stream_ = make_cuda_stream(priority == Priority::high);
    stream_ = owned_stream_.get();
    progress_ = make_event();
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] bool is_gpu() const override { return true; }

  [[nodiscard]] Allocation allocate(std::size_t bytes, Memory memory) override {
    return allocate_on_gpu(ordinal_, bytes, memory);
  }
  void wait() override {
    const GpuScope scope(ordinal_);
    check_cuda(cudaStreamSynchronize(stream_), "queued work");
  }
  void follow(Device& other) override { wait_for(dynamic_cast<GpuDevice&>(other).mark_progress()); }

  void lead(std::span<Device* const> followers) override {
    if (followers.empty()) return;
    cudaEvent_t progress = mark_progress();
    for (Device* follower : followers) dynamic_cast<GpuDevice&>(*follower).wait_for(progress);
  }

  [[nodiscard]] std::unique_ptr<Device> make_stream(Priority priority) override {
    return std::make_unique<GpuDevice>(ordinal_, priority);
  }

  [[nodiscard]] std::unique_ptr<Recording> make_recording() override {
    return std::make_unique<GraphRecording>(ordinal_, stream_);
  }

  void zero(void* data, std::size_t bytes) override {
    const GpuScope scope(ordinal_);
    if (bytes > 0) check_cuda(cudaMemsetAsync(data, 0, bytes, stream_), "cudaMemsetAsync");
  }
  void copy(const Copy& copy) override {
    const GpuScope scope(ordinal_);
    if (copy.bytes > 0)
      check_cuda(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream_), "a copy");
  }
  void copy_batch(std::span<const Copy> copies) override {
    const GpuScope scope(ordinal_);
    if (batched_copies_) return launch_copies(stream_, copies);
    for (const Copy& one : copies) copy(one);
  }
  void copy_rows(const RowCopy& copy) override { copy_row_batch({&copy, 1}); }

  void copy_row_batch(std::span<const RowCopy> copies) override {
    const GpuScope scope(ordinal_);
    launch_row_copies(stream_, copies);
  }

  void multiply(const MatrixProduct& product) override {
    if (product.rows == 0 || product.columns == 0 || product.count == 0) return;
    const GpuScope scope(ordinal_);
    if (!products_) products_.emplace(stream_);  // it costs time and memory that most streams never need
    products_->launch(product);
  }
  void exclusive_scan(int* data, std::int64_t count) override {
    const GpuScope scope(ordinal_);
    launch_exclusive_scan(queue(), data, count);
  }
  void add(const double* terms, double* sums, std::int64_t count) override {
    const GpuScope scope(ordinal_);
    launch_add(stream_, terms, sums, count);
  }

  void store_columns(const ColumnStore& store) override {
    const GpuScope scope(ordinal_);
    launch_column_store(stream_, store);
  }
  void evaluate(const TableView& table, std::span<const Slice> slices,
                const Evaluation& evaluation) override {
    const GpuScope scope(ordinal_);
    launch_evaluation(queue(), table, slices, evaluation);
  }
  void evaluate_ratios(const TableView& table, std::span<const Slice> slices, const Rows& rows,
                       const RatioRequest& request) override {
    const GpuScope scope(ordinal_);
    launch_ratios(queue(), table, slices, rows, request);
  }
  void project(const TableView& table, std::span<const Slice> slices, const Projection& projection,
               int partial_sums, const KeptGradients& kept) override {
    const GpuScope scope(ordinal_);
    launch_projection(stream_, table, slices, projection, partial_sums, kept);
  }

  void evaluate_hybrid(const HybridView& table, std::span<const Slice> slices,
                       const Evaluation& evaluation) override {
    const GpuScope scope(ordinal_);
    launch_hybrid_evaluation(stream_, table, slices, evaluation);
  }
  void evaluate_hybrid_ratios(const HybridView& table, std::span<const Slice> slices, const Rows& rows,
                              const RatioRequest& request) override {
    const GpuScope scope(ordinal_);
    launch_hybrid_ratios(queue(), table, slices, rows, request);
  }
  void project_hybrid(const HybridView& table, std::span<const Slice> slices, const Projection& projection,
                      int partial_sums, const KeptGradients& kept) override {
    const GpuScope scope(ordinal_);
    launch_hybrid_projection(stream_, table, slices, projection, partial_sums, kept);
  }
  void spread_waves(const WaveSpread& request) override {
    const GpuScope scope(ordinal_);
    launch_wave_spread(stream_, request);
  }

 private:
  GpuQueue queue() { return {stream_, library_scratch_, sort_scratch_}; }

  void wait_for(cudaEvent_t event) {
    const GpuScope scope(ordinal_);
    check_cuda(cudaStreamWaitEvent(stream_, event), "cudaStreamWaitEvent");
  }

  cudaEvent_t mark_progress() {
    const GpuScope scope(ordinal_);
    check_cuda(cudaEventRecord(progress_.get(), stream_), "cudaEventRecord");
    return progress_.get();
  }

  int ordinal_;
  OwnedStream owned_stream_;
  cudaStream_t stream_ = nullptr;
  OwnedEvent progress_;
  bool batched_copies_ = batched_copies_wanted();
  std::optional<MatrixProducts> products_;
  Buffer<std::byte> library_scratch_{*this};
  Buffer<std::uint32_t> sort_scratch_{*this};
};

}  // namespace

int gpu_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  static_cast<void>(cudaGetLastError());
  int driver = 0;  // It stays 0 if none is installed.
  static_cast<void>(cudaDriverGetVersion(&driver));
  const bool no_driver =
      status == cudaErrorStubLibrary || (status == cudaErrorInsufficientDriver && driver == 0);
  if (status == cudaErrorNoDevice || no_driver) return 0;
  throw Error(std::string("CUDA cannot start: ") + cudaGetErrorString(status) + " (" +
              cudaGetErrorName(status) + ")");
}

std::unique_ptr<Device> make_gpu_device(int ordinal) {
  return std::make_unique<GpuDevice>(ordinal, Priority::normal);
}
CUstream_st* stream_of(Device& gpu) { return dynamic_cast<GpuDevice&>(gpu).stream(); }
int ordinal_of(Device& gpu) { return dynamic_cast<GpuDevice&>(gpu).ordinal(); }

}  // namespace splitqmc
