// Evaluates any selection of the orbitals of several tables, at many points.
#pragma once

#include <span>
#include <vector>

#include "orbitals/bands/orbital_basis.hpp"
#include "physics/estimators/measured_crowd.hpp"
#include "physics/walkers/device_constants.hpp"
#include "physics/walkers/orbital_buffer.hpp"

namespace splitqmc {

/// An OrbitalGather keeps the results of one call to a table, and a split table has buffers of that size at
/// both ends.
inline MemoryUse orbital_gather_memory(std::int64_t tables) {
  return {.fixed_bytes = (2 + 2 * tables) * orbital_buffer_bytes};
}

/// Where one orbital stands in a table's row, and where it goes.
struct ColumnMove {
  int from = 0;
  int to = 0;
};

/// Copies one orbital at one point.
template <class Value>
struct MoveColumns {
  const Value* from;
  int from_stride;
  Value* to;
  int to_stride;
  const ColumnMove* moves;
  int count;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t item) const {
    const std::int64_t point = static_cast<int>(item) / count;
    const ColumnMove move = moves[static_cast<int>(item) % count];
    to[point * to_stride + move.to] = from[point * from_stride + move.from];
  }
};

/// Fills matrices that have a row for each point and a column for each selected orbital. Each table is
/// evaluated once, however often its orbitals are selected.
template <class Executor, class Value>
class OrbitalGather {
  using Real = RealOf<Value>;

 public:
  /// The orbitals that come from one table.
  struct Part {
    int table = 0;
    int count = 0;
    const ColumnMove* moves = nullptr;
  };
  /// The columns of a matrix, by their tables.
  struct Selection {
    std::vector<Part> parts;
    int columns = 0;
  };

  OrbitalGather(const MeasuredCrowd<Executor, Value>& measured, std::vector<int> table_widths)
      : crowd_(measured.crowd), tables_(measured.tables), widths_(std::move(table_widths)) {}

  /// A column that names no table is padding, and is never written.
  Selection select(std::span<const TableColumn> columns) {
    Selection selection{.columns = static_cast<int>(columns.size())};
    for (int table = 0; table < std::ssize(tables_); ++table) {
      std::vector<ColumnMove> moves;
      for (int to = 0; to < selection.columns; ++to)
        if (columns[to].table == table) moves.push_back({columns[to].column, to});
      if (!moves.empty())
        selection.parts.push_back({table, static_cast<int>(moves.size()), constants_.keep(moves)});
    }
    return selection;
  }

  /// Collective.
  void evaluate(const Selection& selection, const Vec3d* points, std::int64_t count, Value* matrix) {
    for (const Part& part : selection.parts) {
      OrbitalTable& table = *tables_[part.table];
      const auto row_reals = static_cast<int>(round_up(widths_[part.table], 16 / sizeof(Real)));
      const std::int64_t most =
          std::max<std::int64_t>(1, orbital_buffer_bytes / (row_reals * sizeof(Real) + sizeof(Vec3d)));
      const OrbitalValues<Real> buffer{points_.room_for(std::min(count, most)),
                                       results_.room_for(std::min(count, most) * row_reals), row_reals};
      const std::int64_t calls = table.agree_on_calls((count + most - 1) / most);
      for (std::int64_t call = 0; call < calls; ++call) {
        const std::int64_t first = std::min(call * most, count);
        const auto size = static_cast<int>(std::min(count - first, most));
        crowd_.device.copy({points + first, buffer.points, size * sizeof(Vec3d)});
        Evaluation evaluation = buffer.evaluation({0, size});
        evaluation.may_sort = true;
        table.evaluate(crowd_.device, evaluation);
        crowd_.run.for_each(
            std::int64_t{size} * part.count,
            MoveColumns<Value>{buffer.template orbitals<Value>(0), row_reals / crowd_.layout.reals_per_value,
                               matrix + first * selection.columns, selection.columns, part.moves,
                               part.count});
      }
    }
  }

 private:
  Crowd<Executor>& crowd_;
  std::span<OrbitalTable* const> tables_;
  std::vector<int> widths_;
  DeviceConstants constants_{crowd_.device};
  Buffer<Vec3d> points_{crowd_.device, evaluation_memory(tables_)};
  Buffer<Real> results_{crowd_.device, evaluation_memory(tables_)};
};

}  // namespace splitqmc
