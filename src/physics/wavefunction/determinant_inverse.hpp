// Inverts the Slater matrices from scratch, in double precision, by Gauss-Jordan elimination in place.
//
// Each row pivots on its largest unused column, and nothing is swapped until the result is stored. The rows
// go in nested panels (panels.hpp), so that nearly all the work is batched matrix products.
#pragma once

#include "base/device/rows.hpp"
#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/inverse_refinement.hpp"
#include "physics/wavefunction/panels.hpp"

namespace splitqmc {

/// The matrices that are inverted together take this much, or there is one for each thread.
constexpr std::int64_t inversion_bytes(bool gpu) { return std::int64_t{gpu ? 768 : 8} << 20; }

/// Each matrix keeps only one team busy between products. So where few would fit, a GPU takes one more for
/// every four walkers, and sooner if the walkers have memory to spare.
inline double more_matrices_per_walker(const WalkerLayout& layout) {
  return layout.largest_determinant() > (layout.has_laplacians() ? 512 : 1024) ? 0.25 : 0;
}

/// The matrices take up to a quarter more with their factors and pivots; a few floats for each electron note
/// its change.
inline MemoryUse inverse_memory(const WalkerLayout& layout) {
  const std::int64_t size = layout.largest_determinant();
  const std::int64_t matrix_bytes =
      size * (size + inversion_panels(size, true).front() + 2) * layout.reals_per_value * sizeof(double);
  return scratch_per_walker(layout.electrons * (sizeof(float) + sizeof(RowRefinement)) + 2 * sizeof(double) +
                            std::llround(more_matrices_per_walker(layout) * matrix_bytes)) +
         MemoryUse{.fixed_bytes = inversion_bytes(true) * 5 / 4 * 9 / 8};
}

/// The matrices that are being inverted, with their pivots so far.
template <class Wide>
struct Elimination {
  Matrices<Wide> matrices;
  int size = 0;
  int* pivot_columns = nullptr;  ///< [matrix][row]
  int* pivot_rows = nullptr;     ///< [matrix][column]; -1 until the column is used
  double* log_determinants = nullptr;
};

/// Copies one electron's orbitals into its row of the Slater matrix, in double precision.
template <class Value>
struct FillMatrices {
  OrbitalValues<RealOf<Value>> orbital_values;
  ElectronRun run;
  int first_place;
  Elimination<WideOf<Value>> work;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t point) const {
    const std::int64_t matrix = run.place(point) - first_place;
    const int row = run.electron(point) - run.of_walker.first;
    const Value* orbitals = orbital_values.template orbitals<Value>(point);
    WideOf<Value>* to = work.matrices.row(matrix, row);
    for (int column = team.thread_index(); column < work.matrices.row_stride; column += team.size())
      to[column] = column < work.size ? value_cast<WideOf<Value>>(orbitals[column]) : WideOf<Value>{};
    if (team.thread_index() == 0) work.pivot_rows[matrix * work.size + row] = -1;
  }
};

/// Eliminates the rows of one innermost panel against each other, and adds their pivots to ln |D|.
///
/// The eliminated rows are combinations T P of the panel's rows P. Only the small matrix T follows each
/// pivot, and the long rows are written once, at the end.
template <class Wide>
struct EliminatePanel {
  static constexpr int most = rows_in_elimination;

  Elimination<Wide> work;
  Range panel;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t matrix) const {
    auto& [mixing, in_column] = team.template memory<Scratch>();
    // Rows beyond the end of a short panel repeat its last one, and take no part in any combination.
    Rows rows;
    SPLITQMC_UNROLL
    for (int m = 0; m < most; ++m)
      rows[m] = work.matrices.row(matrix, std::min(panel.first + m, panel.last - 1));
    int* pivot_columns = work.pivot_columns + matrix * work.size + panel.first;
    int* pivot_rows = work.pivot_rows + matrix * work.size;
    for (int n = team.thread_index(); n < most * most; n += team.size())
      mixing[n / most][n % most] = make_value<Wide>(n / most == n % most ? 1 : 0, 0);
    team.sync();

    double log_determinant = 0;
    for (int k = 0; k < panel.size(); ++k) {
      const int column = pivot_column(team, rows, mixing[k], k, pivot_rows);
      for (int j = team.thread_index(); j < most; j += team.size())
        in_column[j] = combine(mixing[j], rows, column, most - 1);
      team.sync();
      for (int m = team.thread_index(); m < most; m += team.size()) {
        const Wide scaled = mixing[k][m] * reciprocal(in_column[k]);
        for (int j = 0; j < most; ++j) mixing[j][m] = j == k ? scaled : mixing[j][m] - in_column[j] * scaled;
      }
      if (team.thread_index() == team.size() - 1) {
        pivot_columns[k] = column;
        pivot_rows[column] = panel.first + k;
        log_determinant += std::log(abs_sq(in_column[k])) / 2;
      }
      team.sync();
    }
    if (team.thread_index() == team.size() - 1) work.log_determinants[matrix] += log_determinant;

    for (int column = team.thread_index(); column < work.size; column += team.size()) {
      Weights old;
      SPLITQMC_UNROLL
      for (int m = 0; m < most; ++m) old[m] = rows[m][column];
      SPLITQMC_ROLLED
      for (int j = 0; j < panel.size(); ++j) {
        Wide sum{};
        SPLITQMC_UNROLL
        for (int m = 0; m < most; ++m) sum = sum + mixing[j][m] * old[m];
        work.matrices.row(matrix, panel.first + j)[column] = sum;
      }
    }
    team.sync();
    // The pivot columns have become those of the unit matrix, so the inverse is built in their place.
    for (int n = team.thread_index(); n < panel.size() * panel.size(); n += team.size())
      work.matrices.row(matrix, panel.first + n / panel.size())[pivot_columns[n % panel.size()]] =
          mixing[n / panel.size()][n % panel.size()];
  }

 private:
  using Rows = std::array<const Wide*, most>;
  using Weights = std::array<Wide, most>;
  struct Scratch {
    std::array<Weights, most> mixing;  ///< T
    Weights in_column;                 ///< T P in the present pivot's column
  };

  /// Returns one entry of a combination of the rows up to `last`.
  SPLITQMC_KERNEL static Wide combine(const Weights& weights, const Rows& rows, int column, int last) {
    Wide sum{};
    SPLITQMC_UNROLL
    for (int m = 0; m < most; ++m) sum = sum + weights[m] * (m <= last ? rows[m][column] : Wide{});
    return sum;
  }

  /// Finds the largest unused column of eliminated row k. It returns some unused column even if the row is
  /// all NaN.
  template <class Team>
  SPLITQMC_KERNEL int pivot_column(const Team& team, const Rows& rows, const Weights weights, int k,
                                   const int* pivot_rows) const {
    double largest = -2;
    int best = 0;
    for (int column = team.thread_index(); column < work.size; column += team.size()) {
      const double magnitude = abs_sq(combine(weights, rows, column, k));
      const double merit = pivot_rows[column] >= 0 ? -1 : magnitude > 0 ? magnitude : 0;
      if (merit > largest) {
        largest = merit;
        best = column;
      }
    }
    return team.largest(largest, best);
  }
};

/// Moves the entries in a panel's pivot columns out of the other enclosing rows, to be their factors.
template <class Wide>
struct TakeFactors {
  Elimination<Wide> work;
  Range panel;
  Range enclosing;
  Matrices<Wide> factors;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t item) const {
    const int k = static_cast<int>(item) % panel.size();
    const int line = static_cast<int>(item) / panel.size();
    const int row = enclosing.first + line % enclosing.size();
    const std::int64_t matrix = line / enclosing.size();
    if (panel.contains(row)) return;
    Wide& entry = work.matrices.row(matrix, row)[work.pivot_columns[matrix * work.size + panel.first + k]];
    factors.row(matrix, row - enclosing.first)[k] = entry;
    entry = Wide{};
  }
};

/// Undoes the pivoting for one electron's row of the inverse, stores it, and notes how far it has changed.
template <class Value>
struct StoreInverse {
  Walkers<RealOf<Value>> walkers;
  Elimination<WideOf<Value>> work;
  ElectronRun run;
  float* changes_sq;  ///< by index: the squared relative change of the row

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const std::int64_t matrix = static_cast<int>(item) / work.size;
    const std::int64_t index = walkers.index(run.walker(item), run.electron(item));
    Value* row = walkers.template row<Value>(index);
    const int column = work.pivot_columns[item];
    std::array<double, 2> norms{};
    for (int orbital = team.thread_index(); orbital < work.size; orbital += team.size()) {
      const auto fresh =
          conjugate(work.matrices.row(matrix, work.pivot_rows[matrix * work.size + orbital])[column]);
      norms[0] += abs_sq(fresh - value_cast<WideOf<Value>>(row[orbital]));
      norms[1] += abs_sq(fresh);
      row[orbital] = value_cast<Value>(fresh);
    }
    norms = team.template sum<double>(norms);
    if (team.thread_index() == 0) changes_sq[index] = static_cast<float>(norms[0] / norms[1]);
  }
};

/// Puts the largest of one walker's changes, or any NaN, in that walker's place.
struct FindLargestChange {
  const float* changes_sq;
  int electrons;
  float* largest;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t walker) const {
    const float* own = changes_sq + walker * electrons;
    double greatest = -1;
    int place = 0;
    for (int electron = team.thread_index(); electron < electrons; electron += team.size()) {
      const double merit = std::isnan(own[electron]) ? HUGE_VAL : own[electron];
      if (merit <= greatest) continue;
      greatest = merit;
      place = electron;
    }
    place = team.largest(greatest, place);
    if (team.thread_index() == 0) largest[walker] = own[place];
  }
};

/// Recomputes the inverse Slater matrices of a crowd, which removes the rounding errors of the updates.
template <class Executor, class Value>
class DeterminantInverse {
  using Real = RealOf<Value>;
  using Wide = WideOf<Value>;

 public:
  DeterminantInverse(Crowd<Executor>& crowd, OrbitalBuffer<Executor, Real>& orbital_values)
      : crowd_(crowd), orbital_buffer_(orbital_values) {}

  /// Collective. Recomputes the walkers in `slots`, and returns the largest relative change of a row, or NaN.
  double run(Range slots) {
    const int walkers = slots.size();
    log_determinants_.zeroed(std::int64_t{2} * crowd_.size());
    changes_sq_.room_for(crowd_.electron_count());
    for (int spin = 0; spin < 2; ++spin)
      in_rounds(spin, slots, 1, [&](Range some) { invert(spin, some, nullptr); });
    float largest = 0;
    const int electrons = crowd_.layout.electrons;
    crowd_.run.for_each_team(walkers, electrons / 4,
                             FindLargestChange{changes_sq_.data() + std::int64_t{slots.first} * electrons,
                                               electrons, largest_changes_.room_for(walkers)});
    for (const float change : largest_changes_.download(walkers))
      if (std::isnan(change) || change > largest) largest = change;
    return std::sqrt(largest);
  }

  /// Collective. Mends one spin of the walkers in these slots, which may be none: by a Newton step if that
  /// leaves no row a relative error above `limit`, and else from scratch.
  void repair(int spin, std::span<const int> slots, double limit) {
    const std::int64_t size = crowd_.layout.electrons_of(spin).size();
    const Range places{0, static_cast<int>(slots.size())};
    std::vector<int> unmended(slots.begin(), slots.end());
    // Where even one step's matrices do not fit, this rank still takes part in the rounds of the others.
    const bool refines = size > 0 && fitting_matrices(size) >= matrices_of_step;
    const int* listed = slots_.upload(slots);
    refinements_.room_for(places.size() * size);
    in_rounds(spin, refines ? places : Range{}, matrices_of_step,
              [&](Range some) { refine(spin, some, listed); });
    if (refines && !slots.empty()) {
      const std::vector<RowRefinement> rows = refinements_.download(places.size() * size);
      unmended.clear();
      for (int place = 0; place < places.last; ++place)
        if (!is_refined(std::span(rows).subspan(place * size, size), limit)) unmended.push_back(slots[place]);
    }

    log_determinants_.room_for(std::int64_t{2} * crowd_.size());
    changes_sq_.room_for(crowd_.electron_count());
    listed = slots_.upload(unmended);
    in_rounds(spin, {0, static_cast<int>(unmended.size())}, 1,
              [&](Range some) { invert(spin, some, listed); });
  }

  /// Returns ln |D| as [spin][walker], right after a run().
  [[nodiscard]] std::vector<double> log_determinants() const {
    return log_determinants_.download(std::int64_t{2} * crowd_.size());
  }

 private:
  static constexpr int matrices_of_step = 3;  ///< for one Newton step

  [[nodiscard]] std::int64_t fitting_matrices(std::int64_t size) const {
    const bool gpu = crowd_.device.is_gpu();
    const std::int64_t fitting =
        inversion_bytes(gpu) / (size * size * std::int64_t{sizeof(Wide)}) +
        (gpu ? static_cast<int>(more_matrices_per_walker(crowd_.layout) * crowd_.size()) : 0);
    return std::max<std::int64_t>(fitting, Executor::host_threads());
  }

  /// Collective. Calls work(some walkers) with as many at a time as have room for `matrices` each.
  template <class Work>
  void in_rounds(int spin, Range walkers, int matrices, const Work& work) {
    const std::int64_t size = crowd_.layout.electrons_of(spin).size();
    if (size == 0) return;
    const std::int64_t count = walkers.size();
    const std::int64_t most = std::max<std::int64_t>(fitting_matrices(size) / matrices, 1);
    const std::int64_t rounds = crowd_.table_of(spin).agree_on_calls((count + most - 1) / most);
    for (std::int64_t round = 0; round < rounds; ++round)
      work(Range{walkers.first + static_cast<int>(count * round / rounds),
                 walkers.first + static_cast<int>(count * (round + 1) / rounds)});
  }

  /// Collective. Makes room for `matrices` for each of the walkers, and fills the first ones with the Slater
  /// matrices. If there are `slots`, then `walkers` are places in that list.
  Elimination<Wide> slater_matrices(int spin, Range walkers, const int* slots, int matrices) {
    const Range electrons = crowd_.layout.electrons_of(spin);
    const int size = electrons.size();
    const std::int64_t count = walkers.size();
    const std::int64_t stride = round_up(size, 2);
    const Elimination<Wide> work{
        {matrices_.room_for(matrices * count * size * stride), stride, size * stride},
        size,
        pivot_columns_.room_for(count * size),
        pivot_rows_.room_for(count * size)};
    crowd_.timer.begin("recompute: orbitals");
    orbital_buffer_.at_electrons(walkers, slots, electrons, spin, Derivatives::value,
                                 [&](const OrbitalValues<Real>& orbital_values, ElectronRun run, int points) {
                                   crowd_.run.for_each_team(
                                       points, size / 2,
                                       FillMatrices<Value>{orbital_values, run, walkers.first, work});
                                 });
    crowd_.timer.begin("recompute: inversion");
    return work;
  }

  void refine(int spin, Range places, const int* slots) {
    const Range electrons = crowd_.layout.electrons_of(spin);
    const int size = electrons.size();
    const int count = places.size();
    const Matrices<Wide> slater = slater_matrices(spin, places, slots, matrices_of_step).matrices;
    const Matrices<Wide> inverse{slater.row(count, 0), slater.row_stride, slater.batch_stride};
    const Matrices<Wide> overlaps{inverse.row(count, 0), slater.row_stride, slater.batch_stride};
    const ElectronRun run{electrons, std::int64_t{places.first} * size, slots};
    const Walkers<Real> walkers = crowd_.template walkers<Real>();
    crowd_.run.for_each_team(std::int64_t{count} * size, size / 2,
                             WidenInverse<Value>{walkers, run, inverse});
    const auto multiply = [&](const auto& a, const auto& b, const auto& c, bool adjoint_b) {
      crowd_.device.multiply(
          {scalar_of<Wide>, size, size, size, count, a.from(0, 0), b.from(0, 0), c.from(0, 0), adjoint_b});
    };
    multiply(inverse, slater, overlaps, true);
    multiply(overlaps, inverse, slater, false);
    crowd_.run.for_each_team(
        std::int64_t{count} * size, size / 2,
        StoreRefinedRow<Value>{walkers, run, overlaps, slater, refinements_.data() + run.first});
  }

  void invert(int spin, Range walkers, const int* slots) {
    const Range electrons = crowd_.layout.electrons_of(spin);
    const int size = electrons.size();
    const std::int64_t count = walkers.size();
    Elimination<Wide> work = slater_matrices(spin, walkers, slots, 1);
    work.log_determinants = log_determinants_.data() + spin * crowd_.size() + walkers.first;
    const std::vector<int> panels = inversion_panels(size, crowd_.device.is_gpu());
    const std::int64_t factors_size = size > panels.back() ? std::int64_t{size} * panels.front() : 0;
    Wide* factors = factors_.room_for(count * factors_size);
    for_each_panel(
        {0, size}, panels,
        [&](Range panel) {
          crowd_.run.for_each_team(count, size, EliminatePanel<Wide>{work, panel});
        },
        [&](Range panel, Range enclosing) {
          const Matrices<Wide> taken{factors, panel.size(), factors_size};
          crowd_.run.for_each(count * enclosing.size() * panel.size(),
                              TakeFactors<Wide>{work, panel, enclosing, taken});
          subtract_panel(crowd_.device, {0, walkers.size()}, work.matrices, size, panel, enclosing, taken);
        });
    crowd_.run.for_each_team(count * size, size / 2,
                             StoreInverse<Value>{crowd_.template walkers<Real>(),
                                                 work,
                                                 {electrons, std::int64_t{walkers.first} * size, slots},
                                                 changes_sq_.data()});
  }

  Crowd<Executor>& crowd_;
  OrbitalBuffer<Executor, Real>& orbital_buffer_;
  Buffer<Wide> matrices_{crowd_.device};
  Buffer<Wide> factors_{crowd_.device};
  Buffer<int> slots_{crowd_.device};
  Buffer<int> pivot_columns_{crowd_.device};
  Buffer<int> pivot_rows_{crowd_.device};
  Buffer<double> log_determinants_{crowd_.device};
  Buffer<float> changes_sq_{crowd_.device};
  Buffer<float> largest_changes_{crowd_.device};
  Buffer<RowRefinement> refinements_{crowd_.device};
};

}  // namespace splitqmc
