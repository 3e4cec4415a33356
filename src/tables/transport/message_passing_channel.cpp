#include "tables/transport/message_passing_channel.hpp"

namespace splitqmc {

void MessagePassingChannel::start_evaluation(const Evaluation& evaluation,
                                             std::span<const std::int64_t> counts) {
  constexpr std::int64_t point_bytes = sizeof(Vec3d);
  std::int64_t foreign_points = 0;
  for (int member = 0; member < members_; ++member)
    foreign_points += messages_.answers(member) ? counts[member] : 0;
  Vec3d* next = remote_points_.room_for(foreign_points);
  for (int member = 0; member < members_; ++member) {
    if (messages_.asks(member)) messages_.send(member, evaluation.points, evaluation.count * point_bytes);
    if (!messages_.answers(member)) continue;
    messages_.receive(member, next, counts[member] * point_bytes);
    next += counts[member];
  }
  messages_.exchange();

  const Range mine = slices_.columns[me_];
  if (foreign_points > 0)
    slices_.own->evaluate(
        stream_,
        {remote_points_.data(), foreign_points, evaluation.derivatives,
         outbox_.room_for(foreign_points * result_bytes(me_, evaluation.derivatives)),
         std::int64_t{components_of(evaluation.derivatives)} * mine.size(), mine.size(), mine.first});
  if (evaluation.count > 0 && mine.size() > 0) slices_.own->evaluate(stream_, evaluation);
}

void MessagePassingChannel::finish_evaluation(const Evaluation& evaluation,
                                              std::span<const std::int64_t> counts) {
  std::int64_t expected = 0;
  for (int member = 0; member < members_; ++member)
    if (messages_.asks(member)) expected += evaluation.count * result_bytes(member, evaluation.derivatives);
  const std::byte* next_out = outbox_.data();
  std::byte* next_in = inbox_.room_for(expected);
  std::vector<RowCopy> copies;
  for (int member = 0; member < members_; ++member) {
    if (messages_.answers(member)) {
      const std::int64_t bytes = counts[member] * result_bytes(me_, evaluation.derivatives);
      messages_.send(member, next_out, bytes);
      next_out += bytes;
    }
    if (messages_.asks(member) && evaluation.count > 0) {
      const std::int64_t bytes = evaluation.count * result_bytes(member, evaluation.derivatives);
      messages_.receive(member, next_in, bytes);
      add_result_copies(copies, next_in, slices_.columns[member], slices_.precision, evaluation);
      next_in += bytes;
    }
  }
  messages_.exchange();
  stream_.copy_row_batch(copies);
}

void MessagePassingChannel::start_ratios(const RatioChunk& chunk,
                                         const std::vector<std::span<const std::int64_t>>& counts) {
  const auto layout = [&](int from, int to) {
    return RatioMessage(counts[from], chunk.requests, slices_.columns[to], slices_.precision);
  };
  std::int64_t bytes_out = 0;
  std::int64_t bytes_in = 0;
  std::int64_t ratios = 0;
  for (int member = 0; member < members_; ++member) {
    if (member == me_) continue;
    bytes_out += layout(me_, member).bytes();
    bytes_in += layout(member, me_).bytes();
    ratios += layout(member, me_).partial_ratios();
  }
  std::byte* next_out = outbox_.ample_room_for(bytes_out);
  std::byte* next_in = inbox_.ample_room_for(bytes_in);
  double* next_ratio = partial_ratios_.ample_room_for(ratios);
  for (int member = 0; member < members_; ++member) {
    if (member == me_) continue;
    const RatioMessage sent = layout(me_, member);
    sent.pack(stream_, chunk.rows, chunk.requests, next_out);
    messages_.send(member, next_out, sent.bytes());
    next_out += sent.bytes();
    messages_.receive(member, next_in, layout(member, me_).bytes());
    next_in += layout(member, me_).bytes();
  }
  messages_.exchange();

  next_in = inbox_.data();
  for (int member = 0; member < members_; ++member) {
    if (member == me_) continue;
    const RatioMessage received = layout(member, me_);
    received.evaluate_partial_ratios(stream_, *slices_.own, chunk.requests, next_in, next_ratio);
    next_in += received.bytes();
    next_ratio += received.partial_ratios();
  }
}

void MessagePassingChannel::finish_ratios(const RatioChunk& chunk,
                                          const std::vector<std::span<const std::int64_t>>& counts,
                                          const PartialSums& sums) {
  constexpr std::int64_t ratio_bytes = sizeof(double);
  const double* next = partial_ratios_.data();
  for (int member = 0; member < members_; ++member) {
    const std::span<const std::int64_t> points = counts[member].last(chunk.requests.size());
    for (std::size_t r = 0; r < points.size(); ++r) {
      if (messages_.asks(member))
        messages_.receive(member, sums.of(member) + chunk.offsets[r],
                          chunk.requests[r].results() * ratio_bytes);
      if (!messages_.answers(member)) continue;
      const std::int64_t results = points[r] * chunk.requests[r].results_of_point;
      messages_.send(member, next, results * ratio_bytes);
      next += results;
    }
  }
  messages_.exchange();
}

}  // namespace splitqmc
