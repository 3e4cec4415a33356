// The physics of a run as plain numbers: all that a back end needs, with no trace of the input's syntax.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "orbitals/orbital_set.hpp"
#include "particles/physical_system.hpp"
#include "physics/estimators/estimator.hpp"
#include "physics/hamiltonian/hamiltonian.hpp"
#include "physics/walkers/walker_layout.hpp"
#include "physics/wavefunction/jastrow.hpp"

namespace splitqmc {

/// One orbital set's bands, occupied ones first.
struct BandListing {
  std::string stem;  ///< of its file's name
  std::string text;
};

/// The system with its trial wavefunction, Ψ = exp(-U) D↑ D↓, and its Hamiltonian.
struct Model : PhysicalSystem {
  int twist = 0;     ///< the supertwist's number in the orbital file
  Vec3d supertwist;  ///< in the reciprocal basis of Cell::lattice
  bool complex_orbitals = false;
  Gradients gradients = Gradients::in_walkers;  ///< the engine decides, from its plan
  /// One set that both spins share, or one for each. All have one precision. A spin uses the first
  /// electrons[spin] orbitals of its set.
  std::vector<OrbitalSet> orbitals;
  std::vector<OrbitalSet> basis_orbitals;  ///< those that density matrices need, and `orbitals` lack
  std::vector<BandListing> band_listings;
  Jastrow jastrow;
  Hamiltonian hamiltonian;
  Estimators estimators;  ///< one for each of Deck::estimators

  [[nodiscard]] int set_of(int spin) const { return orbitals.size() == 1 ? 0 : spin; }
  [[nodiscard]] Precision precision() const { return orbitals.front().shape.precision; }

  /// The sets that need a table, those of the determinants first.
  [[nodiscard]] std::vector<OrbitalSet> all_orbitals() const {
    std::vector<OrbitalSet> all = orbitals;
    all.insert(all.end(), basis_orbitals.begin(), basis_orbitals.end());
    return all;
  }

  [[nodiscard]] WalkerLayout walker_layout() const {
    const int real_bytes = bytes_of(precision());
    int widest = 0;
    for (const OrbitalSet& set : orbitals) widest = std::max(widest, set.shape.width());
    return {electron_count(),
            electrons[0],
            real_bytes,
            complex_orbitals ? 2 : 1,
            static_cast<int>(round_up(widest, 16 / real_bytes)),
            gradients};
  }

  /// Picks out the estimators of one section, by their numbers in SectionInput::estimators.
  [[nodiscard]] Estimators estimators_of(const std::vector<int>& numbers) const {
    Estimators chosen;
    for (const int number : numbers) chosen.push_back(estimators.at(number));
    return chosen;
  }
};

}  // namespace splitqmc
