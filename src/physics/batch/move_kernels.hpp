// The kernels of a drift-diffusion move: its random numbers, its proposal and its Metropolis test.
#pragma once

#include "base/device/rows.hpp"
#include "physics/batch/moves.hpp"
#include "physics/batch/pipelining.hpp"
#include "physics/wavefunction/determinant_update.hpp"
#include "physics/wavefunction/inverse_check.hpp"
#include "physics/wavefunction/jastrow_kernels.hpp"

namespace splitqmc {

/// The random numbers of one move: its Gaussian step, and the uniform number of its Metropolis test.
struct Noise {
  Vec3d diffusion;
  double uniform = 0;
};

/// A walker's proposed move, kept while the orbitals are evaluated at the new position.
struct Proposal {
  Vec3d position;
  Vec3d step;
  double old_jastrow = 0;
};

/// Draws the Noise of one electron for the coming sweep.
struct DrawNoise {
  SweepKey key;
  double width;
  int electrons;
  const WalkerId* identities;
  Noise* noise;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t index) const {
    const WalkerId walker = identities[static_cast<int>(index) / electrons];
    const int electron = static_cast<int>(index) % electrons;
    noise[index] = {width * gaussian_vector(uniforms(key, walker, electron, Purpose::diffusion)),
                    uniforms(key, walker, electron, Purpose::acceptance)[0]};
  }
};

/// The terms of U that hold a moved electron at its trial position, and then those of the next electron.
template <class Real>
struct MoveJastrow {
  JastrowSum<Real> of_moved;
  JastrowSum<Real> of_next;
};

/// Decides the move of one electron of one walker, and then proposes that of the next electron. The code of
/// three-body terms takes registers even if it never runs, so there is also a kernel without `Triplets`.
///
/// The `Determinant` is WholeRows or a PanelBasis. Its start() gives the MoveRows, whose orbitals are there
/// after receive(). If it `is_shared`, the team must synchronise before it reads them.
template <class Value, bool Triplets, class Determinant>
struct MoveStep {
  using Real = RealOf<Value>;

  Walkers<Real> walkers;
  JastrowView<Real> jastrow;
  MoveRule rule;
  const Noise* noise;
  Proposal* proposals;
  MoveJastrow<Real>* made_sums;
  Probes<Value> probes;
  bool has_walls = false;
  Determinant determinant;
  int first_walker = 0;
  Range panel;
  int electron = 0;  ///< as in Move
  /// A recording is replayed for every panel with the same arguments, so its kernels learn from here where
  /// the present panel starts. The launch that opens each panel is not recorded, and writes it.
  int* panel_start = nullptr;
  bool recorded = false;
  MoveTiming timing = MoveTiming::after_orbitals;

  [[nodiscard]] SPLITQMC_HD bool starts_early() const { return timing == MoveTiming::starts_early; }

  /// Ahead of a move, each of its two sums has a team of its own.
  [[nodiscard]] SPLITQMC_HD int items_of_walker() const { return timing == MoveTiming::sums_ahead ? 2 : 1; }

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int shift = recorded ? *panel_start - panel.first : 0;
    const Move move{first_walker + (static_cast<int>(item) >> (items_of_walker() - 1)),
                    {panel.first + shift, panel.last + shift},
                    electron + shift};
    if (timing == MoveTiming::sums_ahead) return sum_ahead(team, move, item % 2 == 1);
    const int next = move.electron + 1;
    if (starts_early()) prefetch_proposal(team, move);
    const MoveRows<Value> rows = determinant.start(team, walkers, move);

    const Particles<Real> electrons = walkers.particles(move.walker);
    MoveJastrow<Real> u;
    bool knows_next = false;
    if (move.decides()) {
      const Trial trial{proposals[move.walker], noise[walkers.index(move.walker, move.electron)]};
      if (!starts_early()) determinant.receive(team, move);
      if (timing == MoveTiming::sums_made) {
        if (team.thread_index() == 0) u = made_sums[move.walker];
      } else {
        const Vec3<Real> fractions = walkers.cell.fractions_of(trial.proposal.position);
        if (starts_early() && team.thread_index() == 0) electrons.set(move.electron, fractions);
        u.of_moved = jastrow_at(team, move.walker, move.electron, fractions);
      }
      if (starts_early()) {
        team.sync();
        if (move.proposes()) u.of_next = jastrow_at(team, move.walker, next, electrons[next]);
        team.await_previous_kernel();
        determinant.receive(team, move);
      }
      if (Determinant::is_shared) team.sync();
      const bool accepted = decide(team, move, rows, trial, u.of_moved);
      const bool assumed_accepted = timing != MoveTiming::after_orbitals;
      knows_next = assumed_accepted && accepted;
      if (assumed_accepted && !accepted && team.thread_index() == 0)
        walkers.place(move.walker, move.electron,
                      walkers.positions[walkers.index(move.walker, move.electron)]);
      team.sync();
      if (accepted) determinant.finish(team, move);
    } else {
      if (Determinant::is_shared) team.sync();
      if (!recorded && panel_start != nullptr && item == 0 && team.thread_index() == 0)
        *panel_start = panel.first;
    }
    if (!move.proposes()) return;
    if (!knows_next) u.of_next = jastrow_at(team, move.walker, next, electrons[next]);
    propose(team, move, rows, u.of_next);
  }

 private:
  /// A move that awaits its Metropolis test.
  struct Trial {
    Proposal proposal;
    Noise drawn;
  };

  /// Dot products of an inverse row with `Count` rows of orbitals, and U with its gradient.
  template <int Count>
  struct Sums {
    std::array<Value, Count> dots;
    Real jastrow;
    Vec3<Real> jastrow_gradient;

    /// Returns Re ∇ ln Ψ, from the last three dot products.
    [[nodiscard]] SPLITQMC_KERNEL Vec3d log_gradient(Value scale) const {
      const Vec3<Real> determinant{real_part(scale * dots[Count - 3]), real_part(scale * dots[Count - 2]),
                                   real_part(scale * dots[Count - 1])};
      return (determinant - jastrow_gradient).template as<double>();
    }
  };

  template <class Team>
  SPLITQMC_KERNEL JastrowSum<Real> jastrow_at(const Team& team, int walker, int moved,
                                              Vec3<Real> fractions) const {
    return jastrow_partial_sum<1, Triplets>(team, jastrow, walkers.particles(walker), moved,
                                            walkers.layout.spin_of(moved), fractions);
  }

  /// What a proposal reads has not been touched for a whole sweep, so it is in no cache.
  template <class Team>
  SPLITQMC_KERNEL void prefetch_proposal(const Team& team, const Move& move) const {
    if (!move.proposes()) return;
    const std::int64_t next = walkers.index(move.walker, move.electron + 1);
    team.prefetch(noise + next, sizeof(Noise));
    team.prefetch(walkers.positions + next, sizeof(Vec3d));
    determinant.prefetch(team, walkers, move);
  }

  /// Makes one of the two sums. The moved electron's own sum does not depend on where that electron is held,
  /// so the other team may put it at its trial position meanwhile.
  template <class Team>
  SPLITQMC_KERNEL void sum_ahead(const Team& team, const Move& move, bool of_next) const {
    if (of_next && !move.proposes()) return;
    const Particles<Real> electrons = walkers.particles(move.walker);
    const Vec3<Real> trial = walkers.cell.fractions_of(proposals[move.walker].position);
    const int summed = move.electron + (of_next ? 1 : 0);
    const Vec3<Real> centre = of_next ? electrons[summed] : trial;
    if (of_next) {
      prefetch_proposal(team, move);
      if (team.thread_index() == 0) electrons.set(move.electron, trial);
      team.sync();
    }
    const JastrowSum<Real> sum = team.template sum<Real>(jastrow_at(team, move.walker, summed, centre));
    MoveJastrow<Real>& both = made_sums[move.walker];
    if (team.thread_index() == 0) (of_next ? both.of_next : both.of_moved) = sum;
  }

  template <int Count, class Team>
  SPLITQMC_KERNEL static Sums<Count> sums_of(const Team& team, const Value* row, const Value* orbitals,
                                             int length, const JastrowSum<Real>& u) {
    return team.template sum<Real>(
        Sums<Count>{partial_dots<Count>(team, row, orbitals, length), u.value, u.gradient});
  }

  /// Proposes r' = r + drift + η for the next electron. η is Gaussian, with the variance τ along each axis.
  template <class Team>
  SPLITQMC_KERNEL void propose(const Team& team, const Move& move, const MoveRows<Value>& rows,
                               const JastrowSum<Real>& u) const {
    const std::int64_t index = walkers.index(move.walker, move.electron + 1);
    const Vec3d position = walkers.positions[index];
    const Vec3d diffusion = noise[index].diffusion;
    const Sums<3> sums = sums_of<3>(team, rows.row(move.place() + 1), rows.next_gradients, rows.length, u);
    if (team.thread_index() != 0) return;
    const Vec3d step = drift(rule, sums.log_gradient(make_value<Value>(1, 0))) + diffusion;
    const Proposal proposal{position + step, step, sums.jastrow};
    determinant.request(move.walker, move.electron + 1, proposal.position);
    proposals[move.walker] = proposal;
  }

  /// The Metropolis test accepts with the probability min(1, |Ψ'/Ψ|² T(r' → r) / T(r → r')). Fixed-node DMC
  /// also rejects a move that changes the sign of Ψ. Returns whether the move was made.
  template <class Team>
  SPLITQMC_KERNEL bool decide(const Team& team, const Move& move, const MoveRows<Value>& rows,
                              const Trial& trial, const JastrowSum<Real>& u) const {
    const auto& [proposal, drawn] = trial;
    const MoveCounts moves = walkers.moves[move.walker];
    const int probed = 2 * move.walker + walkers.layout.spin_of(move.electron);
    const int probe = probes.count(probed);
    const Sums<4> sums = sums_of<4>(team, rows.row(move.place()), rows.orbitals, rows.length, u);

    const Value ratio = sums.dots[0];
    const Value inverse_ratio = reciprocal(ratio);
    const double log_rest =
        2 * (proposal.old_jastrow - sums.jastrow) +
        log_reverse_odds(rule, proposal.step, drawn.diffusion, sums.log_gradient(inverse_ratio));
    const bool crosses_node = rule.fixed_node && !is_complex<Value> && real_part(ratio) <= 0;
    const bool hits_wall = has_walls && !walkers.cell.encloses(proposal.position);
    const bool accept =
        !crosses_node && !hits_wall && drawn.uniform < abs_sq(ratio) * std::exp(static_cast<Real>(log_rest));

    if (team.thread_index() == 0) {
      const double diffusion_sq = norm_sq(drawn.diffusion);
      walkers.moves[move.walker] = {moves.accepted + (accept ? 1 : 0),
                                    moves.accepted_sq + (accept ? diffusion_sq : 0),
                                    moves.proposed_sq + diffusion_sq, moves.at_walls + (hits_wall ? 1 : 0)};
      if (accept) walkers.place(move.walker, move.electron, proposal.position);
    }
    const bool is_probe = accept && probe < probes_of_spin;
    if (is_probe) probes.note(team, probed, probe, move.electron, ratio);
    determinant.record(team, walkers, move, accept,
                       is_probe ? probes.row(probed, probe, walkers.layout.row_values()) : nullptr);
    if (accept) sherman_morrison_update(team, move, rows, inverse_ratio);
    return accept;
  }
};

}  // namespace splitqmc
