// A sweep: one attempted move of each electron in turn. move_kernels.hpp has the Metropolis test.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "physics/batch/move_kernels.hpp"
#include "physics/batch/panel_buffers.hpp"
#include "physics/batch/pipelining.hpp"
#include "physics/batch/sweep_crowd.hpp"
#include "physics/batch/whole_rows.hpp"

namespace splitqmc {

/// A Sweep keeps the Noise of each electron and a Proposal, besides the memory of its parts.
/// Each crowd has a cuBLAS handle and recordings.
inline MemoryUse sweep_memory(const WalkerLayout& layout) {
  return scratch_per_walker(layout.electrons * sizeof(Noise) + sizeof(Proposal) +
                            sizeof(MoveJastrow<double>)) +
         delayed_update_memory(layout) + panel_basis_memory(layout) +
         MemoryUse{.fixed_bytes =
                       (overlapping_crowds(layout.largest_determinant()) - 1) * (std::int64_t{64} << 20)};
}

/// Sweeps the walkers. For each electron, one kernel evaluates the orbitals at every walker's proposed
/// position, and a MoveStep follows it.
template <class Executor, class Value>
class Sweep {
  using Real = RealOf<Value>;
  using Crowds = std::span<SweepCrowd<Executor>* const>;

 public:
  Sweep(Crowd<Executor>& whole, OrbitalBuffer<Executor, Real>& orbital_buffer,
        const JastrowView<Real>& jastrow)
      : whole_(whole), orbital_buffer_(orbital_buffer), jastrow_(jastrow) {
    if (!layout_.has_gradients())
      panels_.emplace(whole, std::array{&alone_.projector_of(0), &alone_.projector_of(1)});
  }

  void run(const MoveRule& rule, SweepKey key, const Probes<Value>& probes) {
    if (panels_)
      run_with<PanelBasis<Value>>(rule, key, probes);
    else
      run_with<WholeRows<Value>>(rule, key, probes);
  }

 private:
  /// The first half of a table's call sends its points, and the second waits for the results.
  enum class Half : std::uint8_t { first, second };

  template <class Step>
  static constexpr bool projects = std::is_same_v<decltype(Step::determinant), PanelBasis<Value>>;

  template <class Determinant>
  void run_with(const MoveRule& rule, SweepKey key, const Probes<Value>& probes) {
    if (jastrow_.has_triplets())
      run_steps<MoveStep<Value, true, Determinant>>(rule, key, probes);
    else
      run_steps<MoveStep<Value, false, Determinant>>(rule, key, probes);
  }

  template <class Step>
  void run_steps(const MoveRule& rule, SweepKey key, const Probes<Value>& probes) {
    const int count = whole_.size();
    const Walkers<Real> walkers = whole_.template walkers<Real>();
    Noise* noise = noise_.room_for(whole_.electron_count());
    whole_.timer.begin("moves");
    whole_.run.for_each(whole_.electron_count(), DrawNoise{key, std::sqrt(rule.timestep), layout_.electrons,
                                                           walkers.identities, noise});
    std::array<Step, 2> steps;
    for (int spin = 0; spin < 2; ++spin) {
      steps[spin] = {walkers,
                     jastrow_,
                     rule,
                     noise,
                     proposals_.room_for(count),
                     made_sums_.room_for(count),
                     probes,
                     jastrow_.cell.periodic != Vec3<Real>{1, 1, 1}};
      accepted_[spin] = update_.prepare(spin);
      if constexpr (projects<Step>)
        steps[spin].determinant = panels_->prepare(spin);
      else
        steps[spin].determinant = {orbital_buffer_.room_for(count, layout_.derivatives()), accepted_[spin]};
    }

    OrbitalTable& first_table = *whole_.tables.front();
    const SweepWork work{count,
                         layout_.largest_determinant(),
                         whole_.device.is_gpu(),
                         !first_table.independent(),
                         first_table.has_slow_link(),
                         std::ranges::all_of(whole_.tables, &OrbitalTable::recordable)};
    // Phases that overlap cannot be timed apart. Ranks that exchange messages need equally many crowds.
    const bool timed = whole_.timer.enabled();
    const std::vector<SweepCrowd<Executor>*> crowds =
        divide(static_cast<int>(first_table.agree_on_calls(timed ? 1 : choose_crowds(settings_, work))));
    const bool graphs =
        !timed && count > 0 && crowds.front()->recordings[0] && choose_graphs(settings_, work);

    timing_ = choose_timing(work, std::ssize(crowds), graphs);
    std::vector<Device*> streams;
    for (SweepCrowd<Executor>* crowd : crowds)
      if (&crowd->stream != &whole_.device) streams.push_back(&crowd->stream);
    whole_.device.lead(streams);
    for (int spin = 0; spin < 2; ++spin) move_spin(crowds, steps[spin], spin, graphs);
    for (Device* stream : streams) whole_.device.follow(*stream);
  }

  /// Deals the walkers into this many crowds.
  std::vector<SweepCrowd<Executor>*> divide(int count) {
    while (count > 1 && std::ssize(several_) < count) several_.emplace_back(whole_, false);
    std::vector<SweepCrowd<Executor>*> crowds;
    for (int c = 0; c < count; ++c) {
      crowds.push_back(count == 1 ? &alone_ : &several_[c]);
      const auto start = [&](std::int64_t crowd) { return static_cast<int>(whole_.size() * crowd / count); };
      crowds.back()->slots = {start(c), start(c + 1)};
    }
    return crowds;
  }

  template <class Step>
  void move_spin(Crowds crowds, const Step& step, int spin, bool graphs) {
    if (layout_.electrons_of(spin).size() == 0) return;
    for (SweepCrowd<Executor>* crowd : crowds) crowd->begin(layout_, spin);

    if (crowds.size() == 1 && !graphs) {
      // The CPU gives each thread a walker at a time, where the table allows it.
      whole_.run.for_each_walker_range(whole_.size(), whole_.table_of(spin).independent(), [&](Range slots) {
        move_panels(std::array{Part{&alone_, slots}}, step, spin, false);
      });
    } else {
      std::vector<Part> parts;
      for (SweepCrowd<Executor>* crowd : crowds) parts.push_back({crowd, crowd->slots});
      move_panels(parts, step, spin, graphs);
    }
    for (SweepCrowd<Executor>* crowd : crowds) crowd->end(layout_, spin);
  }

  /// Some walkers, and the crowd whose stream moves them.
  struct Part {
    SweepCrowd<Executor>* crowd;
    Range slots;
  };

  template <class Step>
  void move_panels(std::span<const Part> parts, Step step, int spin, bool graphs) {
    const Range electrons = layout_.electrons_of(spin);
    const auto move_panel = [&](Range panel) {
      step.panel = panel;
      if (graphs && panel.size() == update_.panels().back()) {
        for (const Part& part : parts) replay_panel(part, step, spin, panel.first == electrons.first);
        return;
      }
      for (const Part& part : parts) open_panel(part, step);
      decide_panel(parts, step, spin);
      for (const Part& part : parts) close_panel(part, step, spin);
    };
    for_each_panel(electrons, update_.panels(), move_panel, [&](Range panel, Range enclosing) {
      whole_.timer.begin("delayed updates");
      for (const Part& part : parts)
        update_.apply(part.crowd->run, part.crowd->stream, part.slots, panel, enclosing);
    });
  }

  /// Starts a panel, by a launch that is never recorded.
  template <class Step>
  void open_panel(const Part& part, Step step) {
    if constexpr (projects<Step>) {
      whole_.timer.begin("moves");
      step.determinant.slots = part.slots;
      part.crowd->run.for_each(
          std::int64_t{part.slots.size()} * Projection::panel,
          OpenPanel<Value>{step.walkers, step.determinant, step.panel, step.panel_start});
    } else {
      step.electron = step.panel.first - 1;
      launch_move(part, step);
    }
  }

  /// Makes the moves of an open panel. All crowds send their points before any waits for its orbitals.
  template <class Step>
  void decide_panel(std::span<const Part> parts, Step step, int spin) {
    // With projections, even the first proposal needs the table.
    const int first = step.panel.first - (projects<Step> ? 1 : 0);
    for (step.electron = first; step.electron < step.panel.last; ++step.electron) {
      const int stage = step.electron - step.panel.first;
      const bool is_plain = stage < 0 || (timing_ == MoveTiming::starts_early && !step.recorded);
      step.timing = is_plain ? MoveTiming::after_orbitals : timing_;
      for (const Part& part : parts) ask_table(part, step, spin, stage, Half::first);
      if (step.timing == MoveTiming::sums_ahead) {
        for (const Part& part : parts) launch_move(part, step);
        step.timing = MoveTiming::sums_made;
      }
      for (const Part& part : parts) {
        ask_table(part, step, spin, stage, Half::second);
        launch_move(part, step);
      }
    }
    if constexpr (projects<Step>)
      for (const Part& part : parts) ask_table(part, step, spin, Projection::closing, Half::second);
  }

  template <class Step>
  void close_panel(const Part& part, Step step, int spin) {
    if constexpr (projects<Step>) {
      whole_.timer.begin("moves");
      step.determinant.slots = part.slots;
      const ClosePanel<Value> close{step.walkers, step.determinant, accepted_[spin], step.probes, step.panel};
      const std::int64_t items = close.items_of_walker();
      part.crowd->run.for_each_team(part.slots.size() * items, close.packets, close, whole_.size() * items);
    }
  }

  /// Makes the moves of a whole panel by a few calls. The first panel of each sweep is recorded afresh, since
  /// the walkers' number and addresses may have changed.
  template <class Step>
  void replay_panel(const Part& part, Step step, int spin, bool is_first) {
    if (part.slots.size() == 0) return;
    Recording& recording = *part.crowd->recordings[spin];
    step.panel_start = part.crowd->panel_start.room_for(1);
    open_panel(part, step);
    step.recorded = true;
    if (is_first) recording.record([&] { decide_panel({&part, 1}, step, spin); });
    recording.replay();
    close_panel(part, step, spin);
  }

  /// Makes one half of the table's call for a stage of a panel.
  template <class Step>
  void ask_table(const Part& part, Step& step, int spin, [[maybe_unused]] int stage, Half half) {
    whole_.timer.begin("orbitals for moves");
    if constexpr (projects<Step>) {
      step.determinant.slots = part.slots;
      Projection projection = step.determinant.projection(step.walkers, stage);
      projection.starts_early = step.starts_early();
      Projector& projector = part.crowd->projector_of(spin);
      half == Half::second ? projector.project(projection) : projector.start(projection);
    } else {
      Evaluation evaluation = step.determinant.orbital_values.evaluation(part.slots);
      evaluation.starts_early = step.starts_early();
      OrbitalTable& table = part.crowd->table_of(spin);
      half == Half::second ? table.evaluate(part.crowd->stream, evaluation)
                           : table.start_evaluation(part.crowd->stream, evaluation);
    }
  }

  template <class Step>
  void launch_move(const Part& part, Step& step) {
    whole_.timer.begin("moves");
    step.first_walker = part.slots.first;
    if constexpr (projects<Step>) step.determinant.slots = part.slots;
    part.crowd->run.for_each_team(part.slots.size() * step.items_of_walker(), layout_.row_values(), step,
                                  whole_.size());
  }

  Crowd<Executor>& whole_;
  OrbitalBuffer<Executor, Real>& orbital_buffer_;
  const JastrowView<Real>& jastrow_;
  WalkerLayout layout_ = whole_.layout;
  PipelineSettings settings_ = PipelineSettings::from_environment();
  MoveTiming timing_ = MoveTiming::after_orbitals;
  DelayedUpdate<Executor, Value> update_{whole_};
  std::array<AcceptedOrbitals<Value>, 2> accepted_;      ///< by spin
  std::optional<PanelBuffers<Executor, Value>> panels_;  ///< only for projections
  Buffer<Noise> noise_{whole_.device};
  Buffer<Proposal> proposals_{whole_.device};
  Buffer<MoveJastrow<Real>> made_sums_{whole_.device};
  SweepCrowd<Executor> alone_{whole_, true};
  std::deque<SweepCrowd<Executor>> several_;
};

}  // namespace splitqmc
