// Which particles are near each ion, as bits. In a large cell they spare a search nearly all its distances.
#pragma once

#include <cstdint>

#include "einspline/portable.hpp"

namespace splitqmc {

/// The particles that a search must try; all of them if there are no words.
struct Candidates {
  static constexpr int word_bits = 32;

  std::uint32_t* words = nullptr;
  int stride = 0;

  static constexpr int words_for(int particles) { return (particles + word_bits - 1) / word_bits; }

  [[nodiscard]] SPLITQMC_HD std::uint32_t& word_of(int j) const {
    return words[static_cast<std::uint32_t>(j) / word_bits * stride];
  }
  SPLITQMC_HD void add(int j) const { word_of(j) |= 1U << (j % word_bits); }

  /// The first candidate from `from` on; at least `last` if there is none before that.
  [[nodiscard]] SPLITQMC_HD int next(int from, int last) const {
    if (words == nullptr) return from;
    for (; from < last; from = (from | (word_bits - 1)) + 1) {
      const std::uint32_t rest = word_of(from) >> (from & (word_bits - 1));
#ifdef __CUDA_ARCH__
      if (rest != 0) return from + __ffs(static_cast<int>(rest)) - 1;
#else
      if (rest != 0) return from + __builtin_ctz(rest);
#endif
    }
    return from;
  }
};

/// For each ion, the particles within the Jastrow factor's reach of any point in its non-local sphere.
struct Vicinities {
  std::uint32_t* words = nullptr;  ///< [walker][words of electrons, then of ions][ion]; null in a small cell
  int ions = 0;
  int electron_words = 0;

  [[nodiscard]] SPLITQMC_HD std::int64_t walker_words() const {
    return std::int64_t{electron_words + Candidates::words_for(ions)} * ions;
  }
  [[nodiscard]] SPLITQMC_HD Vicinities of_walker(std::int64_t walker) const {
    return {words != nullptr ? words + walker * walker_words() : nullptr, ions, electron_words};
  }
  [[nodiscard]] SPLITQMC_HD Candidates electrons_near(int ion) const { return near(ion, 0); }
  [[nodiscard]] SPLITQMC_HD Candidates ions_near(int ion) const { return near(ion, electron_words); }

 private:
  [[nodiscard]] SPLITQMC_HD Candidates near(int ion, std::int64_t first_word) const {
    return {words != nullptr && ion >= 0 ? words + first_word * ions + ion : nullptr, ions};
  }
};

}  // namespace splitqmc
