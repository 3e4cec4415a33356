// T-moves (Casula, Phys. Rev. B 74, 161102 (2006); Casula, Moroni, Sorella and Filippi, J. Chem. Phys. 132,
// 154113 (2010)): an electron may jump to one of its quadrature points q whose term t_q is negative.
//
// Electron i has the weight W_i = τ Σ |t_q| over those points, ordered by ion and then by point. With uniform
// numbers u, it jumps in v1 and v3 if u[0] (1 + W_i) > 1, to the first point at which the running sum exceeds
// u[1] W_i. In v0 at most one electron jumps: the first at which 1 + W_0 + … + W_i exceeds u (1 + Σ W).
//
// T-moves are rare, so they go in rounds. Each round finds every walker's next one from the draws already
// made, applies it, and redraws only the later electrons that it has outdated. The result is that of visiting
// the electrons one by one.
#pragma once

#include "base/device/rows.hpp"
#include "physics/hamiltonian/nonlocal.hpp"
#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/determinant_update.hpp"

namespace splitqmc {

/// Finds the next electron of one walker that makes a T-move.
struct FindNextTMove {
  const TMove* tmove_of;
  const WalkerId* identities;
  int electrons;
  SweepKey key;
  bool one_draw;
  bool first_round;
  int* moved_electrons;  ///< by walker: the electron that jumped last, or `electrons` if there is no more

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t walker) const {
    const TMove* own = tmove_of + walker * electrons;
    const int electron = one_draw ? draw_one(team, own, identities[walker])
                                  : first_drawn(team, own, first_round ? 0 : moved_electrons[walker] + 1);
    if (team.thread_index() == 0) moved_electrons[walker] = electron;
  }

 private:
  template <class Team>
  SPLITQMC_KERNEL int first_drawn(const Team& team, const TMove* own, int from) const {
    int electron = from + team.thread_index();
    while (electron < electrons && !(own[electron].drawn && own[electron].allowed)) electron += team.size();
    return team.largest(0, std::min(electron, int{electrons}));
  }

  /// The team sums the weights in groups, so that its first thread need search only one of them.
  template <class Team>
  SPLITQMC_KERNEL int draw_one(const Team& team, const TMove* own, WalkerId identity) const {
    constexpr int groups = 32;
    const int in_group = (electrons + groups - 1) / groups;
    auto& sums = team.template memory<std::array<double, groups>>();
    for (int group = team.thread_index(); group < groups; group += team.size()) {
      double sum = 0;
      for (int e = group * in_group; e < std::min((group + 1) * in_group, int{electrons}); ++e)
        sum += own[e].weight;
      sums[group] = sum;
    }
    team.sync();
    if (team.thread_index() != 0) return electrons;
    double total = 1;
    for (const double sum : sums) total += sum;
    const double threshold = uniforms(key, identity, 0, Purpose::tmove_v0)[0] * total;
    double running = 1;
    int group = 0;
    while (group < groups && running + sums[group] <= threshold) running += sums[group++];
    for (int electron = group * in_group; electron < electrons && running <= threshold; ++electron) {
      running += own[electron].weight;
      if (running > threshold && own[electron].allowed) return electron;
    }
    return electrons;
  }
};

/// Moves each listed electron to its target, and flags the ions whose spheres it leaves or enters.
template <class Real>
struct StartTMove {
  Walkers<Real> walkers;
  NonlocalRegions regions;
  IonNeighbourLists neighbour_lists;
  const int* indices;
  const TMove* tmove_of;
  Vec3d* points;
  std::uint8_t* touched_ions;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& thread, std::int64_t i) const {
    const int index = indices[i];
    const std::int64_t walker = walkers.walker_of(index);
    for (int end = 0; end < 2; ++end)
      regions.around(
          thread, end == 0 ? walkers.positions[index] : tmove_of[index].target,
          [&](int, int ion, Vec3d, double) { touched_ions[walker * regions.ions.stride + ion] = 1; });
    points[i] = tmove_of[index].target;
    walkers.place(walker, walkers.electron_of(index), points[i]);
    neighbour_lists.of_walker(walker).release(walkers.electron_of(index));
  }
};

/// TMoves keeps a list of electrons, and a flag for each of the `ions`.
inline MemoryUse tmove_memory(const WalkerLayout& layout, std::size_t ions) {
  return scratch_per_walker((layout.electrons + 1) * sizeof(int) + ions);
}

/// Makes the T-moves that the last measurement of a crowd's energy has drawn.
template <class Executor, class Value>
class TMoves {
  using Real = RealOf<Value>;

 public:
  TMoves(Crowd<Executor>& crowd, OrbitalBuffer<Executor, Real>& orbital_values,
         Nonlocal<Executor, Real>& nonlocal)
      : crowd_(crowd), orbital_buffer_(orbital_values), nonlocal_(nonlocal) {}

  /// Collective. Returns the number of jumps.
  std::int64_t run(SweepKey key, const TMoveRule& rule) {
    const int count = crowd_.size();
    const int electrons = crowd_.layout.electrons;
    const bool one_draw = rule.kind == TMoveScheme::v0;
    touched_ions_.zeroed(count * std::int64_t{nonlocal_.regions().ions.stride});
    std::int64_t total = 0;
    for (bool first_round = true;; first_round = false) {
      crowd_.run.for_each_team(count, electrons / 8,
                               FindNextTMove{nonlocal_.tmove_of(), walkers().identities, electrons, key,
                                             one_draw, first_round, moved_electrons_.room_for(count)});
      const std::vector<int> moved_electrons = moved_electrons_.download(count);
      const std::int64_t moves =
          std::count_if(moved_electrons.begin(), moved_electrons.end(), [&](int e) { return e < electrons; });
      total += moves;
      std::int64_t anywhere = 0;
      for (OrbitalTable* table : crowd_.tables) anywhere += table->agree_on_calls(moves);
      if (anywhere == 0) return total;
      for (int set = 0; set < std::ssize(crowd_.tables); ++set) jump(set, moved_electrons);
      if (one_draw) return total;
      for (int set = 0; set < std::ssize(crowd_.tables); ++set) redraw(set, moved_electrons, key, rule);
    }
  }

 private:
  [[nodiscard]] Walkers<Real> walkers() const { return crowd_.template walkers<Real>(); }

  /// The electrons of one set that lie in select(moved electron), for each walker.
  template <class Select>
  ElectronList list(int set, const std::vector<int>& moved_electrons, const Select& select) {
    const Range of_set = crowd_.electrons_of_set(set);
    std::vector<int> indices;
    for (int walker = 0; walker < std::ssize(moved_electrons); ++walker) {
      const Range wanted = select(moved_electrons[walker]);
      for (int e = std::max(wanted.first, of_set.first); e < std::min(wanted.last, of_set.last); ++e)
        indices.push_back(walker * crowd_.layout.electrons + e);
    }
    return {indices_.upload(indices), std::ssize(indices)};
  }

  void jump(int set, const std::vector<int>& moved_electrons) {
    const ElectronList moved = list(set, moved_electrons, [](int moved_electron) {
      return Range{moved_electron, moved_electron + 1};
    });
    const OrbitalValues<Real> orbital_values =
        orbital_buffer_.room_for(moved.count, crowd_.layout.derivatives());
    const int length = crowd_.layout.row_values();
    const int rows = crowd_.layout.largest_determinant();
    crowd_.run.for_each(
        moved.count,
        StartTMove<Real>{walkers(), nonlocal_.regions(), nonlocal_.neighbour_lists(), moved.indices,
                         nonlocal_.tmove_of(), orbital_values.points, touched_ions_.data()});
    crowd_.tables[set]->evaluate(crowd_.device,
                                 orbital_values.evaluation({0, static_cast<int>(moved.count)}));
    crowd_.run.for_each_team(moved.count, length,
                             UpdateOwnRow<Value>{walkers(), orbital_values, moved.indices});
    crowd_.run.for_each_team(moved.count * rows, length / 2,
                             UpdateOtherRows<Value>{walkers(), orbital_values, moved.indices, rows});
  }

  void redraw(int set, const std::vector<int>& moved_electrons, SweepKey key, const TMoveRule& rule) {
    const ElectronList later = list(set, moved_electrons, [&](int moved_electron) {
      return Range{moved_electron + 1, crowd_.layout.electrons};
    });
    const RatioRequest ratios =
        nonlocal_.prepare(later, key, rule.kind == TMoveScheme::v3 ? touched_ions_.data() : nullptr);
    const Rows rows = crowd_.inverse_rows(later);
    crowd_.tables[set]->evaluate_ratios(crowd_.device, rows, {&ratios, 1});
    nonlocal_.finish(later, key, rule, nullptr);
  }

  Crowd<Executor>& crowd_;
  OrbitalBuffer<Executor, Real>& orbital_buffer_;
  Nonlocal<Executor, Real>& nonlocal_;
  Buffer<int> moved_electrons_{crowd_.device};
  Buffer<int> indices_{crowd_.device};
  Buffer<std::uint8_t> touched_ions_{crowd_.device};
};

}  // namespace splitqmc
