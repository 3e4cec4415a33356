// Projections of the orbitals onto rows of an inverse, by which a sweep moves electrons without ever seeing
// their gradients. The word has nothing to do with pseudopotentials here, or with the projection of DMC.
//
// A sweep takes the rows a_m of an inverse a panel at a time. Until the panel ends, each updated row is a
// combination of those that it began with, so a move needs only their dot products with φ and ∇φ. The rows
// therefore go to the table once for each panel, and nothing long comes back but φ itself.
#pragma once

#include <cstdint>

#include "base/device/device.hpp"
#include "orbitals/table_calls.hpp"

namespace splitqmc {

/// A position, with a number that names its electron. Under that key a table may keep the gradients there.
struct alignas(16) KeyedPoint {
  Vec3d position;
  std::int64_t key = 0;
};

/// One stage of a panel of some walkers. The stages come in order, and the rows must not change between them:
///
/// - `opening` dots rows 0 to j with ∇φ where electron j stands, for each j.
/// - Stage j, from 0 on, dots every row with φ at electron j's trial position, and rows 0 to j with ∇φ there.
/// - `closing` completes `values`, which then holds φ at each trial position.
///
/// A dot product is Σ conj(row) × orbital. It comes as several partial sums, each over some of the orbitals.
struct Projection {
  static constexpr int panel = 8;  ///< rows, of which the last ones may be repeats that get no stage
  static constexpr int opening = -1;
  static constexpr int closing = panel;

  int stage = opening;
  int walkers = 0;
  int reals_per_value = 1;             ///< 2 for complex orbitals
  Rows rows;                           ///< numbered walker × panel + m
  const KeyedPoint* points = nullptr;  ///< [walker][points_of_walker()]
  void* dots = nullptr;                ///< [partial sum][walker][dots_of_walker()]
  void* values = nullptr;              ///< [walker][stage], with the stride and the first real of `rows`
  bool starts_early = false;           ///< as in Evaluation

  [[nodiscard]] SPLITQMC_HD static constexpr int points_of_walker(int stage) {
    return stage == opening ? panel : stage == closing ? 0 : 1;
  }
  [[nodiscard]] SPLITQMC_HD static constexpr int dots_of_walker(int stage) {
    return stage == opening ? 3 * panel * (panel + 1) / 2 : stage == closing ? 0 : panel + 3 * (stage + 1);
  }
  /// Returns the place among a walker's dots of row m with a component (the value, x, y, z) of the orbitals
  /// of electron j, or -1 if the stage leaves that one out.
  [[nodiscard]] SPLITQMC_HD static constexpr int place_of_dot(int stage, int j, int m, int component) {
    if (component == 0) return stage == opening ? -1 : m;
    return m > j ? -1 : (stage == opening ? 3 * j * (j + 1) / 2 : panel) + 3 * m + component - 1;
  }

  [[nodiscard]] SPLITQMC_HD std::int64_t point_count() const {
    return std::int64_t{walkers} * points_of_walker(stage);
  }
  [[nodiscard]] SPLITQMC_HD int walker_of(std::int64_t point) const {
    return static_cast<int>(stage == opening ? point / panel : point);
  }
  [[nodiscard]] SPLITQMC_HD int electron_of(std::int64_t point) const {
    return stage == opening ? static_cast<int>(point % panel) : stage;
  }
  /// The reals that one partial sum takes for one walker.
  [[nodiscard]] SPLITQMC_HD int dot_reals() const { return dots_of_walker(stage) * reals_per_value; }
  template <class Real>
  [[nodiscard]] SPLITQMC_HD Real* dots_of(int part, int walker) const {
    return static_cast<Real*>(dots) + (std::int64_t{part} * walkers + walker) * dot_reals();
  }
  template <class Real>
  [[nodiscard]] SPLITQMC_HD Real* values_of(std::int64_t walker) const {
    return static_cast<Real*>(values) + (walker * panel + stage) * rows.stride;
  }
};

/// The partial sums of a projection over so many column pairs: on a GPU, one for each block of threads.
constexpr int partial_sums_of(int pairs, Precision precision) {
  constexpr int padding = 16;  // a pair for each slice of a launch
  const int in_block = precision == Precision::float32 ? 256 - padding : 128;
  return (pairs + in_block - 1) / in_block;
}

/// A projector is one stream's way to a table's projections. Its calls are collective, as the table's are.
class Projector {
 public:
  virtual ~Projector() = default;

  [[nodiscard]] virtual int partial_sums() const = 0;
  /// The kind of memory that the points and the dots must be in.
  [[nodiscard]] virtual Memory memory() const { return Memory::device; }

  /// These enclose the panels of one determinant of `electrons` rows. In between, nothing is allocated.
  virtual void begin(int /*walkers*/, int /*electrons*/, int /*reals_per_value*/) {}
  virtual void end() {}
  /// A caller puts this before project(), with the same argument, and may do other work in between.
  virtual void start(const Projection& /*projection*/) {}
  virtual void project(const Projection& projection) = 0;
};

}  // namespace splitqmc
