#include "tables/transport/ipc_projector.hpp"

#include <utility>

#include "tables/transport/panel_message.hpp"

namespace splitqmc {
namespace {

/// The other GPUs read a stage's points and write its dots in place. A panel's rows and values are far
/// longer, so they go by the copy engines, once each, which leaves the processors free for other crowds.
class IpcProjector final : public Projector {
 public:
  IpcProjector(Device& home, const IpcSlices& slices)
      : home_(home), slices_(slices), links_(home, slices, Priority::high), parts_(slices.owners.size()) {
    for (IpcLink& link : links_)
      parts_[link.index].projector = link.owner.evaluator->make_projector(*link.stream);
    for (std::size_t owner = 0; owner < parts_.size(); ++owner) {
      Part& part = parts_[owner];
      if (!part.projector) part.projector = slices.owners[owner].evaluator->make_projector(home);
      part.first_sum = std::exchange(partial_sums_, partial_sums_ + part.projector->partial_sums());
    }
  }

  [[nodiscard]] int partial_sums() const override { return partial_sums_; }
  /// In host memory, what one kernel writes and the next reads crosses the bus once each way.
  [[nodiscard]] Memory memory() const override {
    return slices_.options.through_host ? Memory::pinned : slices_.options.results;
  }

  void begin(int walkers, int /*electrons*/, int /*reals_per_value*/) override {
    for (IpcLink& link : links_) {
      const std::int64_t bytes = message_to(link).bytes(walkers);
      for (Buffer<std::byte>* buffer : {&link.at_home, &link.arrived, &link.results})
        buffer->ample_room_for(bytes);
      link.reserve(bytes);
    }
  }

  void project(const Projection& call) override {
    if (call.walkers == 0) return;
    if (call.stage == Projection::closing) return fetch_values(call);
    const bool opens = call.stage == Projection::opening;
    if (opens) {
      std::vector<RowCopy> copies;
      for (IpcLink& link : links_) copies.push_back(message_to(link).packing(call, link.at_home.data()));
      home_.copy_row_batch(copies);
    }
    // The other GPUs start first, so that they do not wait for the home GPU's own slices.
    links_.fork();
    for (IpcLink& link : links_) {
      const PanelMessage message = message_to(link);
      if (opens) link.send({link.at_home.data(), link.arrived.data(), message.bytes(call.walkers)});
      project_on(link.index, message.for_owner(call, link.arrived.data(), link.results.data()));
    }
    for (std::size_t owner = 0; owner < parts_.size(); ++owner)
      if (slices_.owners[owner].gpu == nullptr) project_on(owner, call);
    links_.join();
  }

 private:
  /// One owner's part in a projection.
  struct Part {
    std::unique_ptr<Projector> projector;
    int first_sum = 0;
  };

  [[nodiscard]] PanelMessage message_to(const IpcLink& link) const {
    return {link.owner.columns, slices_.precision};
  }

  void project_on(std::size_t owner, Projection call) {
    call.dots = partial_sum_of(call, parts_[owner].first_sum, 0, slices_.precision);
    parts_[owner].projector->project(call);
  }

  /// The values need nothing more from home, so they travel while the last move is decided.
  void fetch_values(const Projection& call) {
    std::vector<RowCopy> copies;
    for (IpcLink& link : links_) {
      const PanelMessage message = message_to(link);
      link.send({link.results.data(), link.at_home.data(), message.bytes(call.walkers)});
      copies.push_back(message.unpacking(call, link.at_home.data()));
    }
    links_.join();
    home_.copy_row_batch(copies);
  }

  Device& home_;
  const IpcSlices& slices_;
  IpcLinks links_;
  std::vector<Part> parts_;  ///< by owner
  int partial_sums_ = 0;
};

}  // namespace

std::unique_ptr<Projector> make_ipc_projector(Device& home, const IpcSlices& slices) {
  return std::make_unique<IpcProjector>(home, slices);
}

}  // namespace splitqmc
