#include "tables/transport/ipc_ratios.hpp"

namespace splitqmc {

void IpcRatioPipeline::evaluate(const RatioChunk& chunk, const PartialSums& sums) {
  const std::vector<std::int64_t> counts = counts_of(chunk.rows, chunk.requests);
  for (IpcLink& link : links_) {
    const RatioMessage layout(counts, chunk.requests, link.owner.columns, precision_);
    if (layout.partial_ratios() == 0) continue;
    const std::int64_t reply_bytes = layout.partial_ratios() * std::int64_t{sizeof(double)};
    std::byte* outbox = link.at_home.ample_room_for(layout.bytes());
    std::byte* inbox = link.arrived.ample_room_for(layout.bytes());
    auto* ratios = reinterpret_cast<double*>(link.results.ample_room_for(reply_bytes));
    link.reserve(std::max(layout.bytes(), reply_bytes));

    layout.pack(*stream_, chunk.rows, chunk.requests, outbox);
    link.stream->follow(*stream_);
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
