#include "backends/engine.hpp"

#include <fmt/format.h>

#include <utility>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/placed_tables.hpp"
#include "base/core/environment.hpp"
#include "base/core/error.hpp"
#include "cuda/gpu_backend.hpp"
#include "physics/batch/batch_memory.hpp"

namespace splitqmc {
namespace {

Model with_gradients(Model model, Gradients gradients) {
  model.gradients = gradients;
  return model;
}

/// manual/split-tables.md lists the values of the variable.
std::optional<Gradients> gradients_asked() {
  const std::optional<int> number = environment_integer("SPLITQMC_STORE_GRADIENTS", 0, 3);
  if (!number) return std::nullopt;
  return std::array{Gradients::nowhere, Gradients::in_walkers, Gradients::beside_table,
                    Gradients::with_laplacians}
      .at(*number);
}

/// Collective. Gradients that stay beside the slices need not cross a slow link. Walkers move between ranks,
/// so all must choose alike.
Gradients gradients_for(const Communicator& ranks, const TablePlan& plan, const OrbitalTable& table,
                        const Log& log) {
  const bool slow_link = ranks.any(table.has_slow_link());
  if (!plan.stores_gradients) return Gradients::nowhere;
  if (const std::optional<Gradients> asked = gradients_asked()) return *asked;
  if (!slow_link) return plan.laplacian_bytes > 0 ? Gradients::with_laplacians : Gradients::in_walkers;
  log.info("  The gradients of the orbitals stay beside the slices, to spare the links");
  return Gradients::beside_table;
}

Rehearsal rehearsal_asked() {
  const Rehearsal rehearsal{environment_integer("SPLITQMC_REHEARSE", 0, 64).value_or(0),
                            environment_integer("SPLITQMC_REHEARSE_LINK", 0, 1) == 1};
  if (rehearsal.link && rehearsal.slices == 0)
    throw InputError(
        "SPLITQMC_REHEARSE_LINK=1 needs a rehearsal. Set SPLITQMC_REHEARSE to the number of slices, or unset "
        "both.");
  return rehearsal;
}

void check_rehearsal(const Topology& topology, const TableRequest& request, const TablePlan& plan) {
  if (topology.ranks.size() > 1 || request.transport)
    throw InputError(
        "SPLITQMC_REHEARSE makes one rank stand for a whole node. Run it on one rank and without "
        "--transport, or unset that variable.");
  if (plan.host_bytes_per_rank > 0)
    throw InputError(
        "SPLITQMC_REHEARSE needs the whole table on one GPU, and part of this one would stay on the host. "
        "Rehearse with fewer walkers or a lower meshfactor, and without Spline_Size_Limit_MB.");
}

/// Collective. Adds what the environment asks for to the model's workload.
Workload workload_of(const Communicator& ranks, const Model& model, const EngineOptions& options) {
  Workload work = splitqmc::workload_of(model, options.estimators);
  work.rehearsed_slices = ipc_options_asked(ranks).stream_per_slice ? ranks.size() : 0;
  work.rehearsed_slices = std::max(work.rehearsed_slices, rehearsal_asked().slices);
  return work;
}

TableOptions table_options(const Communicator& ranks, const Model& model, const EngineOptions& options) {
  TableOptions tables = ipc_options_asked(ranks);
  tables.hashed_names = true;
  tables.rehearsal = rehearsal_asked();
  if (!options.saved_tables) return tables;
  for (const OrbitalSet& set : model.all_orbitals()) {
    const TableLayout& shape = set.shape;
    tables.files.push_back(*options.saved_tables / fmt::format("spline_table.tw{}.set{}.{}x{}.f{}.h5",
                                                               model.twist, tables.files.size(),
                                                               set.kind->file_label(), shape.width(),
                                                               8 * bytes_of(shape.precision)));
  }
  return tables;
}

std::unique_ptr<WalkerBatch> make_batch(const Model& model, const PlacedTables& placed) {
#if SPLITQMC_HAVE_CUDA
  if (placed.device().is_gpu()) return make_gpu_batch(placed.device(), model, placed.set().tables());
#endif
  return make_cpu_batch(placed.device(), model, placed.set().tables());
}

/// The Engine that carries out a TablePlan.
class PlannedEngine final : public Engine {
 public:
  PlannedEngine(const Communicator& ranks, const Topology& topology, TablePlan plan, const Model& model,
                const EngineOptions& options, const Log& log)
      : plan_(std::move(plan)),
        sets_(model.all_orbitals()),
        placed_(place_tables(ranks, {topology, workload_of(ranks, model, options), options.request}, plan_,
                             sets_, table_options(ranks, model, options), log)),
        gradients_(gradients_for(ranks, plan_, *placed_.set().tables().front(), log)),
        batch_(ranks.run_and_share_errors(
            [&] { return make_batch(with_gradients(model, gradients_), placed_); })) {}

  [[nodiscard]] BackEnd back_end() const override { return plan_.back_end; }
  [[nodiscard]] WalkerBatch& batch() override { return *batch_; }
  [[nodiscard]] PeerExchange& peers() override { return placed_.peers(); }
  [[nodiscard]] int filling_walkers_per_rank() const override { return plan_.filling_walkers; }
  [[nodiscard]] int walker_limit_per_rank() const override {
    const std::int64_t unused = gradients_ == Gradients::with_laplacians ? 0 : plan_.laplacian_bytes;
    return static_cast<int>(plan_.walker_limit * plan_.bytes_per_walker / (plan_.bytes_per_walker - unused));
  }
  [[nodiscard]] TableReport table_report() const override { return placed_.set().report(); }
  [[nodiscard]] Traffic take_traffic() override { return placed_.set().take_traffic(); }

 private:
  TablePlan plan_;
  std::vector<OrbitalSet> sets_;
  PlacedTables placed_;
  Gradients gradients_;
  std::unique_ptr<WalkerBatch> batch_;
};

/// All ranks plan from the same numbers, so they agree without talking, on a refusal too.
TablePlan logged_plan(const Communicator& ranks, const Topology& topology, const Model& model,
                      const EngineOptions& options, const Log& log) {
  TablePlan plan = make_plan(topology, workload_of(ranks, model, options), options.request);
  log_plan(plan, log);
  if (const Rehearsal rehearsal = rehearsal_asked(); rehearsal.slices > 0) {
    check_rehearsal(topology, options.request, plan);
    log.info(fmt::format(
        "  Rehearsing a split into {} on this one device, {}", counted(rehearsal.slices, "slice"),
        rehearsal.link ? "with every message sent through host memory" : "with no link between them"));
  }
  return plan;
}

}  // namespace

Workload workload_of(const Model& model, MemoryUse estimators) {
  const auto memory_with = [&](Gradients gradients) {
    return batch_memory(with_gradients(model, gradients));
  };
  const std::optional<Gradients> asked = gradients_asked();
  // Where the gradients go is settled only once the links have been timed. Both places take about as much.
  const MemoryUse usual =
      std::ranges::max({memory_with(Gradients::in_walkers), memory_with(Gradients::beside_table)}, {},
                       &MemoryUse::bytes_per_walker);
  Workload work{.electrons = model.electrons,
                .batch = (asked ? memory_with(*asked) : usual) + estimators,
                .nonlocal_points_per_walker = quadrature_points_per_walker(model),
                .reals_per_value = model.complex_orbitals ? 2 : 1,
                .basis_tables = static_cast<int>(model.basis_orbitals.size()),
                .stores_gradients = asked != Gradients::nowhere};
  for (const OrbitalSet& set : model.all_orbitals()) work.shapes.push_back(set.shape);
  if (asked) return work;
  work.droppable_bytes =
      std::max<std::int64_t>(usual.bytes_per_walker - memory_with(Gradients::nowhere).bytes_per_walker, 0);
  work.laplacian_bytes = std::max<std::int64_t>(
      memory_with(Gradients::with_laplacians).bytes_per_walker - usual.bytes_per_walker, 1);
  return work;
}

std::unique_ptr<Engine> make_engine(const Communicator& ranks, const RankResources& resources,
                                    const Model& model, const EngineOptions& options, const Log& log) {
  const Topology topology = gather_topology(ranks, resources);
  return std::make_unique<PlannedEngine>(ranks, topology, logged_plan(ranks, topology, model, options, log),
                                         model, options, log);
}

void check_plan(const Communicator& ranks, const RankResources& resources, const Model& model,
                const EngineOptions& options, const Log& log) {
  logged_plan(ranks, gather_topology(ranks, resources), model, options, log);
}

}  // namespace splitqmc
