// About an atom at τ, the plane waves Σ c_q exp(iq·r) have the radial functions
//
//     R_lm(r) = 4π i^l Σ_q c_q exp(iq·τ) j_l(|q| r) Y_lm(q/|q|).
//
// Summing that for every knot would be slow. But within a thin range of |q|, j_l(|q| r) is a polynomial in
// |q| through a few nodes. So each wave is spread over the nodes of its range, one matrix product for each
// range sums the waves times their harmonics, and one for each harmonic takes all the nodes to the spline
// coefficients of their Bessel functions.
#include "orbitals/hybrid/radial_builder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/device/buffer.hpp"
#include "orbitals/hybrid/harmonics.hpp"
#include "orbitals/hybrid/hybrid_kernels.hpp"
#include "particles/cell.hpp"

namespace splitqmc {
namespace {

using Amplitude = Complex<double>;

/// With these two, the polynomials give j_l to 1e-11.
constexpr int nodes_in_range = WaveSpread::nodes;
constexpr double range_times_radius = 0.5;

/// These two bound the scratch memory.
constexpr std::int64_t amplitude_bytes_at_once = std::int64_t{128} << 20;
constexpr int most_waves_in_range = 8192;

/// These are a set's plane waves, in the order of their lengths.
struct SortedWaves {
  std::vector<int> place_in_source;
  std::vector<Vec3d> wavenumbers;  ///< in the primitive reciprocal basis
  std::vector<Vec3d> vectors;      ///< Cartesian
};

SortedWaves sorted_waves(const BandSource& source, const Mat3d& primitive) {
  const std::vector<Vec3i> gvectors = source.every_wave();
  const Mat3d reciprocal = reciprocal_basis(primitive);
  const Vec3d shift = source.box().shift;
  const auto wavenumber = [&](int wave) { return gvectors[wave].as<double>() + shift; };
  SortedWaves waves{std::vector<int>(gvectors.size())};
  std::iota(waves.place_in_source.begin(), waves.place_in_source.end(), 0);
  std::ranges::stable_sort(waves.place_in_source, {},
                           [&](int wave) { return norm_sq(wavenumber(wave) * reciprocal); });
  for (const int wave : waves.place_in_source) {
    waves.wavenumbers.push_back(wavenumber(wave));
    waves.vectors.push_back(wavenumber(wave) * reciprocal);
  }
  return waves;
}

/// Returns the n + 2 coefficients of the cubic B-spline through n values. It has no curvature at its last
/// knot, and at its first it has no curvature if it is `odd`, and otherwise no slope.
std::vector<double> radial_spline(const std::vector<double>& values, bool odd) {
  // Knot j has (c[j] + 4 c[j+1] + c[j+2])/6. Elimination leaves c[j+1] = constant[j] - factor[j] c[j+2].
  const std::size_t n = values.size();
  std::vector<double> constant{odd ? values[0] : 1.5 * values[0]};
  std::vector<double> factor{odd ? 0 : 0.5};
  for (std::size_t j = 1; j + 1 < n; ++j) {
    factor.push_back(1 / (4 - factor.back()));
    constant.push_back((6 * values[j] - constant.back()) * factor.back());
  }
  std::vector<double> c(n + 2);
  c[n] = values[n - 1];
  for (std::size_t j = n - 1; j-- > 0;) c[j + 1] = constant[j] - factor[j] * c[j + 2];
  c[0] = odd ? 2 * c[1] - c[2] : c[2];
  c[n + 1] = 2 * c[n] - c[n - 1];
  return c;
}

/// A range holds the waves whose lengths lie within one interval, which has Chebyshev nodes.
struct WaveRange {
  Range waves;
  std::array<double, nodes_in_range> nodes{};

  /// Lagrange's polynomial, which is 1 at this node and 0 at the others.
  [[nodiscard]] double weight(int node, double q) const {
    double product = 1;
    for (int other = 0; other < nodes_in_range; ++other)
      if (other != node) product *= (q - nodes.at(other)) / (nodes.at(node) - nodes.at(other));
    return product;
  }
};

std::vector<WaveRange> ranges_of(const std::vector<Vec3d>& vectors, double width) {
  std::vector<WaveRange> ranges;
  double end = -1;
  for (int wave = 0; wave < std::ssize(vectors); ++wave) {
    if (const double q = length(vectors[wave]);
        q > end || ranges.back().waves.size() == most_waves_in_range) {
      WaveRange& range = ranges.emplace_back(WaveRange{{wave, wave}});
      for (int node = 0; node < nodes_in_range; ++node)
        range.nodes.at(node) =
            q + width / 2 * (1 + std::cos(std::numbers::pi * (node + 0.5) / nodes_in_range));
      end = q + width;
    }
    ++ranges.back().waves.last;
  }
  return ranges;
}

/// The projections of all species share this memory.
struct Scratch {
  Buffer<Amplitude> spread;
  Buffer<Amplitude> at_nodes;  ///< [harmonic][node][band]
  Buffer<Amplitude> at_knots;  ///< [knots + 2][harmonic][band]
};

/// A projection takes plane waves to the rows of a sphere of one shape.
class AtomProjection {
 public:
  AtomProjection(Device& device, const SortedWaves& waves, const SphereShape& shape)
      : device_(device),
        shape_(shape),
        harmonics_(harmonics_up_to(shape.lmax)),
        wave_count_(std::ssize(waves.vectors)),
        ranges_(ranges_of(waves.vectors, range_times_radius / ((shape.knots - 1) * shape.knot_spacing))),
        nodes_(nodes_in_range * static_cast<int>(ranges_.size())),
        waves_(device, weighted_waves(waves)),
        onto_harmonics_(device, harmonics_of(waves.vectors)),
        onto_knots_(device, bessel_splines()) {}

  /// From amplitudes [wave][band] to the coefficients [row][band] of the atom at `centre`.
  const Amplitude* apply(const Amplitude* amplitudes, int bands, Vec3d centre, Scratch& scratch) {
    const std::int64_t harmonic_stride = std::int64_t{nodes_} * bands;
    const int range_width = nodes_in_range * bands;
    Amplitude* spread =
        scratch.spread.room_for(std::min<std::int64_t>(wave_count_, most_waves_in_range) * range_width);
    Amplitude* sums = scratch.at_nodes.room_for(harmonics_ * harmonic_stride);
    for (std::int64_t i = 0; i < std::ssize(ranges_); ++i) {
      const Range waves = ranges_[i].waves;
      dynamic_cast<HybridKernels&>(device_).spread_waves({amplitudes + std::int64_t{waves.first} * bands,
                                                          spread, waves_.data() + waves.first, waves.size(),
                                                          bands, centre});
      device_.multiply({.scalar = Scalar::real_double,
                        .rows = harmonics_,
                        .columns = 2 * range_width,
                        .depth = waves.size(),
                        .a = {onto_harmonics_.data() + waves.first, wave_count_},
                        .b = {spread, std::int64_t{2} * range_width},
                        .c = {sums + i * range_width, 2 * harmonic_stride}});
    }
    Amplitude* rows = scratch.at_knots.room_for(shape_.rows() * bands);
    for (int l = 0; l <= shape_.lmax; ++l) {
      const std::int64_t first = std::int64_t{l} * l;
      device_.multiply({.scalar = Scalar::complex_double,
                        .rows = shape_.knots + 2,
                        .columns = bands,
                        .depth = nodes_,
                        .count = 2 * l + 1,
                        .a = {onto_knots_.data() + std::int64_t{l} * (shape_.knots + 2) * nodes_, nodes_, 0},
                        .b = {sums + first * harmonic_stride, bands, harmonic_stride},
                        .c = {rows + first * bands, std::int64_t{harmonics_} * bands, bands}});
    }
    return rows;
  }

 private:
  [[nodiscard]] std::vector<WaveSpread::Wave> weighted_waves(const SortedWaves& sorted) const {
    std::vector<WaveSpread::Wave> waves(wave_count_);
    for (const WaveRange& range : ranges_) {
      for (int wave = range.waves.first; wave < range.waves.last; ++wave) {
        waves[wave].wavenumber = sorted.wavenumbers[wave];
        for (int node = 0; node < nodes_in_range; ++node)
          waves[wave].weights.at(node) = range.weight(node, length(sorted.vectors[wave]));
      }
    }
    return waves;
  }

  /// Returns Y_lm(q/|q|), as [harmonic][wave].
  [[nodiscard]] std::vector<double> harmonics_of(const std::vector<Vec3d>& vectors) const {
    std::vector<double> matrix(harmonics_ * wave_count_);
    std::vector<AngularFunction<double, 0>> harmonics(harmonics_);
    for (std::int64_t wave = 0; wave < wave_count_; ++wave) {
      const double q = length(vectors[wave]);
      const Vec3d direction = q > 0 ? 1 / q * vectors[wave] : Vec3d{0, 0, 1};
      for (int m = 0; m <= shape_.lmax; ++m)
        harmonics_of_order(m, shape_.lmax, direction, 0.0, 1.0, harmonics.data());
      for (int lm = 0; lm < harmonics_; ++lm) matrix[lm * wave_count_ + wave] = harmonics[lm].jet[0];
    }
    return matrix;
  }

  /// Returns the splines through 4π i^l j_l(qr), as [l][coefficient][node].
  [[nodiscard]] std::vector<Amplitude> bessel_splines() const {
    const std::int64_t coefficients = shape_.knots + 2;
    std::vector<Amplitude> matrices((shape_.lmax + 1) * coefficients * nodes_);
    std::vector<double> values(shape_.knots);
    Amplitude factor{4 * std::numbers::pi, 0};
    for (int l = 0; l <= shape_.lmax; ++l, factor = Amplitude{0, 1} * factor) {
      for (int node = 0; node < nodes_; ++node) {
        const double q = ranges_[node / nodes_in_range].nodes.at(node % nodes_in_range);
        for (int knot = 0; knot < shape_.knots; ++knot)
          values[knot] = std::sph_bessel(l, q * knot * shape_.knot_spacing);
        const std::vector<double> spline = radial_spline(values, l == 1);
        for (int j = 0; j < coefficients; ++j)
          matrices[(l * coefficients + j) * nodes_ + node] = spline[j] * factor;
      }
    }
    return matrices;
  }

  Device& device_;
  SphereShape shape_;
  int harmonics_;
  std::int64_t wave_count_;
  std::vector<WaveRange> ranges_;
  int nodes_;
  Buffer<WaveSpread::Wave> waves_;
  Buffer<double> onto_harmonics_;
  Buffer<Amplitude> onto_knots_;
};

/// Reads some bands as [wave][band]. Those past the set's last are zero: the empty half of a column pair.
std::vector<Amplitude> read_bands(const OrbitalSet& set, const SortedWaves& waves, Range bands) {
  const std::int64_t count = std::ssize(waves.vectors);
  std::vector<std::complex<double>> one(count);
  std::vector<Amplitude> all(count * bands.size());
  for (int band = bands.first; band < std::min(bands.last, set.shape.bands()); ++band) {
    set.source->read_every_wave(band, one);
    for (std::int64_t wave = 0; wave < count; ++wave) {
      const std::complex<double> amplitude = one[waves.place_in_source[wave]];
      all[wave * bands.size() + band - bands.first] = {amplitude.real(), amplitude.imag()};
    }
  }
  return all;
}

}  // namespace

void build_radial_rows(Device& device, const OrbitalSet& set, const SplineShape& spline,
                       const AtomicSpheres& spheres, const Slice& slice) {
  if (slice.pairs == 0) return;
  const TableLayout& shape = set.shape;
  const SortedWaves waves = sorted_waves(*set.source, spline.primitive);
  const std::int64_t wave_count = std::ssize(waves.vectors);
  std::vector<AtomProjection> projections;
  projections.reserve(spheres.species.size());
  for (const AtomicSpheres::Species& species : spheres.species)
    projections.emplace_back(device, waves, species.shape);

  Buffer<Amplitude> amplitudes(device);
  Scratch scratch{Buffer<Amplitude>(device), Buffer<Amplitude>(device), Buffer<Amplitude>(device)};
  const int columns_in_band = shape.real_columns ? 1 : 2;
  const Range all{2 * slice.first_pair / columns_in_band, 2 * slice.pair_range().last / columns_in_band};
  const auto at_once = static_cast<int>(std::clamp<std::int64_t>(
      amplitude_bytes_at_once / (wave_count * std::int64_t{sizeof(Amplitude)}), 8, 64));
  for (int first = all.first; first < all.last; first += at_once) {
    const int bands = std::min(at_once, all.last - first);
    amplitudes.upload(read_bands(set, waves, {first, first + bands}));
    std::int64_t row = spline.layout().rows;
    for (const AtomicSpheres::Atom& atom : spheres.atoms) {
      const Amplitude* coefficients =
          projections[atom.species].apply(amplitudes.data(), bands, atom.fractions, scratch);
      const std::int64_t rows = spheres.species[atom.species].shape.rows();
      const std::int64_t offset = row * slice.row_stride + std::int64_t{first - all.first} * columns_in_band;
      device.store_columns(
          {.from = reinterpret_cast<const double*>(coefficients),
           .step = 2 / columns_in_band,
           .rows = rows,
           .columns = bands * columns_in_band,
           .to = static_cast<std::byte*>(slice.coefficients) + offset * bytes_of(shape.precision),
           .row_stride = slice.row_stride,
           .precision = shape.precision});
      row += rows;
    }
  }
  device.wait();
}

}  // namespace splitqmc
