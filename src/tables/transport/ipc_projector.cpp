#include "tables/transport/ipc_projector.hpp"

#include <utility>

#include "tables/transport/panel_message.hpp"

namespace splitqmc {
namespace {

/// The other GPUs read a stage's points and write its dots in place. A panel's rows and values are far
/// longer, so they go by the copy engines, once each, which leaves the processors free for other crowds.
class IpcProjector final : public Projector {
 public:
  IpcProjector(Device& home, const IpcSlices& slices) : home_(home), slices_(slices) {
    for (const SliceOwner& owner : slices.owners) {
      Part& part =
          parts_.emplace_back(owner.evaluator->make_projector(fork_.stream_of(owner)), partial_sums_);
      partial_sums_ += part.projector->partial_sums();
    }
  }

  [[nodiscard]] int partial_sums() const override { return partial_sums_; }
  /// In host memory, what one kernel writes and the next reads crosses the bus once each way.
  [[nodiscard]] Memory memory() const override {
    return slices_.options.through_host ? Memory::pinned : slices_.options.results;
  }

  void begin(int walkers, int /*electrons*/, int /*reals_per_value*/) override {
    parcel_bytes_ = 0;
    for (IpcLink& link : fork_.links()) {
      const auto bytes = static_cast<std::int64_t>(message_to(link).bytes(walkers));
      link.arrived.ample_room_for(bytes);
      link.results.ample_room_for(bytes);
      parts_[link.index].parcel = std::exchange(parcel_bytes_, parcel_bytes_ + bytes);
    }
    parcels_.ample_room_for(parcel_bytes_);
    if (slices_.options.through_host) on_host_.ample_room_for(parcel_bytes_);
  }

  void start(const Projection& call) override {
    if (call.walkers == 0 || call.stage == Projection::closing) return;
    const bool opens = call.stage == Projection::opening;
    if (opens) {
      std::vector<RowCopy> copies;
      for (IpcLink& link : fork_.links()) copies.push_back(message_to(link).packing(call, parcel_of(link)));
      home_.copy_row_batch(copies);
      cross_the_bus();
    }
    fork_.start();
    for (IpcLink& link : fork_.links()) {
      const PanelMessage message = message_to(link);
      if (opens) link.stream->copy({parcel_of(link), link.arrived.data(), message.bytes(call.walkers)});
      project_on(link.index, message.for_owner(call, link.arrived.data(), link.results.data()));
    }
    for (std::size_t owner = 0; owner < parts_.size(); ++owner)
      if (slices_.owners[owner].gpu == nullptr) project_on(owner, call);
  }

  void project(const Projection& call) override {
    if (call.walkers == 0) return;
    if (call.stage == Projection::closing) return fetch_values(call);
    fork_.join();
  }

 private:
  /// One owner's part in a projection.
  struct Part {
    Part(std::unique_ptr<Projector> of_owner, int sums_before)
        : projector(std::move(of_owner)), first_sum(sums_before) {}

    std::unique_ptr<Projector> projector;
    int first_sum;
    std::int64_t parcel = 0;  ///< where its message starts in parcels_
  };

  [[nodiscard]] PanelMessage message_to(const IpcLink& link) const {
    return {link.owner.columns, slices_.precision};
  }
  [[nodiscard]] std::byte* parcel_of(const IpcLink& link) const {
    return parcels_.data() + parts_[link.index].parcel;
  }

  void project_on(std::size_t owner, Projection call) {
    call.dots = partial_sum_of(call, parts_[owner].first_sum, 0, slices_.precision);
    parts_[owner].projector->project(call);
  }

  /// The values need nothing more from home, so they travel while the last move is decided.
  void fetch_values(const Projection& call) {
    std::vector<RowCopy> copies;
    for (IpcLink& link : fork_.links()) {
      const PanelMessage message = message_to(link);
      link.stream->copy({link.results.data(), parcel_of(link), message.bytes(call.walkers)});
      copies.push_back(message.unpacking(call, parcel_of(link)));
    }
    fork_.links().join();
    cross_the_bus();
    home_.copy_row_batch(copies);
  }

  /// In a rehearsal with the link, all the parcels go to the host and back.
  void cross_the_bus() {
    if (!slices_.options.through_host) return;
    home_.copy({parcels_.data(), on_host_.data(), static_cast<std::size_t>(parcel_bytes_)});
    home_.copy({on_host_.data(), parcels_.data(), static_cast<std::size_t>(parcel_bytes_)});
  }

  Device& home_;
  const IpcSlices& slices_;
  std::int64_t parcel_bytes_ = 0;
  Buffer<std::byte> parcels_{home_};  ///< the rows on their way out, and then the values that have come back
  Buffer<std::byte> on_host_{home_, Memory::pinned};
  IpcFork fork_{home_, slices_};  ///< whose end waits for all work on the buffers above
  std::vector<Part> parts_;       ///< by owner
  int partial_sums_ = 0;
};

}  // namespace

std::unique_ptr<Projector> make_ipc_projector(Device& home, const IpcSlices& slices) {
  return std::make_unique<IpcProjector>(home, slices);
}

}  // namespace splitqmc
