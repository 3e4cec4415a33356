// Ratios over the ipc transport.
#pragma once

#include "tables/transport/ipc_links.hpp"
#include "tables/transport/ratio_chunks.hpp"
#include "tables/transport/ratio_message.hpp"

namespace splitqmc {

/// A pipeline takes one chunk at a time to the other GPUs, and its partial ratios back.
class IpcRatioPipeline {
 public:
  /// Packing is brief and other GPUs wait for it, so it goes before the home GPU's own ratios.
  IpcRatioPipeline(Device& home, const IpcSlices& slices)
      : stream_(home.make_stream(Priority::high)),
        precision_(slices.precision),
        links_(*stream_, slices, Priority::normal) {}

  /// The stream on the home GPU that packs the messages, and that the replies join.
  [[nodiscard]] Device& stream() const { return *stream_; }
  void evaluate(const RatioChunk& chunk, const PartialSums& sums);

 private:
  std::unique_ptr<Device> stream_;
  Precision precision_;
  IpcLinks links_;
};

}  // namespace splitqmc
