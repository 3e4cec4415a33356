#include "tables/transport/ipc_evaluations.hpp"

#include <numeric>

#include "tables/transport/ratio_message.hpp"

namespace splitqmc {
namespace {

/// In host memory the points come first, and the results start at a multiple of 128 bytes.
std::int64_t results_offset(std::int64_t points) {
  return round_up(points * std::int64_t{sizeof(Vec3d)}, 128);
}

/// In a rehearsal with the link, the other GPUs' kernels read and write host memory, as they would the home
/// GPU's, and copies cross the bus the other way.
Evaluation on_host(const IpcLink& link, const Evaluation& evaluation) {
  const Range columns = link.owner.columns;
  return {reinterpret_cast<const Vec3d*>(link.on_host.data()),
          evaluation.count,
          evaluation.derivatives,
          link.on_host.data() + results_offset(evaluation.count),
          std::int64_t{components_of(evaluation.derivatives)} * columns.size(),
          columns.size(),
          columns.first};
}

}  // namespace

void IpcEvaluations::reserve(std::int64_t points, Derivatives derivatives) {
  const std::int64_t column_bytes = points * components_of(derivatives) * bytes_of(slices_.precision);
  for (IpcLink& link : fork_.links())
    link.reserve(results_offset(points) + column_bytes * link.owner.columns.size());
}

void IpcEvaluations::start(const Evaluation& evaluation) {
  assert(evaluation.is_valid());
  if (evaluation.count == 0) return;
  const bool through_host = slices_.options.through_host;
  if (through_host) send_points_to_host(evaluation);
  fork_.start();
  for (IpcLink& link : fork_.links())
    link.owner.evaluator->evaluate(*link.stream, through_host ? on_host(link, evaluation) : evaluation);
  for (const SliceOwner& owner : slices_.owners)
    if (owner.gpu == nullptr) owner.evaluator->evaluate(fork_.stream_of(owner), evaluation);
  is_started_ = true;
}

void IpcEvaluations::finish(const Evaluation& evaluation) {
  if (evaluation.count == 0) return;
  if (!is_started_) start(evaluation);
  is_started_ = false;
  fork_.join();
  if (!slices_.options.through_host) return;
  std::vector<RowCopy> copies;
  for (IpcLink& link : fork_.links())
    add_result_copies(copies, static_cast<const std::byte*>(on_host(link, evaluation).out),
                      link.owner.columns, slices_.precision, evaluation);
  home_.copy_row_batch(copies);
}

void IpcEvaluations::send_points_to_host(const Evaluation& evaluation) {
  reserve(evaluation.count, evaluation.derivatives);
  std::vector<RowCopy> copies;
  // A warp copies a row, so the points go in rows that are short, as far as their number divides.
  const std::int64_t rows = evaluation.count / std::gcd<std::int64_t>(evaluation.count, 32);
  const std::size_t row_bytes = evaluation.count / rows * sizeof(Vec3d);
  for (IpcLink& link : fork_.links())
    copies.push_back({evaluation.points, row_bytes, link.on_host.data(), row_bytes, row_bytes, rows});
  home_.copy_row_batch(copies);
}

}  // namespace splitqmc
