#include "tables/transport/message_passing_table.hpp"

#include <deque>
#include <utility>

#include "base/core/error.hpp"
#include "tables/planner/slice_ranges.hpp"
#include "tables/transport/message_passing_channel.hpp"
#include "tables/transport/message_passing_projector.hpp"

namespace splitqmc {
namespace {

/// This table sends its points to the owner of each slice, evaluates its own slice for all, and swaps the
/// results.
class MessagePassingTable final : public OrbitalTable {
 public:
  MessagePassingTable(Device& device, std::shared_ptr<const MessagePassingSlices> slices,
                      ForeignSlices foreign)
      : device_(device), slices_(std::move(slices)), foreign_(foreign) {}

  void start_evaluation([[maybe_unused]] Device& device, const Evaluation& evaluation) override {
    assert(&device == &device_ && evaluation.is_valid());
    if (!repeating_) learn_counts(evaluation.count, evaluation.derivatives);
    if (evaluation.count != counts_[ranks_.rank()])
      throw Error("An evaluation differs from the one that was announced.");
    moves_.start_evaluation(evaluation, counts_);
    started_ = true;
  }

  void evaluate(Device& device, const Evaluation& evaluation) override {
    if (!started_) start_evaluation(device, evaluation);
    started_ = false;
    moves_.finish_evaluation(evaluation, counts_);
    if (!repeating_) slices_->group.peers->finish();
  }

  /// The chunks take turns on a few channels, so that one is evaluated while the next travels.
  void start_ratios([[maybe_unused]] Device& device, const Rows& rows,
                    std::span<const RatioRequest> requests) override {
    assert(&device == &device_);
    const std::int64_t count =
        ranks_.max(chunks_needed(foreign_, rows, requests, slices_->group.message_bytes, true));
    const std::vector<RatioChunk> chunks = chunker_.cut(rows, requests, count);
    std::vector<std::int64_t> mine;
    for (const RatioChunk& chunk : chunks)
      std::ranges::copy(counts_of(chunk.rows, chunk.requests), std::back_inserter(mine));
    const std::vector<std::int64_t> all = ranks_.all_gather_v<std::int64_t>(
        mine, std::vector<int>(ranks_.size(), static_cast<int>(mine.size())));
    const auto counts_in = [&](std::int64_t chunk) {
      const std::size_t each = mine.size() / count;
      std::vector<std::span<const std::int64_t>> counts;
      for (int member = 0; member < ranks_.size(); ++member)
        counts.emplace_back(&all[member * mine.size() + chunk * each], each);
      return counts;
    };

    const std::int64_t used = std::min<std::int64_t>(count, chunks_in_flight);
    while (std::ssize(pipelines_) < used) pipelines_.emplace_back(device_, *slices_);
    if (!own_stream_) own_stream_ = device_.make_stream(Priority::normal);
    busy_streams_ = {own_stream_.get()};
    for (std::int64_t p = 0; p < used; ++p) busy_streams_.push_back(pipelines_[p].stream.get());
    sums_.start(slices_->owners, requests);

    device_.lead(busy_streams_);
    if (ranks_.rank() < slices_->owners)
      sums_.evaluate_here(*own_stream_, ranks_.rank(), *slices_->own, rows, requests);
    for (std::int64_t c = 0; c < count + used - 1; ++c) {
      if (c < count) pipelines_[c % used].channel.start_ratios(chunks[c], counts_in(c));
      if (const std::int64_t done = c + 1 - used; done >= 0)
        pipelines_[done % used].channel.finish_ratios(chunks[done], counts_in(done), sums_);
    }
  }

  void evaluate_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) override {
    if (busy_streams_.empty()) start_ratios(device, rows, requests);
    for (Device* stream : std::exchange(busy_streams_, {})) device_.follow(*stream);
    sums_.add_up(requests);
    slices_->group.peers->finish();
  }

  [[nodiscard]] std::unique_ptr<Projector> make_projector(Device& stream) override {
    return make_message_passing_projector(stream, *slices_);
  }
  /// This rank's slice keeps its part of the gradients of every rank's walkers.
  std::int64_t keep_gradients(std::int64_t keys) override {
    slices_->own->keep_gradients(keys * ranks_.size());
    return keys * ranks_.rank();
  }

  void begin_repeats(std::int64_t points, Derivatives derivatives, std::int64_t /*calls*/) override {
    learn_counts(points, derivatives);
    repeating_ = true;
  }
  void end_repeats() override {
    repeating_ = false;
    slices_->group.peers->finish();
  }

  [[nodiscard]] std::int64_t agree_on_calls(std::int64_t calls) override { return ranks_.max(calls); }
  [[nodiscard]] bool independent() const override { return false; }
  [[nodiscard]] bool has_slow_link() const override { return ranks_.size() > 1; }
  [[nodiscard]] bool recordable() const override { return false; }
  [[nodiscard]] std::unique_ptr<OrbitalTable> make_channel(Device& stream) override {
    return std::make_unique<MessagePassingTable>(stream, slices_, foreign_);
  }

 private:
  /// A channel for ratios, with a stream of its own.
  struct Pipeline {
    Pipeline(Device& device, const MessagePassingSlices& slices)
        : stream(device.make_stream(Priority::high)), channel(*stream, slices) {}

    std::unique_ptr<Device> stream;
    MessagePassingChannel channel;
  };

  void learn_counts(std::int64_t points, Derivatives derivatives) {
    /// Each rank announces the size of its evaluation in this form.
    struct Call {
      std::int64_t points;
      std::int64_t components;
    };
    counts_.clear();
    for (const Call& call : ranks_.all_gather(Call{points, components_of(derivatives)})) {
      if (call.components != components_of(derivatives))
        throw Error("The ranks that share a table asked it for different derivatives in one call.");
      counts_.push_back(call.points);
    }
  }

  Device& device_;
  std::shared_ptr<const MessagePassingSlices> slices_;
  ForeignSlices foreign_;
  const Communicator& ranks_ = slices_->group.ranks;
  bool repeating_ = false;
  bool started_ = false;
  std::vector<std::int64_t> counts_;  ///< each member's points in the present evaluation
  RatioChunker chunker_{device_, slices_->precision};
  PartialSums sums_{device_};
  MessagePassingChannel moves_{device_, *slices_};
  std::unique_ptr<Device> own_stream_;  ///< evaluates this rank's slice for its own ratios
  std::deque<Pipeline> pipelines_;
  std::vector<Device*> busy_streams_;  ///< with ratios under way
};

}  // namespace

std::unique_ptr<OrbitalTable> make_message_passing_table(Device& device, const OrbitalSet& set,
                                                         std::vector<Slice> slices,
                                                         MessagePassingGroup group) {
  const int members = group.ranks.size();
  const ForeignSlices foreign = ForeignSlices::of(set.shape, group.ranks.rank(), members);
  auto shared = std::make_shared<MessagePassingSlices>(
      MessagePassingSlices{std::move(group), device, set.shape.precision});
  for (int member = 0; member < members; ++member) {
    const Range pairs = part_of({0, set.shape.pairs}, member, members);
    shared->columns.push_back(reals_of(set.shape, pairs));
    shared->partial_sums.push_back(partial_sums_of(pairs.size(), set.shape.precision));
    if (shared->columns.back().size() > 0) ++shared->owners;
  }
  shared->own = set.kind->evaluator(device, set.shape, std::move(slices));
  return std::make_unique<MessagePassingTable>(device, std::move(shared), foreign);
}

}  // namespace splitqmc
