// The WalkerBatch of both back ends.
#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "physics/batch/batch_memory.hpp"
#include "physics/batch/crowd_derivative_sums.hpp"
#include "physics/batch/sweep.hpp"
#include "physics/batch/tmoves.hpp"
#include "physics/batch/walker_batch.hpp"
#include "physics/estimators/measured_crowd.hpp"
#include "physics/hamiltonian/local_energy.hpp"
#include "physics/model/model.hpp"
#include "physics/wavefunction/determinant_inverse.hpp"
#include "physics/wavefunction/inverse_check.hpp"

namespace splitqmc {

/// Gives an electron that has only a position its fractions.
template <class Real>
struct PlaceElectrons {
  Walkers<Real> walkers;
  int first_walker;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t i) const {
    const std::int64_t index = walkers.index(first_walker, 0) + i;
    walkers.place(walkers.walker_of(index), walkers.electron_of(index), walkers.positions[index]);
  }
};

/// Gives an electron the gradients of its orbitals.
template <class Real>
struct StoreGradients {
  Walkers<Real> walkers;
  OrbitalValues<Real> orbital_values;
  ElectronRun run;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t point) const {
    copy_row(team, walkers.template gradients<Real>(walkers.index(run.walker(point), run.electron(point))),
             orbital_values.template orbitals<Real>(point, 1),
             walkers.layout.derivative_rows() * walkers.layout.row_reals);
  }
};

/// The read-only parameters of Ψ and H on a device. Every crowd on that device can share them.
template <class Real>
struct DeviceParameters {
  DeviceParameters(Device& device, const Model& model)
      : system(static_cast<const PhysicalSystem&>(model)),
        nonlocal_radius(model.hamiltonian.nonlocal_radius()),
        jastrow(device, system, model.jastrow, nonlocal_radius),
        hamiltonian(device, system, model.hamiltonian) {}

  PhysicalSystem system;
  double nonlocal_radius;
  DeviceJastrow<Real> jastrow;
  DeviceHamiltonian hamiltonian;
};

/// Puts together the parameters, the walkers and the kernels. Value is the type of an orbital's value: real
/// or Complex, float or double. batch_memory() must list the same parts.
template <class Executor, class Value>
class Batch final : public WalkerBatch {
  using Real = RealOf<Value>;

 public:
  Batch(Device& device, const Model& model, std::span<OrbitalTable* const> tables)
      : parameters_(device, model),
        store_(device, model.walker_layout(), model.cell, most_walkers_in_batch(model)),
        tables_(tables.begin(), tables.end()),
        crowd_(device, store_, tables.first(model.orbitals.size())) {}

  [[nodiscard]] WalkerSlots& slots() override { return store_; }

  void load(std::span<const Vec3d> positions) override {
    store_.reset(positions);
    restore({0, store_.size()});
  }

  void restore_last(int walkers) override {
    const Range slots{store_.size() - walkers, store_.size()};
    store_.keep_only_positions(slots);
    restore(slots);
  }

  double recompute() override {
    const double change = inverse_.run({0, crowd_.size()});
    crowd_.timer.begin(nullptr);
    return change;
  }

  void sweep(const MoveRule& rule, SweepKey key) override {
    sweep_.run(rule, key, check_.prepare());
    if constexpr (sizeof(Real) == sizeof(float)) repair_inverses(rule);
    crowd_.timer.begin(nullptr);
  }

  void start_measuring(SweepKey key, const TMoveRule& tmoves) override {
    started_ = energy_.start(key, tmoves);
  }
  std::span<const Measurement> measure(SweepKey key, const TMoveRule& tmoves) override {
    const std::span<const Measurement> measurements = started_ ? *started_ : energy_.start(key, tmoves);
    started_.reset();
    crowd_.device.wait();
    return measurements;
  }

  std::int64_t make_tmoves(SweepKey key, const TMoveRule& tmoves) override {
    if (tmoves.kind == TMoveScheme::none) return 0;
    crowd_.timer.begin("T-moves");
    const std::int64_t moves = tmoves_.run(key, tmoves);
    crowd_.timer.begin(nullptr);
    return moves;
  }

  [[nodiscard]] std::vector<WavefunctionValues> wavefunction() override {
    recompute();
    energy_.kinetic().sum_jastrow({});
    return energy_.kinetic().describe(inverse_.log_determinants());
  }

  void set_jastrow(const Jastrow& jastrow) override {
    crowd_.device.wait();
    parameters_.jastrow = {crowd_.device, parameters_.system, jastrow, parameters_.nonlocal_radius};
  }

  [[nodiscard]] std::unique_ptr<Accumulator> make_accumulator(const Estimator& estimator) override {
    return MeasuredCrowd<Executor, Value>{crowd_, parameters_.jastrow.view, tables_}.make_accumulator(
        estimator);
  }

  [[nodiscard]] std::unique_ptr<DerivativeSums> make_derivative_sums(
      const Jastrow& jastrow, const VariedParameters& varied) override {
    auto sums = std::make_unique<CrowdDerivativeSums<Executor, Value>>(jastrow, varied);
    sums->add_crowd(crowd_, energy_, parameters_.system, parameters_.nonlocal_radius);
    return sums;
  }

  [[nodiscard]] PhaseTimer& timer() override { return crowd_.timer; }

 private:
  /// Collective. Mends the inverses that the sweep has spoilt, to well within the limit. Ranks that exchange
  /// orbitals do so together.
  void repair_inverses(const MoveRule& rule) {
    crowd_.timer.begin("inverse check");
    const std::array<std::vector<int>, 2> failed = check_.failed(row_error_limit(rule));
    if (crowd_.table_of(0).agree_on_calls(std::ssize(failed[0]) + std::ssize(failed[1])) == 0) return;
    for (int spin = 0; spin < 2; ++spin) inverse_.repair(spin, failed[spin], row_error_limit(rule) / 4);
  }

  /// Computes all that these walkers hold from their positions.
  void restore(Range slots) {
    crowd_.run.for_each(std::int64_t{slots.size()} * crowd_.layout.electrons,
                        PlaceElectrons<Real>{store_.view<Real>(), slots.first});
    const auto adopt = [&](const OrbitalValues<Real>& values, ElectronRun run, int points) {
      crowd_.run.for_each_team(points, crowd_.layout.row_reals,
                               StoreGradients<Real>{store_.view<Real>(), values, run});
    };
    if (crowd_.layout.has_gradients()) {
      for (int spin = 0; spin < 2; ++spin)
        orbital_buffer_.at_electrons(slots, spin, crowd_.layout.derivatives(), adopt);
    }
    inverse_.run(slots);
    crowd_.timer.begin(nullptr);
  }

  DeviceParameters<Real> parameters_;
  WalkerStore store_;
  std::vector<OrbitalTable*> tables_;  ///< one for each of Model::all_orbitals()
  Crowd<Executor> crowd_;
  OrbitalBuffer<Executor, Real> orbital_buffer_{crowd_};
  Sweep<Executor, Value> sweep_{crowd_, orbital_buffer_, parameters_.jastrow.view};
  DeterminantInverse<Executor, Value> inverse_{crowd_, orbital_buffer_};
  InverseCheck<Executor, Value> check_{crowd_};
  LocalEnergy<Executor, Value> energy_{crowd_, orbital_buffer_, parameters_.jastrow, parameters_.hamiltonian};
  TMoves<Executor, Value> tmoves_{crowd_, orbital_buffer_, energy_.nonlocal()};
  std::optional<std::span<const Measurement>> started_;
};

/// Makes the Batch for the model's precision and kind of orbitals.
template <class Executor>
std::unique_ptr<WalkerBatch> make_batch(Device& device, const Model& model,
                                        std::span<OrbitalTable* const> tables) {
  std::unique_ptr<WalkerBatch> batch;
  with_real_type(model.precision(), [&](auto real) {
    using Real = decltype(real);
    if (model.complex_orbitals)
      batch = std::make_unique<Batch<Executor, Complex<Real>>>(device, model, tables);
    else
      batch = std::make_unique<Batch<Executor, Real>>(device, model, tables);
  });
  return batch;
}

}  // namespace splitqmc
