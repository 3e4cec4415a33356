#include "orbitals/hybrid/hybrid_orbitals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "base/device/buffer.hpp"
#include "base/io/hash.hpp"
#include "orbitals/hybrid/hybrid_kernels.hpp"
#include "orbitals/hybrid/radial_builder.hpp"
#include "orbitals/hybrid/shell_errors.hpp"
#include "orbitals/slice_evaluator.hpp"

namespace splitqmc {
namespace {

/// A table that evaluates some slices with the hybrid kernels of one processor.
class HybridEvaluator final : public SliceEvaluator {
 public:
  HybridEvaluator(Device& device, const SplineShape& spline, const AtomicSpheres& spheres,
                  const IonBins& bins, std::vector<Slice> slices)
      : SliceEvaluator(device, spline.layout(), std::move(slices)),
        k_(device, spline.k_by_axis()),
        first_images_(device, bins.first()),
        images_(device, bins.images()),
        atoms_(device),
        view_{.spline = spline.view(k_.data()),
              .ions = bins.view_of(first_images_.data(), images_.data()),
              .smoothing = spheres.smoothing} {
    std::vector<AtomView> atoms;
    std::int64_t row = spline.layout().rows;
    for (const AtomicSpheres::Atom& atom : spheres.atoms) {
      const SphereShape& shape = spheres.species[atom.species].shape;
      atoms.push_back({shape, atom.fractions, row, view_.knots});
      row += shape.rows();
      view_.knots += shape.knots;
      view_.lmax = std::max(view_.lmax, shape.lmax);
    }
    view_.atoms = atoms_.upload(atoms);
    device.wait();
  }

  void evaluate(Device& device, const Evaluation& evaluation) override {
    assert(evaluation.is_valid());
    dynamic_cast<HybridKernels&>(device).evaluate_hybrid(view_, slices(), evaluation);
  }
  void evaluate_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) override {
    for (const RatioRequest& request : requests) {
      assert(request.is_valid());
      dynamic_cast<HybridKernels&>(device).evaluate_hybrid_ratios(view_, slices(), rows, request);
    }
  }

 private:
  void project(Device& stream, const Projection& projection, int partial_sums,
               const KeptGradients& kept) override {
    dynamic_cast<HybridKernels&>(stream).project_hybrid(view_, slices(), projection, partial_sums, kept);
  }

  Buffer<double> k_;
  Buffer<int> first_images_;
  Buffer<AtomicSpheres::Ion> images_;
  Buffer<AtomView> atoms_;
  HybridView view_;
};

/// The kind of orbitals that are a spline between the ions, and radial splines times harmonics near them.
class HybridOrbitals final : public SplineOrbitals {
 public:
  HybridOrbitals(SplineShape spline, AtomicSpheres spheres)
      : SplineOrbitals(std::move(spline)), spheres_(std::move(spheres)), bins_(spheres_) {}

  [[nodiscard]] const AtomicSpheres& spheres() const { return spheres_; }

  void build(Device& device, const OrbitalSet& set, const Slice& slice) const override {
    SplineOrbitals::build(device, set, slice);
    build_radial_rows(device, set, spline(), spheres_, slice);
  }
  [[nodiscard]] std::unique_ptr<OrbitalTable> evaluator(Device& device, const TableLayout& /*shape*/,
                                                        std::vector<Slice> slices) const override {
    return std::make_unique<HybridEvaluator>(device, spline(), spheres_, bins_, std::move(slices));
  }

  [[nodiscard]] std::vector<double> measure_errors(Device& device, const OrbitalSet& set,
                                                   const std::vector<Slice>& slices) const override {
    AtomicSpheres unblended = spheres_;
    for (AtomicSpheres::Species& species : unblended.species)
      species.shape.inner_radius = species.shape.radius;
    HybridEvaluator atomic(device, spline(), unblended, bins_, slices);
    return measure_shell_errors(device, set, spline(), spheres_, slices,
                                *SplineOrbitals::evaluator(device, set.shape, slices), atomic);
  }
  void report_errors(const OrbitalSet& set, std::span<const double> sums, const Log& log) const override {
    report_shell_errors(set.name, spheres_, sums, log);
  }

  /// The radii and the smoothing change no coefficient. The number after "spheres" is the version of their
  /// rows.
  [[nodiscard]] std::string fingerprint() const override {
    Fnv1aHash hash;
    const auto add = [&hash](Vec3d v) { hash.add(fmt::format("{:.12f} {:.12f} {:.12f};", v.x, v.y, v.z)); };
    for (int axis = 0; axis < 3; ++axis) add(spline().primitive[axis]);
    for (const AtomicSpheres::Atom& atom : spheres_.atoms) {
      const SphereShape& shape = spheres_.species[atom.species].shape;
      add(atom.fractions);
      add({static_cast<double>(shape.lmax), static_cast<double>(shape.knots), shape.knot_spacing});
    }
    return fmt::format("{} spheres 1 {:016x}", SplineOrbitals::fingerprint(), hash.value());
  }
  [[nodiscard]] std::string description() const override {
    std::string text = SplineOrbitals::description();
    for (const AtomicSpheres::Species& species : spheres_.species)
      text += fmt::format(", spheres of {:g} bohr with lmax {} on {}", species.shape.radius,
                          species.shape.lmax, species.name);
    return text;
  }
  [[nodiscard]] std::string file_label() const override { return "hybrid." + SplineOrbitals::file_label(); }

 private:
  AtomicSpheres spheres_;
  IonBins bins_;
};

}  // namespace

OrbitalSet with_spheres(OrbitalSet set, AtomicSpheres spheres) {
  if (spheres.atoms.empty()) return set;
  for (const AtomicSpheres::Atom& atom : spheres.atoms)
    set.shape.rows += spheres.species[atom.species].shape.rows();
  set.kind = std::make_shared<HybridOrbitals>(spline_shape_of(set), std::move(spheres));
  return set;
}

const AtomicSpheres* spheres_of(const OrbitalSet& set) {
  const auto* hybrid = dynamic_cast<const HybridOrbitals*>(set.kind.get());
  return hybrid != nullptr ? &hybrid->spheres() : nullptr;
}

}  // namespace splitqmc
