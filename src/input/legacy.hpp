// Which sections follow the conventions of QMCPACK's legacy drivers.
#pragma once

#include <algorithm>

#include "input/deck.hpp"

namespace splitqmc {

/// Without a driver_version, a deck is as old as its way of counting walkers.
inline bool is_legacy(const Deck& deck, const SectionInput& section) {
  if (section.driver != ProjectInput::Driver::unspecified)
    return section.driver == ProjectInput::Driver::legacy;
  return std::none_of(deck.sections.begin(), deck.sections.end(),
                      [](const SectionInput& any) { return any.total_walkers || any.walkers_per_rank; });
}

}  // namespace splitqmc
