#include "drivers/dmc.hpp"

#include <fmt/format.h>

#include "base/core/error.hpp"
#include "base/numerics/series.hpp"
#include "drivers/trial_energy.hpp"

namespace splitqmc {

void DmcDriver::begin() {
  // This measurement follows no step, so it must not count towards a walker being stuck.
  const StepSums all = sampler_.sum_over_ranks(
      sampler_.measure({}, [](WalkerRecord& walker, double) { walker.idle_steps = -1; }));
  at_.progress.trial_energy = starting_trial_energy(at_.plan, at_.model.electron_count(), all.energies);
}

Step DmcDriver::step() {
  const SectionPlan& plan = at_.plan;
  RunProgress& progress = at_.progress;
  const bool branches = progress.step > 0 && !plan.input.disable_branching;
  sampler_.sweep(plan.moves);
  at_.batch.start_measuring(sampler_.key(), plan.tmoves);
  if (branches) draw_branching_numbers();  // here, while a GPU is busy with the energies

  const BranchingFactor weight = branching_factor(progress.trial_energy, plan);
  StepSums mine = sampler_.measure(plan.tmoves, [&](WalkerRecord& walker, double energy) {
    walker.weight *= weight.factor(energy, walker.energy);
  });
  sampler_.accumulate_estimators();
  if (branches) choose_multiplicities(mine);
  const StepSums all = sampler_.sum_over_ranks(mine);
  if (all.branching_events > 0) gather_events();  // here, where the ranks have just waited for each other

  if (plan.tmoves.kind != TMoveScheme::none) {
    at_.batch.make_tmoves(sampler_.key(), plan.tmoves);
    at_.clock.end(Phase::tmoves);
  }
  const std::int64_t moved = branches ? branch(all) : 0;

  const EnergyAccumulator& sums = all.energies;
  update_trial_energy(progress.trial_energy, plan, at_.model.electron_count(), progress.step, sums);
  const StepRow row{
      .index = progress.step,
      .energy = sums.mean_energy(),
      .variance = sums.variance(),
      .weight = sums.weight,
      .walkers = sums.walkers,
      .sent_per_rank = static_cast<double>(moved) / at_.ranks.size(),
      .trial_energy = weight.trial,
      .diffusion_efficiency =
          sums.moves.proposed_sq > 0 ? sums.moves.accepted_sq / sums.moves.proposed_sq : 1,
      .living_fraction =
          branches ? static_cast<double>(all.survivors) / static_cast<double>(sums.walkers) : 1};

  const std::int64_t done = ++progress.step;
  if (done == plan.warmup_steps || (done < plan.warmup_steps && recomputes_in_warmup(done))) {
    at_.batch.recompute();
    at_.clock.end(Phase::recompute);
  }
  return {sums, all.stop, row};
}

void DmcDriver::draw_branching_numbers() {
  const SweepKey key = sampler_.key();
  const std::span<const WalkerId> identities = at_.population.identities();
  uniforms_.resize(identities.size());
  for (std::size_t slot = 0; slot < identities.size(); ++slot)
    uniforms_[slot] = uniforms(key, identities[slot], 0, Purpose::branching)[0];
}

void DmcDriver::choose_multiplicities(StepSums& sums) {
  constexpr double largest = 1 << 30;  // far more than fit in memory, which is then what is reported
  const std::span<WalkerRecord> records = at_.population.records();
  const std::span<const WalkerId> identities = at_.population.identities();
  events_.clear();
  std::int64_t offspring = 0;
  std::int64_t survivors = 0;
  for (std::size_t slot = 0; slot < records.size(); ++slot) {
    const int count = static_cast<int>(std::min(largest, records[slot].weight + uniforms_[slot]));
    records[slot].weight = 1;
    if (count != 1) events_.push_back({identities[slot], count});
    offspring += count;
    survivors += count > 0 ? 1 : 0;
  }
  sums.offspring = offspring;
  sums.survivors = survivors;
  sums.branching_events = std::ssize(events_);
  at_.clock.end(Phase::branching);
}

void DmcDriver::gather_events() {
  std::vector<int> counts;
  for (const StepSums& rank : sampler_.sums_by_rank())
    counts.push_back(static_cast<int>(rank.branching_events));
  events_ = at_.ranks.all_gather_v<BranchingEvent>(events_, counts);
  at_.clock.end(Phase::branching);
}

std::int64_t DmcDriver::branch(const StepSums& all) {
  if (all.offspring == 0)
    throw WalkHalted(std::make_exception_ptr(Error(
        fmt::format("{}: the population has died out; its last {} walkers weighed {:.3g} in all. Use more "
                    "walkers, a smaller time step or a longer warm-up.",
                    sampler_.where(), all.energies.walkers, all.energies.weight))));
  try {
    at_.population.make_room(all.offspring);
  } catch (const OutOfMemory& error) {
    throw WalkHalted(std::make_exception_ptr(OutOfMemory(
        fmt::format("{}: the population has outgrown memory (its target is {}): {}. If it is running "
                    "away, use a smaller time step or T-moves.",
                    sampler_.where(), at_.plan.target_walkers, error.what()))));
  }
  std::vector<int> offspring;
  for (const StepSums& rank : sampler_.sums_by_rank()) offspring.push_back(static_cast<int>(rank.offspring));
  const std::int64_t moved = at_.population.branch(events_, std::move(offspring), at_.clock);
  if (at_.wait_for_copies) at_.population.wait_for_transfers();
  at_.clock.end(Phase::branching);
  return moved;
}

std::int64_t DmcDriver::equilibration_blocks(std::span<const double> energies) const {
  const std::int64_t blocks = std::ssize(energies);
  const std::int64_t warmup = (at_.plan.warmup_steps + at_.plan.steps - 1) / at_.plan.steps;
  if (warmup >= blocks) return blocks / 2;
  return std::max(warmup, static_cast<std::int64_t>(equilibration_length(energies)));
}

void DmcDriver::log_remarks(const Log& log) const {
  if (at_.plan.warmup_steps >= at_.progress.step) log.info("  The section ended within its warm-up");
}

}  // namespace splitqmc
