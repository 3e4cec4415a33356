#include "orbitals/spline/spline_orbitals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "base/device/buffer.hpp"
#include "orbitals/slice_evaluator.hpp"
#include "orbitals/spline/slice_builder.hpp"

namespace splitqmc {
namespace {

std::string mesh_text(Vec3i mesh, const char* separator) {
  return fmt::format("{1}{0}{2}{0}{3}", separator, mesh.x, mesh.y, mesh.z);
}

/// A table that evaluates some slices with the spline kernels of one processor.
class SplineEvaluator final : public SliceEvaluator {
 public:
  SplineEvaluator(Device& device, const SplineShape& spline, std::vector<Slice> slices)
      : SliceEvaluator(device, spline.layout(), std::move(slices)),
        home_(device),
        home_kernels_(dynamic_cast<SplineKernels&>(device)),
        k_(device, spline.k_by_axis()),
        view_(spline.view(k_.data())) {
    device.wait();
  }

  void evaluate(Device& device, const Evaluation& evaluation) override {
    assert(evaluation.is_valid());
    kernels_of(device).evaluate(view_, slices(), evaluation);
  }
  void evaluate_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) override {
    for (const RatioRequest& request : requests) {
      assert(request.is_valid());
      kernels_of(device).evaluate_ratios(view_, slices(), rows, request);
    }
  }

 private:
  void project(Device& stream, const Projection& projection, int partial_sums,
               const KeptGradients& kept) override {
    kernels_of(stream).project(view_, slices(), projection, partial_sums, kept);
  }

  /// The CPU calls once for each move of each walker, always with the home device, and so pays for no cast.
  SplineKernels& kernels_of(Device& device) const {
    return &device == &home_ ? home_kernels_ : dynamic_cast<SplineKernels&>(device);
  }

  const Device& home_;
  SplineKernels& home_kernels_;
  Buffer<double> k_;
  TableView view_;
};

}  // namespace

void SplineOrbitals::build(Device& device, const OrbitalSet& set, const Slice& slice) const {
  build_slice(device, set, spline_.mesh, slice);
}

std::unique_ptr<OrbitalTable> SplineOrbitals::evaluator(Device& device,
                                                        [[maybe_unused]] const TableLayout& shape,
                                                        std::vector<Slice> slices) const {
  assert(std::ranges::all_of(slices, [&](const Slice& slice) { return slice.lies_within(shape); }));
  return std::make_unique<SplineEvaluator>(device, spline_, std::move(slices));
}

std::string SplineOrbitals::fingerprint() const {
  return fmt::format("mesh {} antiperiodic {} {} {}", mesh_text(spline_.mesh, " "), spline_.antiperiodic.x,
                     spline_.antiperiodic.y, spline_.antiperiodic.z);
}
std::string SplineOrbitals::description() const { return "mesh " + mesh_text(spline_.mesh, " x "); }
std::string SplineOrbitals::file_label() const { return mesh_text(spline_.mesh, "x"); }

std::vector<double> SplineShape::k_by_axis() const {
  std::vector<double> components;
  for (int axis = 0; axis < 3; ++axis)
    for (const Vec3d& point : k) components.push_back(point[axis]);
  return components;
}

TableView SplineShape::view(const double* k_on_device) const {
  return {inverse(primitive),         mesh,        antiperiodic, full_pairs,
          static_cast<int>(k.size()), k_on_device, precision};
}

TableLayout SplineShape::layout() const {
  return {.rows = std::int64_t{mesh.x + 3} * (mesh.y + 3) * (mesh.z + 3),
          .pairs = static_cast<int>(k.size()),
          .full_pairs = full_pairs,
          .real_columns = real_columns,
          .precision = precision};
}

OrbitalSet::OrbitalSet(std::string set_name, const SplineShape& spline,
                       std::shared_ptr<const BandSource> bands)
    : name(std::move(set_name)),
      shape(spline.layout()),
      source(std::move(bands)),
      kind(std::make_shared<SplineOrbitals>(spline)) {}

const SplineShape& spline_shape_of(const OrbitalSet& set) {
  return dynamic_cast<const SplineOrbitals&>(*set.kind).spline();
}

}  // namespace splitqmc
