// Load balancing as pure functions: how many walkers go from which rank to which, when, and in what form.
// Every rank computes the same plan, so they agree on it without talking.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "physics/walkers/walker_slots.hpp"
#include "tables/planner/request.hpp"

namespace splitqmc {

/// The most walkers that a rank may hold: a little over an even share, since moving the last few would cost
/// more than it saves. An even share must be within `limit`.
int largest_share(std::int64_t total, int ranks, int limit);

/// A transfer is a number of walkers that go from one rank to another.
struct Transfer {
  int from = 0;
  int to = 0;
  int count = 0;

  friend bool operator==(const Transfer&, const Transfer&) = default;
};

/// Returns no transfers unless some rank has more than largest_share(). Otherwise each rank gives up what it
/// has over an even share, rounded up. That surplus fills the emptiest ranks of its own node, and only what
/// they have no room for leaves the node. No rank both sends and receives.
///
/// `counts` and `nodes` are listed by rank, and the ranks of one node have the same number in `nodes`.
std::vector<Transfer> plan_transfers(std::span<const int> counts, std::span<const int> nodes, int limit);

/// Deals the transfers into rounds, in each of which a rank sends or receives at most `most` walkers.
/// Transfers between other ranks go side by side.
std::vector<std::vector<Transfer>> in_rounds(std::span<const Transfer> transfers, int ranks, int most);

/// The estimated seconds that walkers take to change rank. With the defaults, they always go whole.
struct TransitCosts {
  double send_within_node = 0;  ///< for each whole walker
  double send_between_nodes = 0;
  double start_recompute = 0;  ///< however few walkers are recomputed
  double recompute = 0;        ///< for each of them
};

/// The costs follow from sizes and placement, and never from a clock, so that a run can be repeated.
/// manual/methods.md gives their sources. `transport` is that of the orbital table. What a walker holds
/// besides its inverses is mostly the derivatives of its orbitals, if it keeps them.
TransitCosts transit_costs(bool on_gpu, Transport transport, int electrons, std::size_t walker_bytes,
                           std::int64_t inverse_bytes);

/// Returns what the walkers should carry so that the busiest rank is done soonest.
Cargo faster_cargo(std::span<const Transfer> transfers, std::span<const int> nodes,
                   const TransitCosts& costs);

}  // namespace splitqmc
