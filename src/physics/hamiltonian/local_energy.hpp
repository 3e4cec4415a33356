// The local energy E_L = HΨ/Ψ of every walker of a crowd, term by term.
#pragma once

#include <functional>
#include <span>

#include "physics/hamiltonian/coulomb.hpp"
#include "physics/hamiltonian/kinetic.hpp"
#include "physics/hamiltonian/nonlocal.hpp"
#include "physics/wavefunction/ion_neighbours.hpp"

namespace splitqmc {

/// Owns the read-only tables of a Hamiltonian in a device's memory.
struct DeviceHamiltonian {
  DeviceHamiltonian(Device& device, const PhysicalSystem& system, const Hamiltonian& hamiltonian)
      : constants(device),
        coulomb(make_coulomb_view(constants, system, hamiltonian)),
        nonlocal(make_nonlocal_regions(constants, system, hamiltonian)) {}

  DeviceConstants constants;
  CoulombView coulomb;
  NonlocalRegions nonlocal;
};

/// Writes the indices of a run of electrons into an ElectronList.
struct ListElectrons {
  ElectronRun run;
  int electrons;
  int* indices;

  template <class SingleThread>
  SPLITQMC_KERNEL void operator()(const SingleThread& /*thread*/, std::int64_t i) const {
    indices[i] = run.walker(i) * electrons + run.electron(i);
  }
};

/// Sums the terms of one walker's electrons, and hands over and resets its counts of moves.
struct SumWalker {
  const EnergyTerms* terms;
  int electrons;
  MoveCounts* moves;
  Measurement* out;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t walker) const {
    EnergyTerms sum;
    for (int electron = team.thread_index(); electron < electrons; electron += team.size())
      sum.add(terms[walker * electrons + electron]);
    sum = team.template sum<double>(sum);
    if (team.thread_index() != 0) return;
    out[walker] = {sum, moves[walker]};
    moves[walker] = {};
  }
};

/// A LocalEnergy keeps the terms of each electron, besides the memory of its four parts.
inline MemoryUse local_energy_memory(const WalkerLayout& layout, const PhysicalSystem& system,
                                     const Jastrow& jastrow, const Hamiltonian& hamiltonian) {
  return scratch_per_walker(layout.electrons * (sizeof(EnergyTerms) + sizeof(int)) + sizeof(Measurement)) +
         neighbour_list_memory(plan_neighbour_lists(system, jastrow, hamiltonian.nonlocal_radius()).shape) +
         kinetic_memory(layout) + nonlocal_memory(layout, expected_quadrature_points(system, hamiltonian)) +
         coulomb_memory(layout, hamiltonian.ewald);
}

/// Measures the local energy of a crowd. The kinetic and non-local terms share one call to each orbital
/// table.
template <class Executor, class Value>
class LocalEnergy {
  using Real = RealOf<Value>;

 public:
  LocalEnergy(Crowd<Executor>& crowd, OrbitalBuffer<Executor, Real>& orbital_buffer,
              const DeviceJastrow<Real>& jastrow, const DeviceHamiltonian& hamiltonian)
      : crowd_(crowd),
        neighbours_(crowd, jastrow),
        kinetic_(crowd, orbital_buffer, jastrow.view),
        nonlocal_(crowd, hamiltonian.nonlocal, jastrow.view, neighbours_.view()),
        coulomb_(crowd, hamiltonian.coulomb) {}

  [[nodiscard]] Kinetic<Executor, Value>& kinetic() { return kinetic_; }
  [[nodiscard]] Nonlocal<Executor, Real>& nonlocal() { return nonlocal_; }
  /// The observer is called with each table's electrons, while the quadrature holds their t_q.
  void set_observer(std::function<void(Range electrons)> observer) { observer_ = std::move(observer); }

  /// Collective. The results, one for each walker, are in host memory once the crowd's device has been waited
  /// for.
  std::span<const Measurement> start(SweepKey key, const TMoveRule& tmoves) {
    const Walkers<Real> walkers = crowd_.template walkers<Real>();
    const int count = crowd_.size();
    EnergyTerms* terms = terms_.room_for(crowd_.electron_count());
    crowd_.timer.begin("quadrature points");
    neighbours_.find();
    for (int set = 0; set < std::ssize(crowd_.tables); ++set) measure_with_table(set, key, tmoves, terms);

    crowd_.run.for_each_team(count, crowd_.layout.electrons,
                             SumWalker{terms, crowd_.layout.electrons, walkers.moves, sums_.room_for(count)});
    crowd_.device.copy({sums_.data(), measurements_.room_for(count), count * sizeof(Measurement)});
    crowd_.timer.begin(nullptr);
    return {measurements_.data(), static_cast<std::size_t>(count)};
  }

 private:
  void measure_with_table(int set, SweepKey key, const TMoveRule& tmoves, EnergyTerms* terms) {
    const Range electrons = crowd_.electrons_of_set(set);
    const std::int64_t count = std::int64_t{crowd_.size()} * electrons.size();
    const ElectronList list{indices_.room_for(count), count};
    crowd_.timer.begin("quadrature points");
    crowd_.run.for_each(count, ListElectrons{{electrons}, crowd_.layout.electrons, indices_.data()});
    const std::array requests{nonlocal_.prepare(list, key), kinetic_.prepare(list)};

    crowd_.timer.begin("orbitals for the energy");
    const Rows rows = crowd_.inverse_rows(list);
    crowd_.tables[set]->start_ratios(crowd_.device, rows, requests);
    if (set == 0) {
      // This needs no table, so with ipc it fills the time in which the rows travel to the slices.
      crowd_.timer.begin("Coulomb sums");
      coulomb_.run(crowd_.template walkers<Real>().positions, terms);
      crowd_.timer.begin("kinetic energy");
      kinetic_.sum_jastrow(neighbours_.view());
      crowd_.timer.begin("orbitals for the energy");
    }
    crowd_.tables[set]->evaluate_ratios(crowd_.device, rows, requests);

    crowd_.timer.begin("non-local Jastrow ratios");
    nonlocal_.finish(list, key, tmoves, terms);
    crowd_.timer.begin("kinetic energy");
    kinetic_.finish(list, terms);
    if (observer_) observer_(electrons);
  }

  Crowd<Executor>& crowd_;
  IonNeighbourSearch<Executor, Real> neighbours_;
  Kinetic<Executor, Value> kinetic_;
  Nonlocal<Executor, Real> nonlocal_;
  Coulomb<Executor> coulomb_;
  std::function<void(Range)> observer_;
  Buffer<int> indices_{crowd_.device};
  Buffer<EnergyTerms> terms_{crowd_.device};  ///< by electron index
  Buffer<Measurement> sums_{crowd_.device};
  Buffer<Measurement> measurements_{crowd_.device, Memory::pinned};
};

}  // namespace splitqmc
