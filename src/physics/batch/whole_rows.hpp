// Moves that work on whole rows of the inverse, with the gradients that the walkers store.
#pragma once

#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/determinant_update.hpp"
#include "physics/wavefunction/inverse_check.hpp"

namespace splitqmc {

/// The determinant's part in a MoveStep, when the table sends the orbitals with their gradients.
template <class Value>
struct WholeRows {
  static constexpr bool is_shared = false;

  OrbitalValues<RealOf<Value>> orbital_values;  ///< a point for each walker
  AcceptedOrbitals<Value> accepted;

  /// Asks the table for the orbitals at a trial position.
  SPLITQMC_KERNEL void request(int walker, int /*electron*/, Vec3d position) const {
    orbital_values.points[walker] = position;
  }

  template <class Team>
  SPLITQMC_KERNEL void prefetch(const Team& team, const Walkers<RealOf<Value>>& walkers,
                                const Move& move) const {
    team.prefetch(walkers.template gradients<Value>(walkers.index(move.walker, move.electron + 1)),
                  3 * walkers.layout.row_values() * static_cast<int>(sizeof(Value)));
  }

  template <class Team>
  SPLITQMC_KERNEL MoveRows<Value> start(const Team& /*team*/, const Walkers<RealOf<Value>>& walkers,
                                        const Move& move) const {
    const int length = walkers.layout.row_values();
    const Value* next = walkers.template gradients<Value>(
        walkers.index(move.walker, move.proposes() ? move.electron + 1 : move.electron));
    return {walkers.template row<Value>(walkers.index(move.walker, move.panel.first)), length,
            orbital_values.template orbitals<Value>(move.walker), next};
  }

  template <class Team>
  SPLITQMC_KERNEL void receive(const Team& /*team*/, const Move& /*move*/) const {}

  /// Keeps what later work needs of the orbitals. `probe` is null unless the move is to be one.
  template <class Team>
  SPLITQMC_KERNEL void record(const Team& team, const Walkers<RealOf<Value>>& walkers, const Move& move,
                              bool accept, Value* probe) const {
    const Value* orbitals = orbital_values.template orbitals<Value>(move.walker);
    const int length = walkers.layout.row_values();
    if (Value* kept = accepted.row(move.walker, move.electron); kept != nullptr) {
      if (accept)
        copy_row(team, kept, orbitals, length);
      else
        zero_row(team, kept, length);
    }
    if (!accept) return;
    if (probe != nullptr) copy_row(team, probe, orbitals, length);
    copy_row(team, walkers.template gradients<Value>(walkers.index(move.walker, move.electron)),
             orbitals + length, walkers.layout.derivative_rows() * length);
  }

  template <class Team>
  SPLITQMC_KERNEL void finish(const Team& /*team*/, const Move& /*move*/) const {}
};

}  // namespace splitqmc
