// The state that walkers carry from step to step, in a device's memory.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <span>
#include <vector>

#include "base/device/buffer.hpp"
#include "base/device/memory_use.hpp"
#include "particles/neighbours.hpp"
#include "physics/walkers/move_rules.hpp"
#include "physics/walkers/walker_layout.hpp"
#include "physics/walkers/walker_slots.hpp"

namespace splitqmc {

/// The walkers as kernels see them. An electron's *index* is walker × electrons + electron.
template <class Real>
struct Walkers {
  WalkerLayout layout;
  CellView<Real> cell;
  Vec3d* positions;  ///< by index; never wrapped
  Real* fractions;   ///< the same positions, wrapped, as [walker][axis][electron]
  /// By index, the conjugate of the electron's column of the inverse Slater matrix, padded with zeros.
  /// Conjugated, the real part of a determinant ratio is a dot product of plain reals, so tables need not
  /// know of complex values.
  Real* inverse;
  /// By index, the x, y and z derivatives of the orbitals and perhaps their Laplacians, a row each, or null.
  Real* orbital_gradients;
  MoveCounts* moves;
  const WalkerId* identities;

  [[nodiscard]] SPLITQMC_HD std::int64_t index(std::int64_t walker, int electron) const {
    assert(walker >= 0 && electron >= 0 && electron < layout.electrons);
    return walker * layout.electrons + electron;
  }
  [[nodiscard]] SPLITQMC_HD int walker_of(std::int64_t index) const {
    return static_cast<int>(index) / layout.electrons;
  }
  [[nodiscard]] SPLITQMC_HD int electron_of(std::int64_t index) const {
    return static_cast<int>(index) % layout.electrons;
  }
  [[nodiscard]] SPLITQMC_HD Particles<Real> particles(std::int64_t walker) const {
    return {fractions + 3 * index(walker, 0), layout.electrons};
  }
  template <class Value>
  [[nodiscard]] SPLITQMC_HD Value* row(std::int64_t index) const {
    return reinterpret_cast<Value*>(inverse + index * layout.row_reals);
  }
  template <class Value>
  [[nodiscard]] SPLITQMC_HD Value* gradients(std::int64_t index) const {
    assert(layout.has_gradients());
    return reinterpret_cast<Value*>(orbital_gradients + layout.derivative_rows() * index * layout.row_reals);
  }
  SPLITQMC_HD void place(std::int64_t walker, int electron, Vec3d position) const {
    positions[index(walker, electron)] = position;
    particles(walker).set(electron, cell.fractions_of(position));
  }
};

/// Owns the walkers' arrays, one for each field of Walkers, and copies and packs whole walkers.
class WalkerStore final : public WalkerSlots {
 public:
  /// reserve() refuses more than `most_walkers`, whose electrons or quadrature points would overflow an int.
  WalkerStore(Device& device, const WalkerLayout& layout, const Cell& cell, int most_walkers);

  [[nodiscard]] static MemoryUse memory(const WalkerLayout& layout);
  [[nodiscard]] const WalkerLayout& layout() const { return layout_; }
  [[nodiscard]] int capacity() const { return capacity_; }
  /// Replaces the walkers by ones that have these positions, and zeros for the rest.
  void reset(std::span<const Vec3d> positions);
  /// Sets all that these walkers hold to zero, except for their positions.
  void keep_only_positions(Range slots);

  [[nodiscard]] int size() const override { return size_; }
  void reserve(int walkers) override;
  void resize(int walkers) override;
  void set_identities(std::span<const WalkerId> identities) override;
  [[nodiscard]] std::vector<Vec3d> positions() const override;
  void copy(std::span<const SlotCopy> copies) override;
  [[nodiscard]] std::size_t packed_walker_bytes() const override { return memory(layout_).bytes_per_walker; }
  std::span<const std::byte> pack(std::span<const int> slots) override;
  std::span<std::byte> inbox(int walkers) override;
  void unpack(std::span<const int> slots) override;
  std::vector<std::span<std::byte>> memory_of(int slot, Cargo cargo) override;

  template <class Real>
  [[nodiscard]] Walkers<Real> view() const {
    return {layout_,
            CellView<Real>::of(cell_),
            data<Vec3d>(Field::positions),
            data<Real>(Field::fractions),
            data<Real>(Field::inverse),
            data<Real>(Field::gradients),
            data<MoveCounts>(Field::moves),
            identities_.data()};
  }

 private:
  enum class Field : std::uint8_t { gradients, inverse, positions, fractions, moves };
  static constexpr int field_count = 5;

  /// One field of all the walkers.
  struct Array {
    std::int64_t walker_bytes;
    Buffer<std::byte> buffer;

    [[nodiscard]] std::byte* slot(int walker) const { return buffer.data() + walker * walker_bytes; }
  };

  static std::array<std::int64_t, field_count> field_bytes(const WalkerLayout& layout);
  template <class T>
  [[nodiscard]] T* data(Field field) const {
    return reinterpret_cast<T*>(arrays_[static_cast<int>(field)].buffer.data());
  }
  void grow(Array& array, int walkers);
  [[nodiscard]] std::vector<Copy> packing_copies(std::span<const int> slots, std::byte* packed,
                                                 bool outward) const;

  Device& device_;
  WalkerLayout layout_;
  Cell cell_;
  int most_walkers_;
  std::vector<Array> arrays_;
  Buffer<WalkerId> identities_;
  Buffer<std::byte> box_;
  int size_ = 0;
  int capacity_ = 0;
};

}  // namespace splitqmc
