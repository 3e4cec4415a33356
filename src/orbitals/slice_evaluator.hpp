// What the evaluators of all kinds of orbitals have in common.
#pragma once

#include <vector>

#include "base/device/buffer.hpp"
#include "orbitals/kept_gradients.hpp"
#include "orbitals/orbital_table.hpp"

namespace splitqmc {

/// A table that evaluates some adjacent slices on the processor that holds them, and involves no other rank.
class SliceEvaluator : public OrbitalTable {
 public:
  SliceEvaluator(Device& device, const TableLayout& shape, std::vector<Slice> slices);

  [[nodiscard]] std::unique_ptr<Projector> make_projector(Device& stream) final;
  std::int64_t keep_gradients(std::int64_t keys) final;
  [[nodiscard]] std::int64_t agree_on_calls(std::int64_t calls) final { return calls; }
  [[nodiscard]] bool independent() const final { return true; }

 protected:
  [[nodiscard]] std::span<const Slice> slices() const { return slices_; }

 private:
  class DirectProjector;

  /// Queues the kernel of this kind of orbitals, for any stage but the closing.
  virtual void project(Device& stream, const Projection& projection, int partial_sums,
                       const KeptGradients& kept) = 0;

  Device& device_;
  std::vector<Slice> slices_;
  Precision precision_;
  int partial_sums_ = 0;
  double share_of_keys_ = 1;
  KeptGradients kept_;
  Buffer<KeptGradients::Note> notes_{device_};
  Buffer<std::byte> gradients_{device_};
};

}  // namespace splitqmc
