// Whole operations on all the walkers of a rank. The drivers see nothing finer.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/device/phase_timer.hpp"
#include "physics/batch/derivative_sums.hpp"
#include "physics/estimators/estimator.hpp"
#include "physics/hamiltonian/energy_terms.hpp"
#include "physics/walkers/move_rules.hpp"
#include "physics/walkers/walker_slots.hpp"
#include "physics/wavefunction/varied_parameters.hpp"
#include "physics/wavefunction/wavefunction_values.hpp"

namespace splitqmc {

/// The walkers of one rank, with Ψ and H to act on them. A batch may be empty. Calls marked *collective* use
/// the orbital table, so all the ranks of a deck make them together.
class WalkerBatch {
 public:
  virtual ~WalkerBatch() = default;

  [[nodiscard]] virtual WalkerSlots& slots() = 0;
  /// Collective. Replaces the walkers by those at positions [walker][electron]. What follows is then the
  /// same, bit for bit, as after recompute() on walkers that had moved there.
  virtual void load(std::span<const Vec3d> positions) = 0;
  /// Collective. Does as load() for the last `walkers` slots, whose positions are in place, and leaves the
  /// other slots untouched. The number may differ between the ranks, and may be 0.
  virtual void restore_last(int walkers) = 0;
  /// Collective. Inverts the Slater matrices from scratch, and returns the largest relative change of a row.
  virtual double recompute() = 0;

  /// Collective. Tries to move each electron once. Returns without waiting for the device.
  virtual void sweep(const MoveRule& rule, SweepKey key) = 0;
  /// Collective. Returns the local energy's terms for each slot, which stay valid until the next call.
  virtual std::span<const Measurement> measure(SweepKey key, const TMoveRule& tmoves) = 0;
  /// A caller may put this right before measure(), with the same arguments, and work on the host in between.
  virtual void start_measuring(SweepKey /*key*/, const TMoveRule& /*tmoves*/) {}
  /// Collective. Follows measure() with the same arguments, and returns the number of T-moves made.
  virtual std::int64_t make_tmoves(SweepKey key, const TMoveRule& tmoves) = 0;

  /// Collective. Recomputes, and returns ln Ψ with its derivatives for each slot.
  [[nodiscard]] virtual std::vector<WavefunctionValues> wavefunction() = 0;
  /// Replaces the Jastrow factor. The walkers store nothing of it, so they stay valid.
  virtual void set_jastrow(const Jastrow& jastrow) = 0;

  /// Returns empty sums of the estimator over this batch, which must outlive them.
  [[nodiscard]] virtual std::unique_ptr<Accumulator> make_accumulator(const Estimator& estimator) = 0;
  /// Returns empty sums for optimising these parameters. Only one may exist, and the batch must outlive it.
  [[nodiscard]] virtual std::unique_ptr<DerivativeSums> make_derivative_sums(
      const Jastrow& jastrow, const VariedParameters& varied) = 0;
  /// The times of the kernels. Taking them slows a sweep a little, so the timer is off until it is enabled.
  [[nodiscard]] virtual PhaseTimer& timer() = 0;
};

}  // namespace splitqmc
