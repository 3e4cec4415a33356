// Bounds on input, far above real use. They keep a refusal quick and its memory small.
#pragma once

#include <cstdint>

namespace splitqmc::limits {

constexpr std::int64_t file_bytes = std::int64_t{32}
                                    << 20;  ///< a deck with its includes, a potential, a list
constexpr int elements = 200'000;           ///< likewise
constexpr int attributes = 1000;            ///< of one element
constexpr int nesting = 32;
constexpr int include_depth = 8;
constexpr int includes = 100;
constexpr int messages = 100;
constexpr int decks_in_list = 65'535;  ///< twists and series are 16-bit parts of the random numbers' key
constexpr int series = 65'535;
constexpr int particles = 100'000;  ///< in a particle set
constexpr int species = 200;
constexpr int orbital_sets = 100;
constexpr int densities = 8;  ///< in a section
constexpr int density_bins = 1 << 27;
constexpr double sweeps = 1e15;  ///< in a section

}  // namespace splitqmc::limits
