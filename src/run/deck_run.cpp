#include "run/deck_run.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <tuple>

#include "backends/host_memory.hpp"
#include "base/io/files.hpp"
#include "base/mpi/threads.hpp"
#include "drivers/optimisation/history.hpp"
#include "run/checkpoint/fingerprint.hpp"
#include "run/checkpoint/restart_files.hpp"
#include "run/output/block_averages.hpp"
#include "run/output/earlier_results.hpp"
#include "run/section_run.hpp"

namespace splitqmc {
namespace {

Calculation read_calculation(const Job& job) {
  Calculation calculation = job.ranks.run_and_share_errors([&] {
    Calculation read{.deck = read_deck(job.deck_path, job.options.read, job.log)};
    read.model = build_model(read.deck, job.options.model, job.log, *job.orbital_files);
    // Only a checkpoint needs these, and they read the orbitals.
    if (job.ranks.is_root() && (!job.options.dry_run || job.options.resume)) {
      read.system = system_fingerprint(read.deck, read.model, *job.orbital_files);
      read.system_parts = part_fingerprints(read.deck, read.model, *job.orbital_files);
    }
    return read;
  });
  calculation.prefix = calculation.deck.project.id;
  if (job.ensemble_index) calculation.prefix += Calculation::numbered(".g", *job.ensemble_index);
  job.log.info(fmt::format("Read {}", job.deck_path));
  for (const std::string& line : summary_lines(calculation.model)) job.log.info("  " + line);
  return calculation;
}

/// Jobs with other project ids may be writing the same files.
void write_band_info(const Job& job, const Calculation& calculation) {
  for (const BandInfoFile& file : band_info_files(calculation.model, job.ensemble_index.value_or(0)))
    replace_shared_file(file.name,
                        [&](const std::string& temporary) { append_to_file(temporary, file.text); });
}

/// Collective. The root gets the lock. Taking it also shows, before any work, that the folder is writable.
std::unique_ptr<LockFile> lock_output(const Job& job, const Calculation& calculation) {
  std::unique_ptr<LockFile> lock;
  job.ranks.on_root([&] {
    check_output_folder(job, calculation);
    warn_if_input_is_overwritten(calculation, job.log);
    if (job.options.dry_run) return;
    lock = std::make_unique<LockFile>(calculation.prefix + ".lock");
    mark_report_failed(calculation.report_path().c_str());  // if it says running, its job was killed
  });
  return lock;
}

void dry_run(const Job& job, const Calculation& calculation, const EngineOptions& options,
             PlanContext context) {
  check_plan(job.ranks, job.resources, calculation.model, options, job.log);
  context.on_cpu = job.resources.gpu < 0 || options.request.back_end == BackEnd::cpu;
  for (const SectionPlan& plan : plan_sections(calculation.deck, context)) job.log.info(describe(plan));
  job.log.info("Dry run: no fault was found, and nothing was written");
}

Ending report_stop(const Job& job, const Calculation& calculation, const RunReport& report) {
  job.ranks.on_root([&] { write_status(job, calculation, report, "stopped"); });
  job.log.info(
      fmt::format("Stopped {}. To carry on, run the same command with --resume.",
                  job.stop_request() == StopRequest::none ? "to keep within max_seconds" : "by a signal"));
  return Ending::stopped;
}

/// Gives the model and the walkers the parameters of the latest iteration. The first starts from the deck's,
/// where lists that share an id take those of the first such list.
void adopt_optimised_parameters(RunState& run) {
  Calculation& calculation = run.calculation;
  std::vector<double>& parameters = run.progress.optimisation.parameters;
  if (parameters.empty() && calculation.deck.sections[run.progress.section].optimises())
    parameters = values_of(calculation.model.jastrow.parameters());
  if (parameters.empty()) return;
  set_jastrow_parameters(calculation.model, calculation.deck, named(calculation.model.jastrow, parameters));
  run.job.ranks.run_and_share_errors([&] { run.engine.batch().set_jastrow(calculation.model.jastrow); });
}

/// `walkers` are the root's: those of the section before, of a checkpoint or of <mcwalkerset>.
SectionPlan begin_section(RunState& run, const WalkerSet& walkers) {
  const Communicator& ranks = run.job.ranks;
  const Calculation& calculation = run.calculation;
  RunProgress& progress = run.progress;
  const PlanContext context{
      .ranks = ranks.size(),
      .threads = ranks.max(thread_count()),
      .inherited_walkers = ranks.max(walkers.size()),
      .filling_walkers = std::int64_t{run.engine.filling_walkers_per_rank()} * ranks.size(),
      .on_cpu = run.engine.back_end() == BackEnd::cpu};
  SectionPlan plan = plan_section(calculation.deck, progress, context);
  progress.steps_per_block = plan.steps;
  progress.target_walkers = plan.target_walkers;
  run.job.log.info(describe(plan));
  run.report.current_section = settings_of(plan);
  run.report_is_behind = true;
  run.update_report();

  adopt_optimised_parameters(run);
  run.population.make_room(plan.walkers);
  if (progress.within_section()) {
    run.job.log.info(progress.begun ? fmt::format("  Resuming after block {}", progress.block)
                                    : fmt::format("  Resuming after sweep {} of the {} that open the section",
                                                  progress.sweep, plan.warmup_sweeps));
    run.population.place(walkers);
  } else if (context.inherited_walkers > 0) {
    run.population.place(ranks.is_root() ? resampled(walkers, plan.walkers) : WalkerSet());
  } else {
    const SweepKey key = sweep_key(calculation.model, run.job.ensemble_index, plan, progress);
    run.population.create(plan.walkers, [&](WalkerId walker) {
      return starting_positions(calculation.model, calculation.deck, key, walker);
    });
  }
  return plan;
}

/// Returns false if the run is to stop before the next section.
bool end_section(RunState& run, const SectionFiles& files) {
  const std::vector<SectionInput>& sections = run.calculation.deck.sections;
  const SectionInput& ended = sections[run.progress.section];
  run.progress = {.seed = run.progress.seed,
                  .section = run.progress.section + 1,
                  .target_walkers = run.progress.target_walkers,
                  .optimisation = std::move(run.progress.optimisation)};
  run.keep_save_point();
  const bool finished = run.progress.section == std::ssize(sections);
  const bool stops = !finished && (run.job.stop_request() != StopRequest::none ||
                                   lacks_time(run.job, run.calculation.deck, ended, 0));
  run.report.current_section.reset();
  // A checkpoint must not stay within this section, whose journal is about to go. A finished run always gets
  // one, or --resume would run it again.
  if (finished || stops || run.checkpoint_is_within_section ||
      (ended.checkpoint >= 0 && run.may_rewrite(run.since_checkpoint))) {
    run.save(nullptr, finished || stops);
  } else if (ended.checkpoint >= 0) {
    const WalkerSet walkers = run.population.gather(run.save_point->walkers);
    run.write([&] { write_walker_files(run.calculation, run.progress, walkers, false); });
  }
  run.write([&] {
    files.remove_journal();
    if (finished) write_status(run.job, run.calculation, run.report, "finished");
  });
  return !stops;
}

Ending run_sections(RunState& run, Checkpoint start) {
  WalkerSet walkers = std::move(start.walkers);
  while (true) {
    SectionRun section(run, begin_section(run, std::exchange(walkers, {})));
    if (section.run(std::exchange(start.block_rows, {})) == Ending::stopped) return Ending::stopped;
    if (!end_section(run, section.files())) return Ending::stopped;
    if (run.progress.section == std::ssize(run.calculation.deck.sections)) return Ending::finished;
    walkers = run.population.gather(run.save_point->walkers);
  }
}

/// Tells the caller that there are walkers to lose, for as long as it lives.
class HasWalkers {
 public:
  explicit HasWalkers(StopControl& stop) : stop_(stop) { stop_.set_has_walkers(true); }
  ~HasWalkers() { stop_.set_has_walkers(false); }
  HasWalkers(const HasWalkers&) = delete;
  HasWalkers& operator=(const HasWalkers&) = delete;
  HasWalkers(HasWalkers&&) = delete;
  HasWalkers& operator=(HasWalkers&&) = delete;

 private:
  StopControl& stop_;
};

/// Collective. `sections` are the root's.
RunResult result_of(const Job& job, const Calculation& calculation, Ending ending,
                    const std::vector<std::string>& sections) {
  RunResult result{.ending = ending, .report_path = calculation.report_path()};
  job.ranks.on_root([&] {
    for (const std::string& section : sections) result.sections.push_back(section_result(section));
  });
  job.ranks.broadcast(result.sections);
  return result;
}

/// On the root, while an exception is on its way.
void report_failure(const Job& job, const Calculation& calculation, const RunReport& report) {
  try {
    write_status(job, calculation, report, "failed");
  } catch (const std::exception& error) {
    mark_report_failed(calculation.report_path().c_str());
    job.log.info(error.what());
  }
  if (std::filesystem::exists(calculation.checkpoint_path()))
    job.log.info(fmt::format("The last good state is in {}", calculation.checkpoint_path()));
}

Ending run_and_report(RunState& run, Checkpoint start) {
  const Job& job = run.job;
  const HasWalkers has_walkers(*job.stop);
  run.write([&] { clear_earlier_results(run.calculation, run.progress, job.log); });
  job.watch_report(run.calculation.report_path());
  try {
    run.write([&] { write_status(job, run.calculation, run.report, "running"); });
    if (run_sections(run, std::move(start)) == Ending::finished) return Ending::finished;
    return report_stop(job, run.calculation, run.report);
  } catch (const std::exception&) {
    if (job.ranks.is_root() && !run.lock->is_lost()) report_failure(job, run.calculation, run.report);
    throw;
  }
}

/// Returns the report as it stands at `start`, before this job has run anything.
RunReport report_so_far(const Job& job, const Deck& deck, const PlanContext& context,
                        const Checkpoint& start) {
  RunReport report{.id = deck.project.id,
                   .deck = job.deck_path,
                   .seed = start.progress.seed,
                   .ranks = job.ranks.size(),
                   .threads = thread_count()};
  const std::vector<SectionPlan> plans = plan_sections(deck, context);
  for (const std::string& section : start.section_reports)
    report.sections.push_back(
        with_warmup_steps(section, settings_of(plans.at(report.sections.size())).warmup_steps));
  if (start.progress.within_section())
    report.current_section = settings_of(plan_section(deck, start.progress, context));
  return report;
}

/// A deck without sections is run for the table that it saves. It leaves the results of its id alone.
void build_table_only(const Job& job, const Calculation& calculation) {
  const EngineOptions options = engine_options(calculation.deck, calculation.model, job.options.request, {});
  if (job.options.dry_run) return dry_run(job, calculation, options, {});
  job.ranks.on_root([&] { write_band_info(job, calculation); });
  std::ignore = make_engine(job.ranks, job.resources, calculation.model, options, job.log);
}

}  // namespace

RunResult run(const Communicator& ranks, const std::string& deck_path, const RunOptions& options,
              const Log& log, std::shared_ptr<StopControl> stop) {
  share_cores(ranks);
  ranks.run_and_share_errors(require_address_space);
  return run_deck({.ranks = ranks,
                   .resources = assign_gpu(ranks, options.request.back_end),
                   .options = options,
                   .deck_path = deck_path,
                   .log = log,
                   .stop = std::move(stop)});
}

RunResult run_deck(const Job& job) {
  const Stopwatch since_start;
  Calculation calculation = read_calculation(job);
  const Deck& deck = calculation.deck;
  if (deck.sections.empty()) {
    build_table_only(job, calculation);
    return {};
  }
  const std::unique_ptr<LockFile> lock = lock_output(job, calculation);
  Checkpoint start = find_start(job, calculation);
  if (start.progress.section == std::ssize(deck.sections)) {
    job.ranks.on_root([&] {
      if (!job.options.dry_run) mark_report_finished(calculation.report_path(), start.section_reports);
    });
    job.log.info(
        fmt::format("{} is that of a finished run: nothing is left to do", calculation.checkpoint_path()));
    return result_of(job, calculation, Ending::skipped, start.section_reports);
  }
  const PlanContext context{.ranks = job.ranks.size(),
                            .threads = job.ranks.max(thread_count()),
                            .inherited_walkers = job.ranks.max(start.walkers.size())};
  const EngineOptions options =
      engine_options(deck, calculation.model, job.options.request, context, start.progress);
  if (job.options.dry_run) {
    dry_run(job, calculation, options, context);
    return {};
  }

  job.ranks.on_root([&] { write_band_info(job, calculation); });
  RunReport report = report_so_far(job, deck, context, start);
  report.system = system_json(deck, calculation.model);
  job.ranks.on_root([&] {
    report.earlier_sections =
        read_sections_before(calculation.report_path(), deck.project.series, report.system);
  });
  // The signal or the limit may have come while the twist before this one was ending.
  const bool is_late = job.has_run_a_deck && lacks_time(job, deck, deck.sections[start.progress.section], 0);
  if (is_late || job.stop_request() != StopRequest::none) {
    job.ranks.on_root([&] { clear_earlier_results(calculation, start.progress, job.log); });
    return result_of(job, calculation, report_stop(job, calculation, report), report.sections);
  }

  std::unique_ptr<Engine> engine;
  try {
    engine = make_engine(job.ranks, job.resources, calculation.model, options, job.log);
  } catch (const std::exception&) {
    // A fresh run has changed nothing yet, but a script would submit a stopped one again and again.
    if (job.ranks.is_root() && is_resumed(start.progress)) report_failure(job, calculation, report);
    throw;
  }
  if (job.options.timers) engine->batch().timer().enable();
  report.back_end = engine->back_end();
  report.table = engine->table_report();
  report.startup_s = (job.ensemble_index ? since_start : job.since_launch).seconds();
  job.log.info(fmt::format("Ready after {:.2f} s; seed {}", report.startup_s, report.seed));
  RunState run{job,
               calculation,
               lock.get(),
               *engine,
               Population(job.ranks, engine->batch(), engine->peers(),
                          {.walker_limit = engine->walker_limit_per_rank(),
                           .electrons = calculation.model.electron_count(),
                           .costs = transit_costs(engine->back_end() != BackEnd::cpu, report.table.transport,
                                                  calculation.model.electron_count(),
                                                  engine->batch().slots().packed_walker_bytes(),
                                                  calculation.model.walker_layout().inverse_bytes())}),
               start.progress,
               std::move(report)};
  run.checkpoint_is_within_section = start.progress.within_section();
  const Ending ending = run_and_report(run, std::move(start));
  return result_of(job, calculation, ending, run.report.sections);
}

}  // namespace splitqmc
