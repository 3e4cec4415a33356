#include "physics/batch/pipelining.hpp"

#include <algorithm>

#include "base/core/environment.hpp"

namespace splitqmc {

PipelineSettings PipelineSettings::from_environment() {
  const std::optional<int> graphs = environment_integer("SPLITQMC_GRAPHS", 0, 1);
  return {environment_integer("SPLITQMC_CROWDS", 1, most_crowds),
          graphs ? std::optional(*graphs == 1) : std::nullopt};
}

// One crowd's moves fill the gaps in another's orbitals. Small determinants are too quick for that, and the
// products of large ones leave no gaps.
int overlapping_crowds(int rows) { return rows < 32 || rows > 1024 ? 1 : rows > 512 ? 4 : 2; }

int choose_crowds(const PipelineSettings& settings, const SweepWork& work) {
  if (settings.crowds) return *settings.crowds;
  if (!work.on_gpu) return 1;
  if (work.slow_link) return std::clamp(work.walkers / 32, 1, work.recordable ? 4 : 2);
  return work.recordable && work.walkers >= 256 ? overlapping_crowds(work.rows) : 1;
}

bool choose_graphs(const PipelineSettings& settings, const SweepWork& work) {
  return work.recordable && settings.graphs.value_or(work.rows >= (work.split ? 64 : 128));
}

// Several crowds hide each other's latency, unless a slow link adds to it.
MoveTiming choose_timing(const SweepWork& work, std::int64_t crowds, bool graphs) {
  // Without a graph, a further launch would cost a GPU more than it saves. The CPU gains nothing, but takes
  // the split GPU's timing so that tests cover it.
  const bool may_overlap = graphs || (!work.on_gpu && work.split);
  if (!may_overlap || (crowds > 1 && !work.slow_link)) return MoveTiming::after_orbitals;
  return work.split ? MoveTiming::sums_ahead : MoveTiming::starts_early;
}

}  // namespace splitqmc
