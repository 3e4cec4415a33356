// What a back end provides for hybrid orbitals.
#pragma once

#include <array>
#include <span>

#include "base/core/turns.hpp"
#include "orbitals/hybrid/ion_bins.hpp"
#include "orbitals/spline/spline_kernels.hpp"

namespace splitqmc {

/// This is what the kernels need to know of one atom.
struct AtomView {
  SphereShape shape;
  Vec3d fractions;
  std::int64_t first_row = 0;
  int first_knot = 0;  ///< counting those of all the atoms
};

/// A view holds what the kernels need to know of a hybrid table, apart from its coefficients.
struct HybridView {
  TableView spline;
  IonBinsView ions;
  const AtomView* atoms = nullptr;
  Smoothing smoothing;
  int lmax = 0;   ///< the largest of any atom
  int knots = 0;  ///< of all the atoms
};

/// A request to prepare some plane waves for their projection onto an atom. Each amplitude is multiplied by
/// exp(2πi wavenumber·centre), which moves the origin to the atom, and is spread over the nodes that
/// interpolate in the length of the wave vector; see radial_builder.cpp.
struct WaveSpread {
  static constexpr int nodes = 8;

  /// This is what the kernel needs to know of one plane wave.
  struct Wave {
    Vec3d wavenumber;  ///< in the primitive reciprocal basis
    std::array<double, nodes> weights{};
  };

  const Complex<double>* from = nullptr;  ///< [wave][band]
  Complex<double>* to = nullptr;          ///< [wave][node][band]
  const Wave* waves = nullptr;
  std::int64_t count = 0;
  int bands = 0;
  Vec3d centre;  ///< in fractions of the primitive cell

  SPLITQMC_HD void spread(std::int64_t wave, Range some_bands) const {
    const Complex<double> phase = unit_phase<double>(dot(waves[wave].wavenumber, centre));
    for (int node = 0; node < nodes; ++node) {
      const Complex<double> factor = waves[wave].weights[node] * phase;
      for (int band = some_bands.first; band < some_bands.last; ++band)
        to[(wave * nodes + node) * bands + band] = factor * from[wave * bands + band];
    }
  }
};

/// The kernels of hybrid orbitals, which each back end's Device implements as it does SplineKernels.
class HybridKernels {
 public:
  virtual ~HybridKernels() = default;

  /// Writes the reals of these slices, and leaves the rest of each orbital row alone.
  virtual void evaluate_hybrid(const HybridView& table, std::span<const Slice> slices,
                               const Evaluation& evaluation) = 0;
  /// Sums over the reals of these slices; with no slices, the results are 0.
  virtual void evaluate_hybrid_ratios(const HybridView& table, std::span<const Slice> slices,
                                      const Rows& rows, const RatioRequest& request) = 0;
  /// Carries out any stage but the closing, for these adjacent slices.
  virtual void project_hybrid(const HybridView& table, std::span<const Slice> slices,
                              const Projection& projection, int partial_sums, const KeptGradients& kept) = 0;
  virtual void spread_waves(const WaveSpread& request) = 0;
};

}  // namespace splitqmc
