// Counts the bytes that the calls on a split table move, whichever transport moves them.
#pragma once

#include <memory>
#include <utility>

#include "orbitals/orbital_table.hpp"
#include "tables/planner/traffic.hpp"

namespace splitqmc {

/// This table passes each call on to a split table, and adds the bytes that it moves to a total.
class CountedTable final : public OrbitalTable {
 public:
  CountedTable(std::unique_ptr<OrbitalTable> table, ForeignSlices foreign, Traffic& total,
               bool through_host = false)
      : table_(std::move(table)), foreign_(foreign), total_(total), through_host_(through_host) {}

  void start_evaluation(Device& device, const Evaluation& evaluation) override {
    table_->start_evaluation(device, evaluation);
  }

  void evaluate(Device& device, const Evaluation& evaluation) override {
    if (!repeating_) count(foreign_.evaluation(evaluation.count, evaluation.derivatives));
    table_->evaluate(device, evaluation);
  }
  void start_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) override {
    table_->start_ratios(device, rows, requests);
  }
  void evaluate_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) override {
    if (const RatioCounts counts = RatioCounts::of(requests); counts.points > 0)
      count(foreign_.request(rows.count, counts));
    table_->evaluate_ratios(device, rows, requests);
  }
  [[nodiscard]] std::unique_ptr<Projector> make_projector(Device& stream) override {
    return std::make_unique<CountedProjector>(*this, table_->make_projector(stream));
  }
  std::int64_t keep_gradients(std::int64_t keys) override { return table_->keep_gradients(keys); }

  void begin_repeats(std::int64_t points, Derivatives derivatives, std::int64_t calls) override {
    count(foreign_.evaluation(points * calls, derivatives));
    repeating_ = true;
    table_->begin_repeats(points, derivatives, calls);
  }
  void end_repeats() override {
    repeating_ = false;
    table_->end_repeats();
  }

  [[nodiscard]] std::int64_t agree_on_calls(std::int64_t calls) override {
    return table_->agree_on_calls(calls);
  }
  [[nodiscard]] Memory evaluation_memory() const override { return table_->evaluation_memory(); }
  [[nodiscard]] bool independent() const override { return table_->independent(); }

  [[nodiscard]] bool has_slow_link() const override { return table_->has_slow_link(); }
  [[nodiscard]] bool recordable() const override { return table_->recordable(); }
  [[nodiscard]] std::unique_ptr<OrbitalTable> make_channel(Device& stream) override {
    std::unique_ptr<OrbitalTable> channel = table_->make_channel(stream);
    // Ranks that share one GPU evaluate all the slices directly, so their table needs no channel.
    if (!channel) return nullptr;
    return std::make_unique<CountedTable>(std::move(channel), foreign_, total_, through_host_);
  }

 private:
  /// Projections may be replayed from a recording, so those of a determinant are all counted at its start.
  class CountedProjector final : public Projector {
   public:
    CountedProjector(CountedTable& table, std::unique_ptr<Projector> projector)
        : table_(table), projector_(std::move(projector)) {}

    [[nodiscard]] int partial_sums() const override { return projector_->partial_sums(); }
    [[nodiscard]] Memory memory() const override { return projector_->memory(); }
    void begin(int walkers, int electrons, int reals_per_value) override {
      table_.count(table_.foreign_.projections(walkers, electrons, reals_per_value));
      projector_->begin(walkers, electrons, reals_per_value);
    }
    void end() override { projector_->end(); }
    void start(const Projection& projection) override { projector_->start(projection); }
    void project(const Projection& projection) override { projector_->project(projection); }

   private:
    CountedTable& table_;
    std::unique_ptr<Projector> projector_;
  };

  void count(Traffic traffic) {
    // A message that goes through the host is copied once to it and once from it.
    if (through_host_) traffic.staged = 2 * (traffic.to_slices + traffic.from_slices);
    total_ = total_ + traffic;
  }

  std::unique_ptr<OrbitalTable> table_;
  ForeignSlices foreign_;
  Traffic& total_;
  bool through_host_;
  bool repeating_ = false;
};

}  // namespace splitqmc
