// The kinetic energy. It takes ∇D / D and ∇²D / D from the derivatives that a walker stores, and asks the
// table for those that it does not.
#pragma once

#include "base/device/rows.hpp"
#include "physics/hamiltonian/energy_terms.hpp"
#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/jastrow_kernels.hpp"
#include "physics/wavefunction/wavefunction_values.hpp"

namespace splitqmc {

/// Sums the Jastrow terms that hold one electron, with their gradient and Laplacian.
template <class Real>
struct SumJastrow {
  Walkers<Real> walkers;
  JastrowView<Real> jastrow;
  IonNeighbourLists neighbour_lists;
  JastrowSum<Real>* sums;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& thread, std::int64_t index) const {
    const int walker = walkers.walker_of(index);
    const int electron = walkers.electron_of(index);
    const Particles<Real> electrons = walkers.particles(walker);
    sums[index] =
        jastrow_partial_sum<2>(thread, jastrow, electrons, electron, walkers.layout.spin_of(electron),
                               electrons[electron], neighbour_lists.of_walker(walker));
  }
};

/// ∇ ln Ψ and ∇² ln Ψ for one electron.
struct LogDerivatives {
  Vec3<Complex<double>> gradient;
  Complex<double> laplacian;
};

/// Combines the determinant D with the Jastrow factor. `dots` is ∇D / D, and `laplacian` is ∇²D / D.
template <class Value>
SPLITQMC_KERNEL LogDerivatives log_derivatives(const Value* dots, Complex<double> laplacian,
                                               const JastrowSum<RealOf<Value>>& jastrow) {
  LogDerivatives log{{}, laplacian - Complex<double>{jastrow.laplacian}};
  SPLITQMC_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const auto determinant = value_cast<Complex<double>>(dots[axis]);
    log.gradient[axis] = determinant - Complex<double>{jastrow.gradient[axis]};
    log.laplacian = log.laplacian - determinant * determinant;
  }
  return log;
}

/// Stores one electron's kinetic energy, -½ Re [∇² ln Ψ + (∇ ln Ψ)²], and Re ∇ ln Ψ.
template <class Real>
struct StoreKinetic {
  EnergyTerms* terms;
  Vec3<Real>* log_gradients;

  SPLITQMC_KERNEL void operator()(std::int64_t index, const LogDerivatives& log) const {
    terms[index].kinetic = -(log.laplacian + dot(log.gradient, log.gradient)).re / 2;
    terms[index].gradient_sq = abs_sq(log.gradient.x) + abs_sq(log.gradient.y) + abs_sq(log.gradient.z);
    log_gradients[index] = Vec3d{log.gradient.x.re, log.gradient.y.re, log.gradient.z.re}.as<Real>();
  }
};

/// Lists electrons' own positions as the points of a RatioRequest.
struct ListPositions {
  const Vec3d* positions;
  const int* indices;
  Vec3d* points;
  int* rows;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t i) const {
    points[i] = positions[indices[i]];
    rows[i] = static_cast<int>(i);
  }
};

/// Computes some electrons' kinetic energy from their stored gradients, and with 4 `Rows` their Laplacians.
template <class Value, int Rows>
struct KineticEnergy {
  Walkers<RealOf<Value>> walkers;
  ElectronList list;
  int electrons_of_item;
  const double* laplacians;
  const JastrowSum<RealOf<Value>>* jastrow;
  StoreKinetic<RealOf<Value>> store;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int length = walkers.layout.row_values();
    const std::int64_t first = item * electrons_of_item;
    const Range some{static_cast<int>(first),
                     static_cast<int>(std::min(first + electrons_of_item, list.count))};
    team.for_each_row(some, length * sizeof(Value), [&](const auto& part, int i) {
      const int index = list.indices[i];
      const std::array<Value, Rows> dots = part.template sum<RealOf<Value>>(partial_dots<Rows>(
          part, walkers.template row<Value>(index), walkers.template gradients<Value>(index), length));
      if (part.thread_index() != 0) return;
      const double laplacian = Rows == 4 ? real_part(dots.back()) : laplacians[i];
      store(index, log_derivatives(dots.data(), {laplacian}, jastrow[index]));
    });
  }
};

/// Computes one electron's kinetic energy from the results of a RatioRequest alone.
template <class Value>
struct KineticEnergyOfRatios {
  static constexpr int results_of_point = RatioRequest::results_with_gradients(is_complex<Value> ? 2 : 1);

  const int* indices;
  const double* results;
  const JastrowSum<RealOf<Value>>* jastrow;
  StoreKinetic<RealOf<Value>> store;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t i) const {
    const double* own = results + i * results_of_point;
    std::array<Value, 3> dots;
    SPLITQMC_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      dots[axis] = make_value<Value>(own[1 + axis], is_complex<Value> ? own[4 + axis] : 0);
    store(indices[i], log_derivatives(dots.data(), {own[0]}, jastrow[indices[i]]));
  }
};

/// Computes one electron's LogDerivatives, with their imaginary parts, from orbitals evaluated afresh.
template <class Value>
struct DescribeElectrons {
  Walkers<RealOf<Value>> walkers;
  OrbitalValues<RealOf<Value>> orbital_values;
  ElectronRun run;
  const JastrowSum<RealOf<Value>>* jastrow;
  LogDerivatives* out;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t point) const {
    const std::int64_t index = walkers.index(run.walker(point), run.electron(point));
    const std::array<Value, 4> dots = team.template sum<RealOf<Value>>(
        partial_dots<4>(team, walkers.template row<Value>(index),
                        orbital_values.template orbitals<Value>(point, 1), walkers.layout.row_values()));
    if (team.thread_index() == 0)
      out[index] = log_derivatives(dots.data(), value_cast<Complex<double>>(dots[3]), jastrow[index]);
  }
};

/// For each electron, Kinetic keeps its Jastrow sums, its gradient and one point of a RatioRequest.
inline MemoryUse kinetic_memory(const WalkerLayout& layout) {
  const std::size_t results =
      layout.has_gradients() ? 1 : RatioRequest::results_with_gradients(layout.reals_per_value);
  const std::size_t point = sizeof(Vec3d) + sizeof(int) + results * sizeof(double) + ratio_sort_bytes;
  return scratch_per_walker(layout.electrons * (sizeof(JastrowSum<double>) + 3 * layout.real_bytes + point));
}

/// Evaluates the kinetic energy, and the derivatives of ln Ψ, for a crowd.
template <class Executor, class Value>
class Kinetic {
  using Real = RealOf<Value>;

 public:
  Kinetic(Crowd<Executor>& crowd, OrbitalBuffer<Executor, Real>& orbital_buffer,
          const JastrowView<Real>& jastrow)
      : crowd_(crowd), orbital_buffer_(orbital_buffer), jastrow_(jastrow) {}

  /// This must come before the other calls, whenever electrons have moved.
  void sum_jastrow(const IonNeighbourLists& neighbour_lists) {
    crowd_.run.for_each(crowd_.electron_count(), SumJastrow<Real>{walkers(), jastrow_, neighbour_lists,
                                                                  sums_.room_for(crowd_.electron_count())});
  }

  /// Returns Re ∇ ln Ψ as finish() found it, by electron index.
  [[nodiscard]] const Vec3<Real>* log_gradients() const { return log_gradients_.data(); }

  /// Returns the ratios that the table must evaluate, with the rows of these electrons, before finish().
  RatioRequest prepare(ElectronList list) {
    if (crowd_.layout.has_laplacians()) return {.laplacian = true};
    const int results = crowd_.layout.has_gradients() ? 1 : KineticEnergyOfRatios<Value>::results_of_point;
    const ListPositions positions{walkers().positions, list.indices, points_.room_for(list.count),
                                  rows_.room_for(list.count)};
    crowd_.run.for_each(list.count, positions);
    return {positions.points, positions.rows, list.count, true, results_.room_for(list.count * results),
            results};
  }

  void finish(ElectronList list, EnergyTerms* terms) {
    const StoreKinetic<Real> store{terms, log_gradients_.room_for(crowd_.electron_count())};
    if (!crowd_.layout.has_gradients())
      return crowd_.run.for_each(
          list.count, KineticEnergyOfRatios<Value>{list.indices, results_.data(), sums_.data(), store});
    // Short rows would leave most of a team idle, so it takes several.
    const auto each = static_cast<int>(std::clamp<std::int64_t>(2048 / crowd_.layout.row_bytes(), 1, 16));
    const std::int64_t items = (list.count + each - 1) / each;
    if (crowd_.layout.has_laplacians())
      crowd_.run.for_each_team(items, 32,
                               KineticEnergy<Value, 4>{walkers(), list, each, nullptr, sums_.data(), store});
    else
      crowd_.run.for_each_team(
          items, 32, KineticEnergy<Value, 3>{walkers(), list, each, results_.data(), sums_.data(), store});
  }

  /// Collective. `log_determinants` is [spin][walker].
  std::vector<WavefunctionValues> describe(const std::vector<double>& log_determinants) {
    const int count = crowd_.size();
    Buffer<LogDerivatives> on_device(crowd_.device);
    on_device.allocate(crowd_.electron_count());
    for (int spin = 0; spin < 2; ++spin) evaluate_afresh(spin, on_device.data());
    const std::vector<LogDerivatives> derivatives = on_device.download(crowd_.electron_count());
    const std::vector<JastrowSum<Real>> sums = sums_.download(crowd_.electron_count());
    const auto standard = [](Complex<double> z) { return std::complex<double>(z.re, z.im); };
    std::vector<WavefunctionValues> values(count);
    for (int walker = 0; walker < count; ++walker)
      values[walker].log_abs = log_determinants[walker] + log_determinants[count + walker];
    for (std::size_t index = 0; index < derivatives.size(); ++index) {
      WavefunctionValues& walker = values[index / crowd_.layout.electrons];
      const auto& [gradient, laplacian] = derivatives[index];
      walker.log_abs -=
          (double{sums[index].value} + sums[index].one_body) / 2;  // two electrons share each other term
      walker.gradient.push_back({standard(gradient.x), standard(gradient.y), standard(gradient.z)});
      walker.laplacian.push_back(standard(laplacian));
    }
    return values;
  }

 private:
  [[nodiscard]] Walkers<Real> walkers() const { return crowd_.template walkers<Real>(); }

  void evaluate_afresh(int spin, LogDerivatives* out) {
    orbital_buffer_.at_electrons({0, crowd_.size()}, spin, Derivatives::laplacian,
                                 [&](const OrbitalValues<Real>& view, ElectronRun run, int points) {
                                   crowd_.run.for_each_team(
                                       points, crowd_.layout.row_values(),
                                       DescribeElectrons<Value>{walkers(), view, run, sums_.data(), out});
                                 });
  }

  Crowd<Executor>& crowd_;
  OrbitalBuffer<Executor, Real>& orbital_buffer_;
  const JastrowView<Real>& jastrow_;
  Buffer<JastrowSum<Real>> sums_{crowd_.device};
  Buffer<Vec3<Real>> log_gradients_{crowd_.device};
  Buffer<Vec3d> points_{crowd_.device};
  Buffer<int> rows_{crowd_.device};
  Buffer<double> results_{crowd_.device};
};

}  // namespace splitqmc
