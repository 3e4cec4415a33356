// What the parts of a batch tell the planner, against what they really allocate.
#include <gtest/gtest.h>

#include "backends/cpu/cpu_backend.hpp"
#include "orbitals/spline/spline_kernels.hpp"
#include "physics/batch/batch_memory.hpp"
#include "physics/batch/optimisation_memory.hpp"
#include "physics/rig.hpp"
#include "physics/wavefunction/determinant_inverse.hpp"
#include "reference/synthetic_model.hpp"
#include "support/edited_example.hpp"

namespace splitqmc::test {
namespace {

/// A CPU device that keeps count of the bytes that it has lent.
class CountingDevice final : public Device, public SplineKernels {
 public:
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

  Allocation allocate(std::size_t bytes, Memory memory) override {
    bytes_ += static_cast<std::int64_t>(bytes);
    const std::shared_ptr<void> data = cpu_->allocate(bytes, memory);
    return {data.get(), [this, data, bytes](void*) { bytes_ -= static_cast<std::int64_t>(bytes); }};
  }

  [[nodiscard]] bool is_gpu() const override { return false; }
  void wait() override {}
  void follow(Device& /*other*/) override {}
  std::unique_ptr<Device> make_stream(Priority priority) override { return cpu_->make_stream(priority); }
  void zero(void* data, std::size_t bytes) override { cpu_->zero(data, bytes); }
  void copy(const Copy& copy) override { cpu_->copy(copy); }
  void copy_batch(std::span<const Copy> copies) override { cpu_->copy_batch(copies); }
  void copy_rows(const RowCopy& copy) override { cpu_->copy_rows(copy); }
  void multiply(const MatrixProduct& product) override { cpu_->multiply(product); }
  void exclusive_scan(int* data, std::int64_t count) override { cpu_->exclusive_scan(data, count); }
  void add(const double* terms, double* sums, std::int64_t count) override { cpu_->add(terms, sums, count); }
  void store_columns(const ColumnStore& store) override { cpu_->store_columns(store); }

  void evaluate(const TableView& table, std::span<const Slice> slices,
                const Evaluation& evaluation) override {
    dynamic_cast<SplineKernels&>(*cpu_).evaluate(table, slices, evaluation);
  }
  void evaluate_ratios(const TableView& table, std::span<const Slice> slices, const Rows& rows,
                       const RatioRequest& request) override {
    dynamic_cast<SplineKernels&>(*cpu_).evaluate_ratios(table, slices, rows, request);
  }
  void project(const TableView& table, std::span<const Slice> slices, const Projection& projection,
               int partial_sums, const KeptGradients& kept) override {
    dynamic_cast<SplineKernels&>(*cpu_).project(table, slices, projection, partial_sums, kept);
  }

 private:
  std::unique_ptr<Device> cpu_ = make_cpu_device();
  std::int64_t bytes_ = 0;
};

TEST(BatchMemory, CoversWhatEachFurtherWalkerTakes) {
  reference::SyntheticSpec spec =
      reference::with_electrons(40, 36, reference::SyntheticSpec::Orbitals::real_parts);
  spec.three_body = true;
  const Model model = reference::synthetic_model(spec);
  const Rig rig(Backend::cpu, model);
  const auto allocated = [&](int walkers) {
    CountingDevice device;
    const auto batch = make_cpu_batch(device, model, rig.tables());
    start(*batch, reference::random_positions(model, walkers, 1));
    const TMoveRule tmoves{TMoveScheme::v1, 0.1};
    batch->sweep({}, {});
    batch->measure({}, tmoves);
    batch->make_tmoves({}, tmoves);
    return static_cast<double>(device.bytes());
  };
  // The plan counts the buffers of bounded size as fixed. So many walkers fill them, and invert in full
  // rounds.
  const auto walkers = static_cast<int>(inversion_bytes(false) / (sizeof(double) * 40 * 40));
  const double each = (allocated(2 * walkers) - allocated(walkers)) / walkers;
  const auto planned = static_cast<double>(batch_memory(model).bytes_per_walker);
  EXPECT_LE(each, planned);
  EXPECT_GE(each, 0.6 * planned);
}

TEST(OptimisationMemory, IsAsPlannedAndDoesNotGrowWithTheSamples) {
  constexpr int walkers = 50;
  const Model model = EditedExample().model();
  const Rig rig(Backend::cpu, model);
  CountingDevice device;
  const auto batch = make_cpu_batch(device, model, rig.tables());
  start(*batch, reference::random_positions(model, walkers, 1));
  batch->measure({}, {});
  const std::int64_t before = device.bytes();
  const auto sums = batch->make_derivative_sums(model.jastrow, VariedParameters(model.jastrow));
  std::vector<std::int64_t> taken;
  for (int step = 0; step < 4; ++step) {
    batch->measure({}, {});
    sums->accumulate(std::vector<SampleEnergy>(walkers));
    taken.push_back(device.bytes() - before);
  }
  const MemoryUse planned = optimisation_memory(model, {});
  EXPECT_EQ(taken.back(), taken.front());
  EXPECT_LE(taken.back(), planned.fixed_bytes + walkers * planned.bytes_per_walker);
  EXPECT_GE(taken.back(), walkers * planned.bytes_per_walker / 2);
}

TEST(EstimatorMemory, CoversWhatEachTakes) {
  constexpr int walkers = 40;
  EditedExample example;
  example.edit("</hamiltonian>",
               R"(<estimator type="gofr" num_bin="500" source="ion0"/><estimator type="skall"/>
      <estimator type="momentum"/><estimator type="dm1b" name="dm"><basis>bands</basis>
      <integrator>density</integrator></estimator></hamiltonian>)");
  const Model model = example.model();
  const Rig rig(Backend::cpu, model);
  CountingDevice device;
  const auto batch = make_cpu_batch(device, model, rig.tables());
  start(*batch, reference::random_positions(model, walkers, 1));
  for (const auto& estimator : model.estimators) {
    const std::int64_t before = device.bytes();
    const auto sums = batch->make_accumulator(*estimator);
    sums->accumulate(std::vector(walkers, 1.0), {});
    const MemoryUse planned = estimator->memory();
    EXPECT_GT(device.bytes(), before);
    EXPECT_LE(device.bytes() - before, planned.fixed_bytes + walkers * planned.bytes_per_walker)
        << estimator->name();
  }
}

}  // namespace
}  // namespace splitqmc::test
