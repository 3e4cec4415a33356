#include "tables/gather.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace splitqmc {
namespace {

/// One pair of each of some rows, with the extent of one pair, so that counts and displacements number pairs.
class ColumnType {
 public:
  ColumnType(const HostRows& table, std::int64_t rows) {
    MPI_Datatype column = MPI_DATATYPE_NULL;
    check_mpi(
        MPI_Type_create_hvector(static_cast<int>(rows), table.pair_bytes, table.row_bytes, MPI_BYTE, &column),
        "MPI_Type_create_hvector");
    const int status = MPI_Type_create_resized(column, 0, table.pair_bytes, &type_);
    MPI_Type_free(&column);
    check_mpi(status, "MPI_Type_create_resized");
    check_mpi(MPI_Type_commit(&type_), "MPI_Type_commit");
  }
  ~ColumnType() { MPI_Type_free(&type_); }
  ColumnType(const ColumnType&) = delete;
  ColumnType& operator=(const ColumnType&) = delete;
  ColumnType(ColumnType&&) = delete;
  ColumnType& operator=(ColumnType&&) = delete;

  [[nodiscard]] MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

}  // namespace

std::int64_t rows_per_gather(std::int64_t rows, std::int64_t row_bytes) {
  constexpr std::int64_t most_rows = std::int64_t{1} << 20;
  constexpr std::int64_t chunk_bytes = std::int64_t{8} << 20;  // MPI walks column by column, so stay in cache
  if (rows <= most_rows && rows * row_bytes <= std::numeric_limits<int>::max()) return rows;
  return std::max<std::int64_t>(1, chunk_bytes / row_bytes);
}

void gather_columns(const Communicator& ranks, const HostRows& table, PairRange mine) {
  if (ranks.size() == 1) return;
  const std::vector<int> counts = ranks.all_gather(mine.count);
  const std::vector<int> firsts = ranks.all_gather(mine.first);
  const std::int64_t step = rows_per_gather(table.rows, table.row_bytes);
  for (std::int64_t row = 0; row < table.rows; row += step) {
    const ColumnType column(table, std::min(step, table.rows - row));
    std::byte* chunk = table.data + row * table.row_bytes;
    const void* sent = ranks.is_root() ? MPI_IN_PLACE : chunk + std::int64_t{mine.first} * table.pair_bytes;
    check_mpi(MPI_Gatherv(sent, mine.count, column.get(), ranks.is_root() ? chunk : nullptr, counts.data(),
                          firsts.data(), column.get(), 0, ranks.handle()),
              "MPI_Gatherv");
  }
}

}  // namespace splitqmc
