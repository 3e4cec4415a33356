// The teams of physics/walkers/teams.hpp on a GPU: one thread, part of a warp, or a block.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "base/core/range.hpp"
#include "cuda/lane_sums.cuh"
#include "cuda/launch.cuh"
#include "particles/neighbours.hpp"
#include "physics/walkers/teams.hpp"

namespace splitqmc {

inline constexpr int largest_team = 512;

/// One GPU thread that works alone.
struct GpuThread {
  __device__ static void add_atomically(unsigned long long& sum, unsigned long long term) {
    atomicAdd(&sum, term);
  }

  template <class T, class Visit>
  __device__ void for_each_neighbour(const Neighbours<T>& neighbours, const Visit& visit) const {
    const NeighbourMask& candidates = neighbours.candidates;
    const int last = neighbours.last;
    if (candidates.words == nullptr) {
      for (int j = neighbours.first; j < last; ++j) neighbours.visit_if_included(j, visit);
      return;
    }
    for (int j = candidates.next(neighbours.first, last); j < last; j = candidates.next(j + 1, last))
      neighbours.visit_if_included(j, visit);
  }

  /// For long visits: each thread searches until it has one, so that the warp makes them together.
  template <class T, class Visit>
  __device__ void deal_neighbours(const Neighbours<T>& neighbours, const Visit& visit) const {
    for (int j = neighbours.next(neighbours.first); j < neighbours.last; j = neighbours.next(j + 1))
      neighbours.visit(j, [&](int, Vec3<T> d, T r) { visit(*this, j, d, r); });
  }
};

/// Adjacent threads of a warp, a power of two in number, that work on one matrix row.
class WarpPart {
 public:
  static constexpr std::size_t packet_bytes = 16;
  static constexpr std::size_t loads_in_flight = 8;

  __device__ explicit WarpPart(int size)
      : size_(size), mask_(whole_warp >> (warp_size - size) << (threadIdx.x % warp_size & -size)) {}

  [[nodiscard]] __device__ int thread_index() const { return static_cast<int>(threadIdx.x) & (size_ - 1); }
  [[nodiscard]] __device__ int size() const { return size_; }
  __device__ void sync() const { __syncwarp(mask_); }

  template <class T, class Sums>
  [[nodiscard]] __device__ Sums sum(Sums sums) const {
    std::array<T, sizeof(Sums) / sizeof(T)> terms;
    std::memcpy(&terms, &sums, sizeof sums);
    SPLITQMC_UNROLL
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      if (distance >= size_) continue;
      SPLITQMC_UNROLL
      for (T& term : terms) term += __shfl_xor_sync(mask_, term, distance);
    }
    std::memcpy(static_cast<void*>(&sums), &terms, sizeof sums);
    return sums;
  }

 private:
  int size_;
  unsigned mask_;
};

/// A whole warp, which shares out neighbours that are few among the particles and take long to visit.
struct Warp {
  __device__ static int thread_index() { return static_cast<int>(threadIdx.x) % warp_size; }

  /// A search takes so many particles for each lane at a time, so that their loads and arithmetic overlap.
  static constexpr int turns = 4;

  /// Returns a bit for each neighbour among the `turns` × 32 particles from `first` on.
  template <class T>
  __device__ static std::array<unsigned, turns> search(const Neighbours<T>& neighbours, int first) {
    const auto place = [&](int turn) { return first + turn * warp_size + thread_index(); };
    std::array<Vec3<T>, turns> wrapped;
    SPLITQMC_UNROLL
    for (int turn = 0; turn < turns; ++turn)
      wrapped[turn] = neighbours.wrapped(neighbours.particles[min(place(turn), neighbours.last - 1)]);
    std::array<Vec3<T>, turns> nearest = wrapped;
    SPLITQMC_ROLLED
    for (int s = 0; s < neighbours.reach.shift_count; ++s) {
      SPLITQMC_UNROLL
      for (int turn = 0; turn < turns; ++turn)
        nearest[turn] = nearer_image(nearest[turn], wrapped[turn], neighbours.reach.shifts[s]);
    }
    std::array<unsigned, turns> found;
    SPLITQMC_UNROLL
    for (int turn = 0; turn < turns; ++turn)
      found[turn] = __ballot_sync(whole_warp, place(turn) < neighbours.last &&
                                                  neighbours.includes(place(turn), norm_sq(nearest[turn])));
    return found;
  }

  /// Neighbours queue up, so that a visit keeps most lanes busy.
  template <class T, class Visit>
  __device__ static void for_each_neighbour(const Neighbours<T>& neighbours, const Visit& visit) {
    int* waiting = queue();
    for (int first = neighbours.first; first < neighbours.last;) {
      int count = 0;
      for (; first < neighbours.last && count <= capacity - turns * warp_size; first += turns * warp_size) {
        const std::array<unsigned, turns> found = search(neighbours, first);
        SPLITQMC_UNROLL
        for (int turn = 0; turn < turns; ++turn) {
          if ((found[turn] >> thread_index() & 1U) != 0)
            waiting[count + __popc(found[turn] & ((1U << thread_index()) - 1))] =
                first + turn * warp_size + thread_index();
          count += __popc(found[turn]);
        }
      }
      __syncwarp();
      for (int place = thread_index(); place < count; place += warp_size)
        neighbours.visit(waiting[place], visit);
      __syncwarp();
    }
  }

 private:
  static constexpr int capacity = (turns + 1) * warp_size;

  __device__ static int* queue() {
    __shared__ std::array<std::array<int, capacity>, largest_team / warp_size> of_warp;
    return of_warp[threadIdx.x / warp_size].data();
  }
};

/// A thread block as a team. Its sum() and largest() are barriers too.
struct BlockTeam {
  static constexpr std::size_t packet_bytes = WarpPart::packet_bytes;
  static constexpr std::size_t loads_in_flight = 4;

  __device__ static int thread_index() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static void sync() { __syncthreads(); }

  __device__ static void await_previous_kernel() { splitqmc::await_previous_kernel(); }
  __device__ static void prefetch(const void* data, int bytes) {
    for (int at = 32 * thread_index(); at < bytes; at += 32 * size())
      asm volatile("prefetch.global.L1 [%0];" ::"l"(static_cast<const char*>(data) + at));
  }

  template <class T, class Sums>
  __device__ static Sums sum(Sums sums) {
    constexpr int count = sizeof(Sums) / sizeof(T);  // NOLINT(bugprone-sizeof-expression): Sums may be one T
    constexpr int padded = std::bit_ceil(unsigned{count});
    static_assert(padded <= warp_size);
    std::array<T, padded> terms{};
    std::memcpy(&terms, &sums, sizeof sums);
    const int lane = thread_index() % warp_size;
    T own = sum_at_intervals<padded>(share_out_sums(terms));
    sync();
    if (size() > warp_size) {
      __shared__ std::array<T, padded * largest_team / warp_size> of_warps;
      if (lane < padded) of_warps[thread_index() / warp_size * padded + lane] = own;
      sync();
      own = 0;
      for (int i = lane; i < size() / warp_size * padded; i += warp_size) own += of_warps[i];
      own = sum_at_intervals<padded>(own);
    }
    SPLITQMC_UNROLL
    for (int i = 0; i < count; ++i) terms[i] = count == 1 ? own : __shfl_sync(whole_warp, own, i);
    std::memcpy(static_cast<void*>(&sums), &terms, sizeof sums);
    return sums;
  }

  /// The lowest index among those of the greatest merit.
  __device__ static int largest(double merit, int index) {
    struct Candidate {
      double merit;
      int index;
    };
    const auto better = [](Candidate a, Candidate b) {
      return b.merit > a.merit || (b.merit == a.merit && b.index < a.index) ? b : a;
    };
    Candidate best{merit, index};
    SPLITQMC_UNROLL
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      best = better(best, {__shfl_xor_sync(whole_warp, best.merit, distance),
                           __shfl_xor_sync(whole_warp, best.index, distance)});
    return across_warps(best, better).index;
  }

  template <class T>
  __device__ static T& memory() {
    __shared__ SharedRoom<T, 1> shared;
    return *shared.data();
  }
  __device__ static void increment(unsigned& counter) { atomicAdd(&counter, 1U); }
  __device__ static void add_atomically(unsigned long long& sum, unsigned long long term) {
    atomicAdd(&sum, term);
  }

  /// Each row goes to a part of a warp that has about four packets for each lane.
  template <class Work>
  __device__ static void for_each_row(Range rows, std::size_t row_bytes, const Work& work) {
    int lanes = 2;
    while (lanes < warp_size && lanes * 4 * packet_bytes < row_bytes) lanes *= 2;
    const WarpPart part(lanes);
    const int shift = __ffs(lanes) - 1;
    for (int row = rows.first + (thread_index() >> shift); row < rows.last; row += size() >> shift)
      work(part, row);
  }

  template <class T, class Visit>
  __device__ static void for_each_neighbour(const Neighbours<T>& neighbours, const Visit& visit) {
    for (int first = neighbours.first + thread_index(); first < neighbours.last; first += 32 * size())
      for (unsigned found = candidates(neighbours, first); found != 0; found &= found - 1)
        neighbours.visit_if_included(first + (__ffs(static_cast<int>(found)) - 1) * size(), visit);
  }

  /// Every warp searches, and they take the neighbours in turn.
  template <class T, class Visit>
  __device__ static void deal_neighbours(const Neighbours<T>& neighbours, const Visit& visit) {
    int turn = thread_index() / warp_size;
    for (int first = neighbours.first; first < neighbours.last; first += Warp::turns * warp_size) {
      // Each lane keeps one word of the result, since registers cannot be indexed.
      const std::array<unsigned, Warp::turns> words = Warp::search(neighbours, first);
      unsigned kept = 0;
      SPLITQMC_UNROLL
      for (int word = 0; word < Warp::turns; ++word) kept = Warp::thread_index() == word ? words[word] : kept;
      SPLITQMC_ROLLED
      for (int word = 0; word < Warp::turns; ++word) {
        for (unsigned found = __shfl_sync(whole_warp, kept, word); found != 0; found &= found - 1) {
          if ((turn++ & (size() / warp_size - 1)) != 0) continue;
          neighbours.visit(first + word * warp_size + __ffs(static_cast<int>(found)) - 1,
                           [&](int j, Vec3<T> d, T r) { visit(Warp{}, j, d, r); });
        }
      }
    }
  }

 private:
  /// Returns a bit for each of this thread's next 32 particles that may be a neighbour. In a large cell few
  /// are, and a loop without branches finds them fastest.
  template <class T>
  __device__ static unsigned candidates(const Neighbours<T>& neighbours, int first) {
    const int turns = min(((neighbours.last - 1 - first) >> (__ffs(size()) - 1)) + 1, 32);
    const unsigned all = whole_warp >> (32 - turns);
    if (neighbours.reach.shift_count > 0 || neighbours.last - neighbours.first <= 2 * size()) return all;
    unsigned found = 0;
    for (int turn = 0; turn < turns; turn += 4) {
      SPLITQMC_UNROLL
      for (int more = 0; more < 4; ++more) {
        const int j = min(first + (turn + more) * size(), neighbours.last - 1);
        if (norm_sq(neighbours.wrapped(neighbours.particles[j])) < neighbours.reach.cutoff_sq)
          found |= 1U << (turn + more);
      }
    }
    return found & all;
  }

  template <class T, class Combine>
  __device__ static T across_warps(T value, const Combine& combine) {
    __shared__ std::array<T, largest_team / warp_size> of_warp;
    sync();
    if (size() == warp_size) return value;
    if (thread_index() % warp_size == 0) of_warp[thread_index() / warp_size] = value;
    sync();
    value = of_warp[0];
    for (int warp = 1; warp < size() / warp_size; ++warp) value = combine(value, of_warp[warp]);
    return value;
  }
};

static_assert(IsTeam<BlockTeam> && IsSingleThread<GpuThread>);

}  // namespace splitqmc
