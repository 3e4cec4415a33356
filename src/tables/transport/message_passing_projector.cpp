#include "tables/transport/message_passing_projector.hpp"

#include <numeric>

#include "base/device/buffer.hpp"
#include "tables/transport/panel_message.hpp"

namespace splitqmc {
namespace {

/// start() sends a stage's points to every owner, with the rows if it is the opening, and projects for all
/// the other ranks' walkers at once. project() swaps the dots, or at the closing the values.
class MessagePassingProjector final : public Projector {
 public:
  MessagePassingProjector(Device& stream, const MessagePassingSlices& slices)
      : stream_(stream), slices_(slices), own_(slices.own->make_projector(stream)), first_sums_{0} {
    std::partial_sum(slices.partial_sums.begin(), slices.partial_sums.end(), std::back_inserter(first_sums_));
  }

  [[nodiscard]] int partial_sums() const override { return first_sums_.back(); }

  void begin(int walkers, int /*electrons*/, int reals_per_value) override {
    const std::vector<int> counts = slices_.group.ranks.all_gather(walkers);
    guests_.clear();
    guest_count_ = 0;
    std::int64_t parcel_bytes = 0;
    for (int member = 0; member < members_; ++member) {
      guests_.push_back({guest_count_, guest_count_ + (messages_.answers(member) ? counts[member] : 0)});
      guest_count_ = guests_.back().last;
      if (messages_.asks(member))
        parcel_bytes += static_cast<std::int64_t>(message_to(member).bytes(walkers));
    }
    const Projection largest{.walkers = guest_count_, .reals_per_value = reals_per_value};
    parcels_.ample_room_for(parcel_bytes);
    points_.ample_room_for(largest.point_count());
    dots_.ample_room_for(std::int64_t{own_->partial_sums()} * guest_count_ * largest.dot_reals() *
                         bytes_of(slices_.precision));
    for (Buffer<std::byte>* buffer : {&rows_, &values_})
      buffer->ample_room_for(static_cast<std::int64_t>(message_to(me_).bytes(guest_count_)));
  }
  void end() override { slices_.group.peers->finish(); }

  void start(const Projection& call) override {
    if (call.stage == Projection::closing) return;
    if (call.stage == Projection::opening) post_rows(call);
    const std::size_t each = Projection::points_of_walker(call.stage);
    for (int member = 0; member < members_; ++member) {
      if (messages_.asks(member))
        messages_.send(member, call.points, call.walkers * each * sizeof(KeyedPoint));
      if (const Range guests = guests_[member]; guests.size() > 0)
        messages_.receive(member, points_.data() + guests.first * each,
                          guests.size() * each * sizeof(KeyedPoint));
    }
    messages_.exchange();

    own_->project(for_guests(call));
    Projection at_home = call;
    at_home.dots = partial_sum_of(call, first_sums_[me_], 0, slices_.precision);
    own_->project(at_home);
  }

  void project(const Projection& call) override {
    if (call.stage == Projection::closing) return swap_values(call);
    const Projection answered = for_guests(call);
    const std::size_t each = static_cast<std::size_t>(call.dot_reals()) * bytes_of(slices_.precision);
    for (int member = 0; member < members_; ++member) {
      const Range guests = guests_[member];
      for (int part = 0; part < own_->partial_sums() && guests.size() > 0; ++part)
        messages_.send(member, partial_sum_of(answered, part, guests.first, slices_.precision),
                       guests.size() * each);
      for (int part = first_sums_[member]; part < first_sums_[member + 1] && member != me_; ++part)
        messages_.receive(member, partial_sum_of(call, part, 0, slices_.precision), call.walkers * each);
    }
    messages_.exchange();
  }

 private:
  [[nodiscard]] PanelMessage message_to(int member) const {
    return {slices_.columns[member], slices_.precision};
  }

  [[nodiscard]] Projection for_guests(Projection call) const {
    call.walkers = guest_count_;
    call.points = points_.data();
    call.dots = dots_.data();
    return message_to(me_).for_owner(call, rows_.data(), values_.data());
  }

  /// Calls use(member, layout, place in parcels_) for each other owner.
  template <class Use>
  void for_each_parcel(int walkers, const Use& use) const {
    std::byte* next = parcels_.data();
    for (int member = 0; member < members_ && walkers > 0; ++member) {
      if (!messages_.asks(member)) continue;
      use(member, message_to(member), next);
      next += message_to(member).bytes(walkers);
    }
  }

  /// Calls use(member, offset, bytes) for each other rank's part of rows_ or values_.
  template <class Use>
  void for_each_guest(const Use& use) const {
    for (int member = 0; member < members_; ++member)
      if (const Range guests = guests_[member]; guests.size() > 0)
        use(member, message_to(me_).bytes(guests.first), message_to(me_).bytes(guests.size()));
  }

  void post_rows(const Projection& call) {
    std::vector<RowCopy> copies;
    for_each_parcel(call.walkers, [&](int member, const PanelMessage& message, std::byte* parcel) {
      copies.push_back(message.packing(call, parcel));
      messages_.send(member, parcel, message.bytes(call.walkers));
    });
    stream_.copy_row_batch(copies);
    for_each_guest([&](int member, std::size_t offset, std::size_t bytes) {
      messages_.receive(member, rows_.data() + offset, bytes);
    });
  }

  void swap_values(const Projection& call) {
    std::vector<RowCopy> copies;
    for_each_parcel(call.walkers, [&](int member, const PanelMessage& message, std::byte* parcel) {
      messages_.receive(member, parcel, message.bytes(call.walkers));
      copies.push_back(message.unpacking(call, parcel));
    });
    for_each_guest([&](int member, std::size_t offset, std::size_t bytes) {
      messages_.send(member, values_.data() + offset, bytes);
    });
    messages_.exchange();
    stream_.copy_row_batch(copies);
  }

  Device& stream_;
  const MessagePassingSlices& slices_;
  int me_ = slices_.group.ranks.rank();
  int members_ = slices_.group.ranks.size();
  GroupMessages messages_{stream_, slices_};
  std::unique_ptr<Projector> own_;
  std::vector<int> first_sums_;         ///< of each member, and the end
  Buffer<std::byte> parcels_{stream_};  ///< this rank's rows on their way out, and then its values

  // The guests are the walkers of the other ranks, for which this rank's slice projects.
  std::vector<Range> guests_;  ///< by member
  int guest_count_ = 0;
  Buffer<KeyedPoint> points_{stream_};
  Buffer<std::byte> rows_{stream_};
  Buffer<std::byte> values_{stream_};
  Buffer<std::byte> dots_{stream_};
};

}  // namespace

std::unique_ptr<Projector> make_message_passing_projector(Device& stream,
                                                          const MessagePassingSlices& slices) {
  return std::make_unique<MessagePassingProjector>(stream, slices);
}

}  // namespace splitqmc
