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

  /// Distances first, then the list of those in reach, then the visits: only the list is made one by one.
  template <class T, class Visit>
  void for_each_neighbour(const Neighbours<T>& neighbours, const Visit& visit) const {
    for (int first = neighbours.first; first < neighbours.last; first += block) {
      const int count = std::min(block, neighbours.last - first);
      Vectors<T> nearest;  // NOLINT(*-member-init)
      find_images(neighbours, first, count, nearest);
      std::array<int, block> inside;  // NOLINT(*-member-init)
      for (int j = 0; j < count; ++j) inside[j] = neighbours.includes(first + j, norm_sq(nearest[j])) ? 1 : 0;
      std::array<int, block> list;  // NOLINT(*-member-init)
      int found = 0;
      for (int j = 0; j < count; ++j) {
        list[found] = j;
        found += inside[j];
      }
      for (int k = 0; k < found; ++k) visit(first + list[k], nearest[list[k]], length(nearest[list[k]]));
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
  };

  template <class T>
  static void find_images(const Neighbours<T>& neighbours, int first, int count, Vectors<T>& nearest) {
    for (int j = 0; j < count; ++j) nearest.set(j, neighbours.wrapped(first + j));
    if (neighbours.reach.shift_count == 0) return;
    Vectors<T> wrapped;  // NOLINT(*-member-init)
    for (int j = 0; j < count; ++j) wrapped.set(j, nearest[j]);
    for (int s = 0; s < neighbours.reach.shift_count; ++s) {
      const Vec3<T> shift = neighbours.reach.shifts[s];
      for (int j = 0; j < count; ++j) nearest.set(j, nearer_image(nearest[j], wrapped[j], shift));
    }
  }
};

}  // namespace splitqmc
