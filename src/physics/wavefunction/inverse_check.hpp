// Finds the walkers whose inverse Slater matrices have lost too many digits in a sweep.
//
// An update near a node, where the matrix is nearly singular, leaves large rounding errors. Row a_j of a true
// inverse gives a_j · φ(r_k) = δ_jk. Each accepted move of electron k restores that for its own k, so the
// electrons that moved first show all that the sweep has lost. The sweep keeps their orbitals as *probes*,
// and the check then takes one pass over the inverse, and nothing from the table. The probes cannot show what
// their own moves lost on leaving a node, so that is estimated from those moves' ratios.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "base/device/rows.hpp"
#include "physics/walkers/move_rules.hpp"
#include "physics/walkers/orbital_buffer.hpp"

namespace splitqmc {

/// One probe alone may by chance be almost blind to an error.
inline constexpr int probes_of_spin = 3;

/// One team finds the residuals of so many rows.
inline constexpr int rows_in_residual = 32;

/// An inverse is repaired if the estimated relative error of any row exceeds this. Where many moves are
/// rejected, as in VMC or at a long time step, errors that no probe shows outlive several sweeps, and so the
/// limit is lower.
constexpr float row_error_limit(const MoveRule& rule) {
  return rule.fixed_node && rule.timestep <= 0.02 ? 3e-3F : 7e-4F;
}

/// The electrons of one spin of one walker whose moves were accepted first.
struct ProbedElectrons {
  int count;
  std::array<int, probes_of_spin> electrons;
  float ratios_sq;  ///< the sum of |ratio|² over their moves
};

/// The probes of a crowd. The pointers are null in double precision, which needs no check.
template <class Value>
struct Probes {
  ProbedElectrons* probed = nullptr;  ///< [walker][spin]
  Value* orbitals = nullptr;          ///< [walker][spin][probe][orbital]

  [[nodiscard]] SPLITQMC_HD Value* row(int determinant, int probe, int length) const {
    return orbitals + (std::int64_t{determinant} * probes_of_spin + probe) * length;
  }
  /// Returns the probes that a determinant has so far; `determinant` is 2 × walker + spin.
  [[nodiscard]] SPLITQMC_HD int count(int determinant) const {
    return probed != nullptr ? probed[determinant].count : probes_of_spin;
  }
  /// Notes an accepted move as the next probe. The team must have synchronised since it read the count.
  template <class Team>
  SPLITQMC_KERNEL void note(const Team& team, int determinant, int probe, int electron, Value ratio) const {
    if (team.thread_index() != 0) return;
    probed[determinant].electrons[probe] = electron;
    probed[determinant].count = probe + 1;
    probed[determinant].ratios_sq += static_cast<float>(abs_sq(ratio));
  }
};

/// This is what the probes show of one row a_j of an inverse.
struct RowResidual {
  float residual_sq;  ///< the mean of |a_j · φ(r_k) - δ_jk|² over the probes k
  float norm_sq;      ///< |a_j|²
};

inline MemoryUse inverse_check_memory(const WalkerLayout& layout) {
  if (layout.real_bytes != sizeof(float)) return {};
  return scratch_per_walker(
      layout.electrons * sizeof(RowResidual) +
      2 * (sizeof(ProbedElectrons) + probes_of_spin * layout.row_bytes() + sizeof(int)));
}

/// Finds the residuals of some rows of one determinant.
template <class Value>
struct FindResiduals {
  Walkers<RealOf<Value>> walkers;
  Probes<Value> probes;
  int items;               ///< of each determinant
  RowResidual* residuals;  ///< by electron index

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int determinant = static_cast<int>(item) / items;
    const Range electrons = walkers.layout.electrons_of(determinant % 2);
    const int first = electrons.first + static_cast<int>(item) % items * rows_in_residual;
    const Range rows{first, std::min(first + rows_in_residual, electrons.last)};
    const int length = walkers.layout.row_values();
    const ProbedElectrons probed = probes.probed[determinant];
    if (probed.count == 0) return;
    team.for_each_row(rows, length * sizeof(Value), [&](const auto& part, int j) {
      const std::int64_t index = walkers.index(determinant / 2, j);
      std::array<const Value*, probes_of_spin + 2> loaded{walkers.template row<Value>(index)};
      SPLITQMC_UNROLL
      for (int k = 0; k < probes_of_spin; ++k)
        loaded[k + 1] = probes.row(determinant, std::min(k, probed.count - 1), length);
      loaded.back() = loaded.front();
      const auto dots = part.template sum<RealOf<Value>>(partial_dots(part, loaded, length));
      if (part.thread_index() != 0) return;
      float sum = 0;
      SPLITQMC_UNROLL
      for (int k = 0; k < probes_of_spin; ++k)
        if (k < probed.count)
          sum += static_cast<float>(abs_sq(dots[k] - make_value<Value>(j == probed.electrons[k] ? 1 : 0, 0)));
      residuals[index] = {sum / static_cast<float>(probed.count), static_cast<float>(real_part(dots.back()))};
    });
  }
};

/// Decides whether one determinant must be repaired. The error of row j is Σ_k (a_j · φ(r_k) - δ_jk) a_k,
/// so its square is about the row's mean squared residual times Σ_k |a_k|².
struct JudgeInverse {
  WalkerLayout layout;
  const ProbedElectrons* probed;
  const RowResidual* residuals;
  float limit_sq;
  int* failed;  ///< by determinant
  unsigned long long* failures;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t determinant) const {
    const Range electrons = layout.electrons_of(static_cast<int>(determinant % 2));
    const RowResidual* rows = residuals + determinant / 2 * layout.electrons + electrons.first;
    const int count = probed[determinant].count > 0 ? electrons.size() : 0;
    float norms_sq = 0;
    for (int j = team.thread_index(); j < count; j += team.size()) norms_sq += rows[j].norm_sq;
    norms_sq = team.template sum<float>(norms_sq);

    constexpr float rounding = std::numeric_limits<float>::epsilon();
    const float unseen_sq = rounding * rounding * static_cast<float>(count) * probed[determinant].ratios_sq;
    float bad_rows = 0;
    for (int j = team.thread_index(); j < count; j += team.size()) {
      const bool is_good = rows[j].residual_sq * (norms_sq / rows[j].norm_sq) + unseen_sq <= limit_sq;
      bad_rows += is_good ? 0.0F : 1.0F;
    }
    bad_rows = team.template sum<float>(bad_rows);
    if (team.thread_index() != 0) return;
    failed[determinant] = bad_rows > 0 ? 1 : 0;
    if (bad_rows > 0) team.add_atomically(*failures, 1);
  }
};

/// Checks the inverses of a crowd after each sweep.
template <class Executor, class Value>
class InverseCheck {
  using Real = RealOf<Value>;
  static constexpr bool is_needed = sizeof(Real) == sizeof(float);

 public:
  explicit InverseCheck(Crowd<Executor>& crowd) : crowd_(crowd) {}

  /// Returns where the coming sweep must keep its probes.
  Probes<Value> prepare() {
    const std::int64_t determinants = std::int64_t{2} * crowd_.size();
    if constexpr (is_needed)
      probes_ = {probed_.zeroed(determinants),
                 orbitals_.room_for(determinants * probes_of_spin * crowd_.layout.row_values())};
    return probes_;
  }

  /// Returns for each spin the slots of the walkers whose inverse must be repaired.
  std::array<std::vector<int>, 2> failed(float limit) {
    std::array<std::vector<int>, 2> slots;
    if constexpr (is_needed) {
      const WalkerLayout& layout = crowd_.layout;
      const int items = (layout.largest_determinant() + rows_in_residual - 1) / rows_in_residual;
      const std::int64_t determinants = std::int64_t{2} * crowd_.size();
      RowResidual* residuals = residuals_.room_for(crowd_.electron_count());
      crowd_.run.for_each_team(
          determinants * items, layout.row_values(),
          FindResiduals<Value>{crowd_.template walkers<Real>(), probes_, items, residuals});
      crowd_.run.for_each_team(determinants, layout.largest_determinant(),
                               JudgeInverse{layout, probes_.probed, residuals, limit * limit,
                                            failed_.room_for(determinants), failures_.zeroed(1)});
      if (failures_.download(1).front() == 0) return slots;
      const std::vector<int> has_failed = failed_.download(determinants);
      for (int determinant = 0; determinant < determinants; ++determinant)
        if (has_failed[determinant] != 0) slots[determinant % 2].push_back(determinant / 2);
    }
    return slots;
  }

 private:
  Crowd<Executor>& crowd_;
  Probes<Value> probes_;
  Buffer<ProbedElectrons> probed_{crowd_.device};
  Buffer<Value> orbitals_{crowd_.device};
  Buffer<RowResidual> residuals_{crowd_.device};
  Buffer<int> failed_{crowd_.device};
  Buffer<unsigned long long> failures_{crowd_.device};
};

}  // namespace splitqmc
