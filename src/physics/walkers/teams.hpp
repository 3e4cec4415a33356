// How one kernel source serves the CPU and the GPU.
//
// A kernel is a struct whose operator()(threads, item) handles one item, such as a walker or a quadrature
// point. Each back end supplies an Executor that launches kernels:
// - for_each(count, kernel) gives each item a SingleThread.
// - for_each_team(count, width, kernel) gives each item a Team, sized for loops of about `width` turns.
//   A fourth argument may count the items of all the launches that run at the same time.
// - for_each_walker_range(count, apart, work) calls work(range) on the host, once for all the walkers, or on
//   several host threads for a few walkers each if `apart` is set.
//
// A team's kernel may have a function starts_early(). If that is true, a GPU may start it while the kernel
// before it still runs, and it must call await_previous_kernel() before it touches what that one reads or
// writes.
//
// Both kinds of `threads` have two ways to run a Neighbours search. for_each_neighbour() calls
// visit(j, displacement, distance) on one thread for each neighbour. deal_neighbours() is for long visits,
// and calls visit(part, j, displacement, distance), where `part` can run a further search.
#pragma once

#include <concepts>

namespace splitqmc {

/// One thread that works alone. It has no barrier and no sum.
template <class T>
concept IsSingleThread = requires(const T thread, unsigned long long& sum) {
  thread.add_atomically(sum, 1ULL);
};

/// Threads that work on one item together: a block on a GPU, and one thread with vectorised loops on the CPU.
/// A team also has for_each_row(), which gives each matrix row to a part of the team. Its memory<T>() is an
/// uninitialised T that its threads share, in which any of them may increment() a counter.
template <class T>
concept IsTeam = requires(const T team) {
  { team.thread_index() } -> std::same_as<int>;
  { team.size() } -> std::same_as<int>;
  team.sync();
  { team.template sum<double>(0.0) } -> std::same_as<double>;
  { team.largest(0.0, 0) } -> std::same_as<int>;
};

}  // namespace splitqmc
