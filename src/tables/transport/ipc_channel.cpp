#include "tables/transport/ipc_channel.hpp"

#include <numeric>

namespace splitqmc {
namespace {

/// In host memory the points come first, and the results start at a multiple of 128 bytes.
std::int64_t results_offset(std::int64_t points) {
  return round_up(points * std::int64_t{sizeof(Vec3d)}, 128);
}

}  // namespace

void IpcChannel::reserve(std::int64_t points, Derivatives derivatives) {
  if (!slices_.options.through_host) return;
  const std::int64_t column_bytes = points * components_of(derivatives) * bytes_of(slices_.precision);
  for (IpcLink& link : links_)
    link.on_host.ample_room_for(results_offset(points) + column_bytes * link.owner.columns.size());
}

void IpcChannel::evaluate(const Evaluation& evaluation) {
  assert(evaluation.is_valid());
  if (evaluation.count == 0) return;
  if (slices_.options.through_host) return evaluate_through_host(evaluation);
  // The other GPUs start first, so that they do not wait for the home GPU's own slices.
  links_.fork();
  for (IpcLink& link : links_) link.owner.evaluator->evaluate(*link.stream, evaluation);
  evaluate_at_home(evaluation);
  links_.join();
}

/// The kernels read and write host memory, as they would the home GPU's, and copies cross the bus the other
/// way.
void IpcChannel::evaluate_through_host(const Evaluation& evaluation) {
  reserve(evaluation.count, evaluation.derivatives);
  std::vector<RowCopy> copies;
  // A warp copies a row, so the points go in rows that are short, as far as their number divides.
  const std::int64_t rows = evaluation.count / std::gcd<std::int64_t>(evaluation.count, 32);
  const std::size_t row_bytes = evaluation.count / rows * sizeof(Vec3d);
  for (IpcLink& link : links_)
    copies.push_back({evaluation.points, row_bytes, link.on_host.data(), row_bytes, row_bytes, rows});
  home_.copy_row_batch(copies);

  copies.clear();
  links_.fork();
  for (IpcLink& link : links_) {
    const Range columns = link.owner.columns;
    std::byte* results = link.on_host.data() + results_offset(evaluation.count);
    link.owner.evaluator->evaluate(
        *link.stream,
        {reinterpret_cast<const Vec3d*>(link.on_host.data()), evaluation.count, evaluation.derivatives,
         results, std::int64_t{components_of(evaluation.derivatives)} * columns.size(), columns.size(),
         columns.first});
    add_result_copies(copies, results, columns, slices_.precision, evaluation);
  }
  evaluate_at_home(evaluation);
  links_.join();
  home_.copy_row_batch(copies);
}

void IpcChannel::evaluate_at_home(const Evaluation& evaluation) {
  for (const SliceOwner& owner : slices_.owners)
    if (owner.gpu == nullptr) owner.evaluator->evaluate(home_, evaluation);
}

void IpcChannel::evaluate_remote_ratios(const RatioChunk& chunk, const PartialSums& sums) {
  const std::vector<std::int64_t> counts = counts_of(chunk.rows, chunk.requests);
  for (IpcLink& link : links_) {
    const RatioMessage layout(counts, chunk.requests, link.owner.columns, slices_.precision);
    if (layout.partial_ratios() == 0) continue;
    const std::int64_t reply_bytes = layout.partial_ratios() * std::int64_t{sizeof(double)};
    std::byte* outbox = link.at_home.ample_room_for(layout.bytes());
    std::byte* inbox = link.arrived.ample_room_for(layout.bytes());
    auto* ratios = reinterpret_cast<double*>(link.results.ample_room_for(reply_bytes));
    link.reserve(std::max(layout.bytes(), reply_bytes));

    layout.pack(home_, chunk.rows, chunk.requests, outbox);
    link.stream->follow(home_);
    link.send({outbox, inbox, static_cast<std::size_t>(layout.bytes())});
    layout.evaluate_partial_ratios(*link.stream, *link.owner.evaluator, chunk.requests, inbox, ratios);
    for (std::size_t r = 0; r < chunk.requests.size(); ++r) {
      link.send(
          {ratios, sums.of(link.index) + chunk.offsets[r], chunk.requests[r].results() * sizeof(double)});
      ratios += chunk.requests[r].results();
    }
  }
  links_.join();
}

}  // namespace splitqmc
