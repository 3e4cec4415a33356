// How many crowds a sweep is divided into, and whether their moves are replayed from a recording.
#pragma once

#include <cstdint>
#include <optional>

namespace splitqmc {

/// What the environment asks of a sweep. What it leaves empty is chosen from the size of the work.
struct PipelineSettings {
  std::optional<int> crowds;   ///< SPLITQMC_CROWDS
  std::optional<bool> graphs;  ///< SPLITQMC_GRAPHS

  static PipelineSettings from_environment();
};

inline constexpr int most_crowds = 16;

/// What decides how a sweep is best pipelined.
struct SweepWork {
  int walkers = 0;
  int rows = 0;  ///< of the larger determinant
  bool on_gpu = false;
  bool split = false;  ///< whether orbitals come from other GPUs or ranks
  bool slow_link = false;
  bool recordable = true;
};

/// With few walkers, a move's latency is what counts. Both Jastrow sums are then made while the orbitals are
/// being evaluated, supposing that the move will be accepted.
enum class MoveTiming : std::uint8_t {
  after_orbitals,
  starts_early,  ///< one kernel starts before the table's has ended
  sums_ahead,    ///< one kernel makes the sums while other streams evaluate, and...
  sums_made      ///< ...a second does the rest
};

/// The crowds for many walkers without a slow link, by the rows of the larger determinant.
int overlapping_crowds(int rows);

int choose_crowds(const PipelineSettings& settings, const SweepWork& work);
bool choose_graphs(const PipelineSettings& settings, const SweepWork& work);
/// Returns any timing but `sums_made`.
MoveTiming choose_timing(const SweepWork& work, std::int64_t crowds, bool graphs);

}  // namespace splitqmc
