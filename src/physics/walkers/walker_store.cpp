#include "physics/walkers/walker_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/core/error.hpp"

namespace splitqmc {
namespace {

constexpr int packing_alignment = 16;

}  // namespace

WalkerStore::WalkerStore(Device& device, const WalkerLayout& layout, const Cell& cell, int most_walkers)
    : device_(device),
      layout_(layout),
      cell_(cell),
      most_walkers_(most_walkers),
      identities_(device),
      box_(device) {
  for (const std::int64_t bytes : field_bytes(layout_)) arrays_.push_back({bytes, Buffer<std::byte>(device)});
}

std::array<std::int64_t, WalkerStore::field_count> WalkerStore::field_bytes(const WalkerLayout& layout) {
  const std::int64_t electrons = layout.electrons;
  const std::int64_t matrix = layout.inverse_bytes();
  return {layout.derivative_rows() * matrix, matrix, electrons * std::int64_t{sizeof(Vec3d)},
          3 * electrons * layout.real_bytes, sizeof(MoveCounts)};
}

MemoryUse WalkerStore::memory(const WalkerLayout& layout) {
  std::int64_t total = 0;
  for (const std::int64_t bytes : field_bytes(layout)) total += round_up(bytes, packing_alignment);
  return {.bytes_per_walker = total, .fixed_bytes = transit_box_bytes};
}

void WalkerStore::grow(Array& array, int walkers) {
  const std::int64_t bytes = walkers * array.walker_bytes;
  if (bytes <= array.buffer.capacity()) return;
  const std::int64_t kept = size_ * array.walker_bytes;
  try {
    Buffer<std::byte> larger(device_);
    larger.allocate(bytes);
    device_.copy({array.buffer.data(), larger.data(), static_cast<std::size_t>(kept)});
    device_.wait();
    array.buffer = std::move(larger);
  } catch (const OutOfMemory&) {
    // The old and the new array need not fit on the GPU together.
    if (!device_.is_gpu()) throw;
    const std::vector<std::byte> parked = array.buffer.download(kept);
    const std::int64_t old_bytes = array.buffer.capacity();
    try {
      array.buffer.allocate(bytes);
    } catch (const OutOfMemory&) {
      array.buffer.allocate(old_bytes);
      array.buffer.upload(parked);
      throw;
    }
    array.buffer.upload(parked);
  }
}

void WalkerStore::reserve(int walkers) {
  if (walkers <= capacity_) return;
  if (walkers > most_walkers_)
    throw OutOfMemory(fmt::format("one rank holds at most {} walkers of this system, not {}; use more ranks",
                                  most_walkers_, walkers));
  for (Array& array : arrays_) grow(array, walkers);
  capacity_ = walkers;
}

void WalkerStore::resize(int walkers) {
  if (walkers > capacity_ && capacity_ > 0) {
    try {
      reserve(walkers + walkers / 16);  // a population that grows would otherwise move at every step
    } catch (const OutOfMemory&) {      // NOLINT(bugprone-empty-catch): the exact count may still fit
    }
  }
  reserve(walkers);
  size_ = walkers;
}

void WalkerStore::set_identities(std::span<const WalkerId> identities) {
  assert(std::ssize(identities) == size_);
  identities_.upload(identities);
}

void WalkerStore::reset(std::span<const Vec3d> positions) {
  assert(positions.size() % layout_.electrons == 0);
  resize(static_cast<int>(std::ssize(positions) / layout_.electrons));
  keep_only_positions({0, size_});
  device_.copy({positions.data(), data<Vec3d>(Field::positions), positions.size_bytes()});
  if (identities_.capacity() < size_) identities_.zeroed(size_);
}

void WalkerStore::keep_only_positions(Range slots) {
  assert(slots.first >= 0 && slots.last <= size_);
  for (const Array& array : arrays_)
    if (array.walker_bytes > 0 && &array != &arrays_[static_cast<int>(Field::positions)])
      device_.zero(array.slot(slots.first), slots.size() * array.walker_bytes);
}

std::vector<Vec3d> WalkerStore::positions() const {
  std::vector<Vec3d> positions(static_cast<std::size_t>(size_) * layout_.electrons);
  device_.copy({data<Vec3d>(Field::positions), positions.data(), positions.size() * sizeof(Vec3d)});
  device_.wait();
  return positions;
}

void WalkerStore::copy(std::span<const SlotCopy> copies) {
  assert(std::ranges::all_of(
      copies, [&](SlotCopy copy) { return copy.from != copy.to && std::max(copy.from, copy.to) < size_; }));
  std::vector<Copy> list;
  for (const Array& array : arrays_)
    for (const SlotCopy& copy : copies)
      if (array.walker_bytes > 0)
        list.push_back(
            {array.slot(copy.from), array.slot(copy.to), static_cast<std::size_t>(array.walker_bytes)});
  device_.copy_batch(list);
}

std::vector<Copy> WalkerStore::packing_copies(std::span<const int> slots, std::byte* packed,
                                              bool outward) const {
  std::vector<Copy> list;
  for (const int slot : slots) {
    assert(slot >= 0 && slot < size_);
    for (const Array& array : arrays_) {
      const auto bytes = static_cast<std::size_t>(array.walker_bytes);
      if (bytes > 0)
        list.push_back(outward ? Copy{array.slot(slot), packed, bytes}
                               : Copy{packed, array.slot(slot), bytes});
      packed += round_up(array.walker_bytes, packing_alignment);
    }
  }
  return list;
}

std::span<const std::byte> WalkerStore::pack(std::span<const int> slots) {
  const std::span<std::byte> packed = inbox(static_cast<int>(slots.size()));
  device_.copy_batch(packing_copies(slots, packed.data(), true));
  return packed;
}

std::span<std::byte> WalkerStore::inbox(int walkers) {
  const std::size_t bytes = walkers * packed_walker_bytes();
  if (bytes > transit_box_bytes)
    throw Error(fmt::format("{} packed walkers take {} bytes, but their box holds {}", walkers, bytes,
                            transit_box_bytes));
  if (walkers > 0) box_.room_for(transit_box_bytes);
  return {box_.data(), bytes};
}

void WalkerStore::unpack(std::span<const int> slots) {
  device_.copy_batch(packing_copies(slots, box_.data(), false));
}

std::vector<std::span<std::byte>> WalkerStore::memory_of(int slot, Cargo cargo) {
  assert(slot >= 0 && slot < size_);
  std::vector<std::span<std::byte>> parts;
  for (const Array& array : arrays_)
    if ((cargo == Cargo::whole_state && array.walker_bytes > 0) ||
        &array == &arrays_[static_cast<int>(Field::positions)])
      parts.emplace_back(array.slot(slot), array.walker_bytes);
  return parts;
}

}  // namespace splitqmc
