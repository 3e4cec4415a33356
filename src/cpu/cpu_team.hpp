// A team of one host thread, whose loops are shaped for the compiler to vectorise.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "batch/layout.hpp"
#include "formulas/neighbours.hpp"

namespace splitqmc {

struct CpuTeam {
  static constexpr std::size_t packet_bytes = 1;
  static constexpr std::size_t loads_in_flight = 1;

  static constexpr int rank() { return 0; }
  static constexpr int size() { return 1; }
  static void sync() {}
  template <class T, class Sums>
  static Sums sum(const Sums& sums) {
    return sums;
  }
  static int largest(double /*merit*/, int index) { return index; }
  static void add_atomically(unsigned long long& sum, unsigned long long term) {
    std::atomic_ref(sum).fetch_add(term, std::memory_order_relaxed);
  }

  template <class Work>
  void for_each_row(Range rows, std::size_t /*row_bytes*/, const Work& work) const {
    for (int row = rows.first; row < rows.last; ++row) work(*this, row);
  }

  template <class T, class Visit>
  void for_each_neighbour(const Neighbours<T>& neighbours, const Visit& visit) const {
    for (int from = neighbours.first; from < neighbours.last;) {
      Found<T> found;  // NOLINT(*-member-init)
      from = search(neighbours, from, found);
      for (int k = 0; k < found.count; ++k)
        visit(found.numbers[k], found.displacements[k], found.distances[k]);
    }
  }

  template <class T, class Visit>
  void all_visit_neighbours(const Neighbours<T>& neighbours, const Visit& visit) const {
    for_each_neighbour(neighbours, visit);
  }

 private:
  static constexpr int block = 256;

  template <class T>
  struct Vectors {
    alignas(64) std::array<T, block> x, y, z;

    Vec3<T> operator[](int j) const { return {x[j], y[j], z[j]}; }
    void set(int j, Vec3<T> v) {
      x[j] = v.x;
      y[j] = v.y;
      z[j] = v.z;
    }
    void assign(const Vectors& other, int count) {
      for (int j = 0; j < count; ++j) set(j, other[j]);
    }
  };

  template <class T>
  struct Found {
    Vectors<T> displacements;
    std::array<T, block> distances;
    std::array<int, block> numbers;
    int count;
  };

  /// Tries a block of candidates, and returns where the next starts. Each loop vectorises but those that
  /// list.
  template <class T>
  static int search(const Neighbours<T>& neighbours, int from, Found<T>& found) {
    // NOLINTBEGIN(*-member-init)
    Vectors<T> wrapped;
    Vectors<T> nearest;
    std::array<int, block> numbers;
    std::array<int, block> inside;
    // NOLINTEND(*-member-init)
    int count = 0;
    if (neighbours.candidates.words == nullptr) {
      count = std::min(block, neighbours.last - from);
      for (int k = 0; k < count; ++k) numbers[k] = from + k;
      for (int k = 0; k < count; ++k) wrapped.set(k, neighbours.wrapped(neighbours.particles[from + k]));
      from += count;
    } else {
      while (count < block && (from = neighbours.candidates.next(from, neighbours.last)) < neighbours.last) {
        wrapped.set(count, neighbours.particles[from]);
        numbers[count++] = from++;
      }
      for (int k = 0; k < count; ++k) wrapped.set(k, neighbours.wrapped(wrapped[k]));
    }
    const Vectors<T>* best = &wrapped;
    for (int s = 0; s < neighbours.reach.shift_count; ++s, best = &nearest) {
      const Vec3<T> shift = neighbours.reach.shifts[s];
      if (s == 0) nearest.assign(wrapped, count);
      for (int k = 0; k < count; ++k) nearest.set(k, nearer_image(nearest[k], wrapped[k], shift));
    }
    for (int k = 0; k < count; ++k) inside[k] = neighbours.includes(numbers[k], norm_sq((*best)[k])) ? 1 : 0;
    std::array<int, block> places;  // NOLINT(*-member-init)
    int kept = 0;
    for (int k = 0; k < count; ++k) {
      places[kept] = k;
      kept += inside[k];
    }
    for (int k = 0; k < kept; ++k) {
      found.numbers[k] = numbers[places[k]];
      found.displacements.set(k, (*best)[places[k]]);
    }
    for (int k = 0; k < kept; ++k) found.distances[k] = length(found.displacements[k]);
    found.count = kept;
    return from;
  }
};

}  // namespace splitqmc
