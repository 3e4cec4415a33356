// The buffers through which a crowd asks a table for orbitals.
#pragma once

#include "physics/walkers/crowd.hpp"

namespace splitqmc {

/// Work on all the electrons asks for this many bytes of orbitals at a time, which is enough to fill a GPU.
inline constexpr std::int64_t orbital_buffer_bytes = std::int64_t{32} << 20;

/// A GPU sorts the points of a recompute, so that neighbours share the coefficients that they read. That pays
/// only with many points, so it takes this many bytes at a time, or half as many in unified memory.
inline constexpr std::int64_t sorted_buffer_bytes = std::int64_t{256} << 20;

/// An OrbitalBuffer holds the rows of one move for each walker, or a fixed amount if that is more.
inline MemoryUse orbital_buffer_memory(const WalkerLayout& layout) {
  return scratch_per_walker(components_of(layout.derivatives()) * layout.row_bytes() + sizeof(Vec3d)) +
         MemoryUse{.fixed_bytes = orbital_buffer_bytes + sorted_buffer_bytes * 9 / 8};
}

/// Points, and the orbitals at them, as kernels see them.
template <class Real>
struct OrbitalValues {
  Vec3d* points = nullptr;
  Real* results = nullptr;  ///< [point][component][row]; what a table does not write is finite
  int row_reals = 0;
  Derivatives derivatives = Derivatives::value;

  template <class Value>
  [[nodiscard]] SPLITQMC_HD const Value* orbitals(std::int64_t point, int component = 0) const {
    assert(point >= 0 && component < components_of(derivatives));
    return reinterpret_cast<const Value*>(results +
                                          (point * components_of(derivatives) + component) * row_reals);
  }
  [[nodiscard]] Evaluation evaluation(Range range) const {
    const std::int64_t stride = std::int64_t{components_of(derivatives)} * row_reals;
    return {points + range.first,           range.size(), derivatives,
            results + range.first * stride, stride,       row_reals};
  }
};

/// A run of the electrons `of_walker` of successive walkers.
struct ElectronRun {
  Range of_walker;
  std::int64_t first = 0;      ///< counted in those electrons from the first walker's
  const int* slots = nullptr;  ///< the walkers, if they are listed

  /// The walker's place in the list, or else its slot.
  [[nodiscard]] SPLITQMC_HD int place(std::int64_t i) const {
    return static_cast<int>(first + i) / of_walker.size();
  }
  [[nodiscard]] SPLITQMC_HD int walker(std::int64_t i) const {
    return slots != nullptr ? slots[place(i)] : place(i);
  }
  [[nodiscard]] SPLITQMC_HD int electron(std::int64_t i) const {
    return of_walker.first + static_cast<int>(first + i) % of_walker.size();
  }
};

/// Lists the positions of a run of electrons as the points at which to evaluate.
template <class Real>
struct GatherPositions {
  Walkers<Real> walkers;
  ElectronRun run;
  Vec3d* points;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t i) const {
    points[i] = walkers.positions[walkers.index(run.walker(i), run.electron(i))];
  }
};

/// Returns a kind of memory in which all these tables can take their points and leave their results.
inline Memory evaluation_memory(std::span<OrbitalTable* const> tables) {
  for (const OrbitalTable* table : tables)
    if (table->evaluation_memory() != Memory::device) return table->evaluation_memory();
  return Memory::device;
}

/// Owns the points and results of a crowd's calls to OrbitalTable::evaluate().
template <class Executor, class Real>
class OrbitalBuffer {
 public:
  explicit OrbitalBuffer(Crowd<Executor>& crowd)
      : crowd_(crowd),
        points_(crowd.device, evaluation_memory(crowd.tables)),
        results_(crowd.device, evaluation_memory(crowd.tables)) {}

  OrbitalValues<Real> room_for(std::int64_t points, Derivatives derivatives) {
    const std::int64_t reals = points * components_of(derivatives) * crowd_.layout.row_reals;
    if (reals > results_.capacity()) {
      results_.room_for(reals);
      results_.zeroed(results_.capacity());
    }
    return {points_.room_for(points), results_.data(), crowd_.layout.row_reals, derivatives};
  }

  /// Collective. Evaluates where the electrons of one spin of `walkers` stand, a run at a time, and calls
  /// use(orbital values, run, count) after each.
  template <class Use>
  void at_electrons(Range walkers, int spin, Derivatives derivatives, const Use& use) {
    at_electrons(walkers, nullptr, crowd_.layout.electrons_of(spin), spin, derivatives, use);
  }

  /// The same for some of those electrons. If there are `slots`, then `walkers` are places in that list.
  template <class Use>
  void at_electrons(Range walkers, const int* slots, Range electrons, int spin, Derivatives derivatives,
                    const Use& use) {
    const std::int64_t total = std::int64_t{walkers.size()} * electrons.size();
    const std::int64_t point_bytes =
        components_of(derivatives) * crowd_.layout.row_reals * std::int64_t{sizeof(Real)};
    OrbitalTable& table = crowd_.table_of(spin);
    const bool sorts = derivatives == Derivatives::value && crowd_.device.is_gpu() && !table.has_slow_link();
    const std::int64_t bytes =
        sorts ? sorted_buffer_bytes / (table.evaluation_memory() == Memory::device ? 1 : 2)
              : orbital_buffer_bytes;
    const std::int64_t most =
        std::max<std::int64_t>(1, bytes / (point_bytes + std::int64_t{sizeof(Vec3d) + ratio_sort_bytes}));
    const OrbitalValues<Real> orbital_values = room_for(std::min(total, most), derivatives);
    const std::int64_t calls = table.agree_on_calls((total + most - 1) / most);
    for (std::int64_t call = 0; call < calls; ++call) {
      const auto count = static_cast<int>(std::clamp<std::int64_t>(total - call * most, 0, most));
      const ElectronRun run{electrons, std::int64_t{walkers.first} * electrons.size() + call * most, slots};
      crowd_.run.for_each(count,
                          GatherPositions<Real>{crowd_.template walkers<Real>(), run, orbital_values.points});
      Evaluation evaluation = orbital_values.evaluation({0, count});
      evaluation.may_sort = true;
      table.evaluate(crowd_.device, evaluation);
      use(orbital_values, run, count);
    }
  }

 private:
  Crowd<Executor>& crowd_;
  Buffer<Vec3d> points_;
  Buffer<Real> results_;
};

}  // namespace splitqmc
