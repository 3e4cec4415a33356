// Evaluations of whole orbital rows over the ipc transport.
#pragma once

#include "tables/transport/ipc_links.hpp"

namespace splitqmc {

/// One stream's evaluations. Each GPU reads the points from the home GPU's memory, and writes its orbitals
/// straight into it.
class IpcEvaluations {
 public:
  IpcEvaluations(Device& home, const IpcSlices& slices) : home_(home), slices_(slices), fork_(home, slices) {}

  /// Allocates what an evaluation of this size needs, so that it can be recorded.
  void reserve(std::int64_t points, Derivatives derivatives);
  void start(const Evaluation& evaluation);
  /// Starts the evaluation too, if that has not been done.
  void finish(const Evaluation& evaluation);

 private:
  void send_points_to_host(const Evaluation& evaluation);

  Device& home_;
  const IpcSlices& slices_;
  IpcFork fork_;
  bool is_started_ = false;
};

}  // namespace splitqmc
