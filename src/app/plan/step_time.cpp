#include "app/plan/step_time.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace splitqmc {
namespace {

/// This is the measured speed of DMC on one processor, with real orbitals and an unsplit table.
struct MeasuredRate {
  int electrons = 0;
  int walkers = 0;
  double walker_steps_per_second = 0;
};

// These are for one H100 in single precision, and for one core in double precision, by rising electrons.
// A test compares them with the tables of manual/performance.md.
constexpr std::array<MeasuredRate, 8> h100{{{16, 8192, 3'300'000},
                                            {64, 4096, 544'000},
                                            {384, 2048, 34'800},
                                            {512, 1024, 17'800},
                                            {1536, 512, 2'570},
                                            {1728, 256, 1'470},
                                            {6144, 128, 112},
                                            {12288, 32, 14.4}}};
constexpr std::array<MeasuredRate, 2> one_core{{{64, 32, 160}, {512, 4, 4.9}}};

/// On a GPU a move takes this long however few the walkers, as the two rates at 1536 electrons imply.
constexpr double seconds_per_move = 15e-6;
constexpr double double_precision_factor = 1.75;
constexpr double three_body_factor = 1.23;

// These come from the rehearsals and the overflow in manual/split-tables.md.
constexpr double splitting_factor = 1.06;
constexpr double pcie_bytes_per_second = 30e9;
constexpr double slowdown_per_share_on_host = 23;

/// Returns the seconds that each further walker adds, by a power law through the two nearest measurements.
double seconds_per_walker(std::span<const MeasuredRate> rates, int electrons, double move_seconds) {
  const auto own = [&](const MeasuredRate& rate) {
    return 1 / rate.walker_steps_per_second - rate.electrons * move_seconds / rate.walkers;
  };
  const auto above =
      std::ranges::lower_bound(rates.begin() + 1, rates.end() - 1, electrons, {}, &MeasuredRate::electrons);
  const MeasuredRate& below = *(above - 1);
  const double power =
      std::log(own(*above) / own(below)) / std::log(1.0 * above->electrons / below.electrons);
  return own(below) * std::pow(1.0 * electrons / below.electrons, power);
}

}  // namespace

double estimate_step_seconds(const StepWork& work, const TablePlan& plan, const MachineSpeed& speed) {
  const bool on_gpu = plan.back_end == BackEnd::gpu;
  const auto rates = on_gpu ? std::span<const MeasuredRate>(h100) : one_core;
  const double move_seconds = on_gpu ? seconds_per_move : 0;
  // A step is bound by memory traffic, so complex numbers are taken to cost twice the time.
  const double bytes_factor =
      (work.complex_orbitals ? 2 : 1) * (on_gpu && work.double_precision ? double_precision_factor : 1);
  const double per_walker = seconds_per_walker(rates, work.electrons, move_seconds) * bytes_factor *
                            (work.three_body ? three_body_factor : 1) / speed.processor;
  double seconds = work.electrons * move_seconds + work.walkers * per_walker;
  if (!on_gpu) return seconds;

  const auto on_host = static_cast<double>(plan.host_bytes_per_rank);
  seconds *=
      1 + slowdown_per_share_on_host * on_host / (on_host + static_cast<double>(plan.device_bytes_per_rank));
  if (plan.slices == 1) return seconds;
  // A GPU's link carries its own walkers' messages one way, and as much for the other GPUs' the other way.
  const double bytes =
      work.walkers * static_cast<double>(plan.per_walker_step.to_slices + plan.per_walker_step.from_slices);
  const bool staged = plan.transport == Transport::mpi && !plan.gpu_aware_mpi;
  return splitting_factor * seconds + bytes / (staged ? pcie_bytes_per_second : speed.link_bytes_per_second);
}

}  // namespace splitqmc
