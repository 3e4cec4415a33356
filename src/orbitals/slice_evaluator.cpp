#include "orbitals/slice_evaluator.hpp"

#include <algorithm>
#include <utility>

#include "base/core/error.hpp"

namespace splitqmc {

/// The kernels read the caller's rows and write its values in place, so nothing is left for the closing.
class SliceEvaluator::DirectProjector final : public Projector {
 public:
  DirectProjector(SliceEvaluator& table, Device& stream) : table_(table), stream_(stream) {}

  [[nodiscard]] int partial_sums() const override { return table_.partial_sums_; }
  void project(const Projection& projection) override {
    if (projection.point_count() > 0 && partial_sums() > 0)
      table_.project(stream_, projection, partial_sums(), table_.kept_);
  }

 private:
  SliceEvaluator& table_;
  Device& stream_;
};

SliceEvaluator::SliceEvaluator(Device& device, const TableLayout& shape, std::vector<Slice> slices)
    : device_(device), slices_(std::move(slices)), precision_(shape.precision) {
  if (slices_.empty()) return;
  const Range pairs{slices_.front().first_pair, slices_.back().pair_range().last};
  const Range columns = reals_of(shape, pairs);
  partial_sums_ = partial_sums_of(pairs.size(), precision_);
  const double even_share = 1.0 * shape.width() * pairs.size() / shape.pairs;
  share_of_keys_ = std::min(1.0, even_share / columns.size());
  kept_ = {.stride = packed_stride(columns, precision_), .first_real = columns.first};
}

std::unique_ptr<Projector> SliceEvaluator::make_projector(Device& stream) {
  return std::make_unique<DirectProjector>(*this, stream);
}

std::int64_t SliceEvaluator::keep_gradients(std::int64_t keys) {
  // Slices are equal in pairs, but some pairs give only one real. A slice that is wider than its share leaves
  // out the last keys, which are mostly those of spare slots, so that no GPU keeps more than the others.
  keys = static_cast<std::int64_t>(static_cast<double>(keys) * share_of_keys_);
  kept_.keys = 0;
  try {
    gradients_.allocate(3 * keys * kept_.stride * bytes_of(precision_));
    notes_.allocate(keys);
  } catch (const OutOfMemory&) {
    // If memory is scarcer than planned, these slices evaluate every gradient again, which changes no result.
    gradients_.allocate(0);
    return 0;
  }
  kept_.rows = gradients_.data();
  kept_.notes = notes_.zeroed(keys);
  kept_.keys = keys;
  device_.wait();
  return 0;
}

}  // namespace splitqmc
