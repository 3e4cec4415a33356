// Moves that work in the basis of a panel's rows, from the projections of orbitals/projection.hpp.
//
// Let P be the panel's rows at its start. Each row is then C P for a small matrix C, which starts as the unit
// matrix. A move takes C for the rows and the projections P · φ for the orbitals, and all its formulas stay
// the same. The long rows are written once, when the panel closes.
#pragma once

#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/determinant_update.hpp"
#include "physics/wavefunction/inverse_check.hpp"

namespace splitqmc {

/// What a walker's moves have done to the present panel.
template <class Value>
struct PanelState {
  std::array<Value, Projection::panel * Projection::panel> mixing;  ///< C
  std::array<bool, Projection::panel> accepted;
};

/// The determinant's part in a MoveStep, when the table sends projections. Its arrays go by a walker's slot.
template <class Value>
struct PanelBasis {
  static constexpr bool is_shared = true;
  static constexpr int panel = Projection::panel;
  static constexpr int standing_dots = Projection::dots_of_walker(Projection::opening);
  static constexpr int most_trial_dots = Projection::dots_of_walker(panel - 1);

  Range slots;  ///< of the walkers that share the table's calls
  int partial_sums = 0;
  int room_for_dots = 0;       ///< of each walker; the same for both spins, since crowds are not in step
  std::int64_t first_key = 0;  ///< that of electron 0 of slot 0
  int keys_of_walker = 0;
  PanelState<Value>* states = nullptr;
  int* indices = nullptr;          ///< of each panel's electrons
  KeyedPoint* standing = nullptr;  ///< where they stand before their moves
  KeyedPoint* trials = nullptr;
  Value* dots = nullptr;  ///< for `slots`, those of the opening and then those of the present move
  Value* values = nullptr;

  [[nodiscard]] SPLITQMC_HD KeyedPoint keyed(int walker, int electron, Vec3d position) const {
    return {position, first_key + std::int64_t{walker} * keys_of_walker + electron};
  }
  [[nodiscard]] SPLITQMC_HD Value* dots_of(int stage) const {
    return dots + std::int64_t{slots.first} * room_for_dots +
           (stage == Projection::opening ? 0 : std::int64_t{slots.size()} * partial_sums * standing_dots);
  }

  [[nodiscard]] Projection projection(const Walkers<RealOf<Value>>& walkers, int stage) const {
    const std::int64_t first_row = std::int64_t{slots.first} * panel;
    return {.stage = stage,
            .walkers = slots.size(),
            .reals_per_value = walkers.layout.reals_per_value,
            .rows = {walkers.inverse, walkers.layout.row_reals, indices + first_row,
                     std::int64_t{slots.size()} * panel},
            .points = stage == Projection::opening ? standing + first_row : trials + slots.first,
            .dots = dots_of(stage),
            .values = values + first_row * walkers.layout.row_values()};
  }

  /// Asks the table for the projections at a trial position.
  SPLITQMC_KERNEL void request(int walker, int electron, Vec3d position) const {
    trials[walker] = keyed(walker, electron, position);
  }

  template <class Team>
  SPLITQMC_KERNEL void prefetch(const Team& /*team*/, const Walkers<RealOf<Value>>& /*walkers*/,
                                const Move& /*move*/) const {}

  /// Fetches C and the gradients of the next electron into the team's memory.
  template <class Team>
  SPLITQMC_KERNEL MoveRows<Value> start(const Team& team, const Walkers<RealOf<Value>>& /*walkers*/,
                                        const Move& move) const {
    Scratch& shared = team.template memory<Scratch>();
    for (int n = team.thread_index(); n < panel * (move.proposes() ? panel + 3 : panel); n += team.size()) {
      if (const int k = n - panel * panel; k < 0)
        shared.mixing[n] = states[move.walker].mixing[n];
      else
        shared.next_gradients[k] =
            dot(Projection::opening, move.walker, move.place() + 1, k % panel, 1 + k / panel);
    }
    return {shared.mixing.data(), panel, shared.orbitals.data(), shared.next_gradients.data()};
  }

  /// Fetches the projections at the trial position, on the threads that start() has left idle.
  template <class Team>
  SPLITQMC_KERNEL void receive(const Team& team, const Move& move) const {
    for (int k = team.size() - 1 - team.thread_index(); k < 4 * panel; k += team.size())
      team.template memory<Scratch>().orbitals[k] =
          dot(move.place(), move.walker, move.place(), k % panel, k / panel);
  }

  template <class Team>
  SPLITQMC_KERNEL void record(const Team& team, const Walkers<RealOf<Value>>& /*walkers*/, const Move& move,
                              bool accept, Value* /*probe*/) const {
    if (team.thread_index() == 0) states[move.walker].accepted[move.place()] = accept;
  }

  /// Stores C, after an accepted move.
  template <class Team>
  SPLITQMC_KERNEL void finish(const Team& team, const Move& move) const {
    for (int n = team.thread_index(); n < panel * panel; n += team.size())
      states[move.walker].mixing[n] = team.template memory<Scratch>().mixing[n];
  }

 private:
  struct alignas(16) Scratch {
    std::array<Value, panel * panel> mixing;
    std::array<Value, 4 * panel> orbitals;
    std::array<Value, 3 * panel> next_gradients;
  };

  /// Adds up the partial sums of one dot product. It gives 0 for one that the table leaves out, since C has
  /// no weight for it. The sums may be a link away, so several are asked for at once.
  [[nodiscard]] SPLITQMC_KERNEL Value dot(int stage, int walker, int j, int m, int component) const {
    constexpr int at_once = 8;
    const int place = Projection::place_of_dot(stage, j, m, component);
    const int of_walker = Projection::dots_of_walker(stage);
    const Value* first = dots_of(stage) + (walker - slots.first) * of_walker + place;
    Value sum{};
    for (int done = 0; done < partial_sums && place >= 0; done += at_once) {
      std::array<Value, at_once> terms{};
      SPLITQMC_UNROLL
      for (int i = 0; i < at_once; ++i)
        if (done + i < partial_sums) terms[i] = first[std::int64_t{done + i} * slots.size() * of_walker];
      SPLITQMC_UNROLL
      for (const Value& term : terms) sum = sum + term;
    }
    return sum;
  }
};

/// Lists one electron of a panel for the table, and gives it its row of the unit matrix.
template <class Value>
struct OpenPanel {
  Walkers<RealOf<Value>> walkers;
  PanelBasis<Value> basis;
  Range panel;
  int* panel_start;  ///< as in MoveStep

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t item) const {
    constexpr int rows = Projection::panel;
    const int walker = basis.slots.first + static_cast<int>(item) / rows;
    const int place = static_cast<int>(item) % rows;
    const int electron = std::min(panel.first + place, panel.last - 1);
    const std::int64_t index = walkers.index(walker, electron);
    const std::int64_t row = std::int64_t{walker} * rows + place;
    basis.indices[row] = static_cast<int>(index);
    basis.standing[row] = basis.keyed(walker, electron, walkers.positions[index]);
    for (int m = 0; m < rows; ++m)
      basis.states[walker].mixing[place * rows + m] = make_value<Value>(m == place ? 1 : 0, 0);
    if (panel_start != nullptr && item == 0) *panel_start = panel.first;
  }
};

/// For some columns of one walker, replaces a panel's rows P by C P, and keeps the orbitals of its moves.
template <class Value>
struct ClosePanel {
  static constexpr int rows = Projection::panel;
  static constexpr int packets = 128;  ///< in each row of one item
  static constexpr int columns = packets * 16 / sizeof(Value);

  Walkers<RealOf<Value>> walkers;
  PanelBasis<Value> basis;
  AcceptedOrbitals<Value> accepted;
  Probes<Value> probes;
  Range panel;

  [[nodiscard]] SPLITQMC_HD int items_of_walker() const {
    return (walkers.layout.row_values() + columns - 1) / columns;
  }

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int walker = basis.slots.first + static_cast<int>(item) / items_of_walker();
    const int first = static_cast<int>(item) % items_of_walker() * columns;
    const int length = std::min(walkers.layout.row_values() - first, int{columns});
    mix_rows(team, walker, first, length);
    keep_orbitals(team, walker, first, length);
  }

 private:
  template <class Team>
  SPLITQMC_KERNEL void mix_rows(const Team& team, int walker, int first, int length) const {
    const auto row = [&](int j) {
      return walkers.template row<Value>(walkers.index(walker, std::min(panel.first + j, panel.last - 1))) +
             first;
    };
    auto& mixing = team.template memory<decltype(PanelState<Value>::mixing)>();
    for (int n = team.thread_index(); n < rows * rows; n += team.size())
      mixing[n] = Value{} - basis.states[walker].mixing[n];
    team.sync();
    std::array<const Value*, rows> loaded;
    SPLITQMC_UNROLL
    for (int m = 0; m < rows; ++m) loaded[m] = row(m);
    for_each_packet(team, loaded, length, [&](int packet, const auto& old) {
      SPLITQMC_ROLLED
      for (int j = 0; j < panel.size(); ++j) {
        Packet<Team, Value> sum{};
        SPLITQMC_UNROLL
        for (int m = 0; m < rows; ++m) sum = sum.minus(mixing[j * rows + m], old[m]);
        sum.store(row(j), packet);
      }
    });
  }

  template <class Team>
  SPLITQMC_KERNEL void keep_orbitals(const Team& team, int walker, int first, int length) const {
    const int stride = walkers.layout.row_values();
    const Value* values = basis.values + std::int64_t{walker} * rows * stride + first;
    if (Value* kept = accepted.row(walker, panel.first); kept != nullptr) {
      const std::array<bool, rows> was_accepted = basis.states[walker].accepted;
      std::array<const Value*, rows> loaded;
      SPLITQMC_UNROLL
      for (int m = 0; m < rows; ++m) loaded[m] = values + m * stride;
      for_each_packet(team, loaded, length, [&](int packet, const auto& orbitals) {
        SPLITQMC_UNROLL
        for (int m = 0; m < rows; ++m)
          if (m < panel.size())
            (was_accepted[m] ? orbitals[m] : Packet<Team, Value>{}).store(kept + m * stride + first, packet);
      });
    }
    if (probes.probed == nullptr) return;
    const int determinant = 2 * walker + walkers.layout.spin_of(panel.first);
    for (int probe = 0; probe < probes.count(determinant); ++probe)
      if (const int electron = probes.probed[determinant].electrons[probe]; panel.contains(electron))
        copy_row(team, probes.row(determinant, probe, stride) + first,
                 values + (electron - panel.first) * stride, length);
  }
};

}  // namespace splitqmc
