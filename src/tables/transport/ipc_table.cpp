#include "tables/transport/ipc_table.hpp"

#include <deque>

#include "tables/transport/ipc_evaluations.hpp"
#include "tables/transport/ipc_projector.hpp"
#include "tables/transport/ipc_ratios.hpp"

namespace splitqmc {
namespace {

/// This table launches the kernels for each slice on the GPU that holds it.
class IpcTable final : public OrbitalTable {
 public:
  IpcTable(Device& home, std::shared_ptr<const IpcSlices> slices)
      : home_(home), slices_(std::move(slices)), chunker_(home, slices_->precision), sums_(home) {
    for (const SliceOwner& owner : slices_->owners) {
      if (owner.gpu == nullptr) continue;
      ++foreign_.owners;
      foreign_.row_bytes += std::int64_t{owner.columns.size()} * bytes_of(slices_->precision);
    }
  }

  void start_evaluation(Device& /*home*/, const Evaluation& evaluation) override { moves_.start(evaluation); }
  void evaluate([[maybe_unused]] Device& home, const Evaluation& evaluation) override {
    assert(&home == &home_);
    moves_.finish(evaluation);
  }

  void begin_repeats(std::int64_t points, Derivatives derivatives, std::int64_t /*calls*/) override {
    moves_.reserve(points, derivatives);
  }

  /// The chunks take turns on a few pipelines, while the home stream evaluates its own slices for all.
  void start_ratios([[maybe_unused]] Device& home, const Rows& rows,
                    std::span<const RatioRequest> requests) override {
    assert(&home == &home_);
    if (std::ranges::all_of(requests, [](const RatioRequest& request) { return request.count == 0; })) return;
    const std::vector<RatioChunk> chunks = chunker_.cut(
        rows, requests,
        chunks_needed(foreign_, rows, requests, slices_->options.message_bytes, slices_->slow_link));
    const std::size_t used = std::min<std::size_t>(chunks.size(), chunks_in_flight);
    while (pipelines_.size() < used) pipelines_.emplace_back(home_, *slices_);
    sums_.start(static_cast<int>(slices_->owners.size()), requests);

    for (std::size_t p = 0; p < used; ++p) pipelines_[p].stream().follow(home_);
    for (std::size_t c = 0; c < chunks.size(); ++c) {
      pipelines_[c % used].evaluate(chunks[c], sums_);
      if (c > 0) continue;
      for (int index = 0; index < std::ssize(slices_->owners); ++index)
        if (const SliceOwner& owner = slices_->owners[index]; owner.gpu == nullptr)
          sums_.evaluate_here(home_, index, *owner.evaluator, rows, requests);
    }
    busy_pipelines_ = used;
  }

  void evaluate_ratios(Device& home, const Rows& rows, std::span<const RatioRequest> requests) override {
    if (busy_pipelines_ == 0) start_ratios(home, rows, requests);
    if (busy_pipelines_ == 0) return;
    for (std::size_t p = 0; p < busy_pipelines_; ++p) home_.follow(pipelines_[p].stream());
    busy_pipelines_ = 0;
    sums_.add_up(requests);
  }

  [[nodiscard]] std::unique_ptr<Projector> make_projector(Device& stream) override {
    return make_ipc_projector(stream, *slices_);
  }
  std::int64_t keep_gradients(std::int64_t keys) override {
    for (const SliceOwner& owner : slices_->owners) owner.evaluator->keep_gradients(keys);
    return 0;
  }

  [[nodiscard]] std::int64_t agree_on_calls(std::int64_t calls) override { return calls; }
  [[nodiscard]] Memory evaluation_memory() const override { return slices_->options.results; }
  [[nodiscard]] bool independent() const override { return false; }
  [[nodiscard]] bool has_slow_link() const override { return slices_->slow_link; }
  [[nodiscard]] std::unique_ptr<OrbitalTable> make_channel(Device& stream) override {
    return std::make_unique<IpcTable>(stream, slices_);
  }

 private:
  Device& home_;
  std::shared_ptr<const IpcSlices> slices_;
  ForeignSlices foreign_;
  RatioChunker chunker_;
  PartialSums sums_;
  IpcEvaluations moves_{home_, *slices_};
  std::deque<IpcRatioPipeline> pipelines_;
  std::size_t busy_pipelines_ = 0;
};

}  // namespace

std::unique_ptr<OrbitalTable> make_ipc_table(Device& home, const OrbitalSet& set,
                                             std::vector<SliceStream> streams, const IpcOptions& options) {
  if (streams.size() == 1 && streams.front().device == &home)
    return set.kind->evaluator(home, set.shape, std::move(streams.front().slices));
  auto slices = std::make_shared<IpcSlices>(IpcSlices{.precision = set.shape.precision, .options = options});
  for (SliceStream& stream : streams) {
    const Range pairs{stream.slices.front().first_pair, stream.slices.back().pair_range().last};
    slices->owners.push_back({stream.device == &home ? nullptr : stream.device, reals_of(set.shape, pairs),
                              set.kind->evaluator(*stream.device, set.shape, std::move(stream.slices))});
  }
  // NVSwitch is well above this rate; PCIe, and two to four NVLinks to each peer, are well below it.
  constexpr double fast_link = 150e9;
  slices->slow_link = home.is_gpu() && IpcLinks(home, *slices, Priority::high).measure_rate() < fast_link;
  return std::make_unique<IpcTable>(home, std::move(slices));
}

}  // namespace splitqmc
