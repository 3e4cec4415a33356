#include "drivers/balancing.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

namespace splitqmc {
namespace {

std::int64_t even_share(std::int64_t total, int ranks) { return (total + ranks - 1) / ranks; }

/// Moves as much as fits of the surplus over `share` among these ranks, and updates their counts.
void level(std::span<const int> ranks, int share, std::span<int> counts, std::vector<Transfer>& transfers) {
  std::int64_t surplus = 0;
  for (const int rank : ranks) surplus += std::max(0, counts[rank] - share);
  if (surplus == 0) return;

  using Receiver = std::pair<int, std::size_t>;  // its count, and its place in `ranks`
  std::priority_queue<Receiver, std::vector<Receiver>, std::greater<>> emptiest;
  for (std::size_t i = 0; i < ranks.size(); ++i) emptiest.emplace(counts[ranks[i]], i);
  std::vector<int> gains(ranks.size());
  for (; surplus > 0 && emptiest.top().first < share; --surplus) {
    const auto [count, i] = emptiest.top();
    emptiest.pop();
    emptiest.emplace(count + 1, i);
    ++gains[i];
  }

  auto sender = ranks.begin();
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    while (gains[i] > 0) {
      while (counts[*sender] <= share) ++sender;
      const int count = std::min(gains[i], counts[*sender] - share);
      transfers.push_back({*sender, ranks[i], count});
      counts[*sender] -= count;
      counts[ranks[i]] += count;
      gains[i] -= count;
    }
  }
}

}  // namespace

int largest_share(std::int64_t total, int ranks, int limit) {
  constexpr int tolerated_excess = 200;  // one part in so many
  const std::int64_t even = even_share(total, ranks);
  return static_cast<int>(std::min<std::int64_t>({even + even / tolerated_excess, total, limit}));
}

std::vector<Transfer> plan_transfers(std::span<const int> counts, std::span<const int> nodes, int limit) {
  const auto size = static_cast<int>(counts.size());
  const std::int64_t total = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
  if (std::ranges::max(counts) <= largest_share(total, size, limit)) return {};

  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, {}, [&](int rank) { return nodes[rank]; });
  const auto share = static_cast<int>(even_share(total, size));
  std::vector<int> held(counts.begin(), counts.end());
  std::vector<Transfer> transfers;
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto last =
        std::find_if(first, ranks.end(), [&](int rank) { return nodes[rank] != nodes[*first]; });
    level({first, last}, share, held, transfers);
    first = last;
  }
  level(ranks, share, held, transfers);
  return transfers;
}

std::vector<std::vector<Transfer>> in_rounds(std::span<const Transfer> transfers, int ranks, int most) {
  std::vector<std::vector<Transfer>> rounds;
  std::vector<std::vector<int>> room(ranks);  // [rank][round]
  for (Transfer rest : transfers) {
    for (std::size_t round = 0; rest.count > 0; ++round) {
      if (round == rounds.size()) rounds.emplace_back();
      for (const int rank : {rest.from, rest.to})
        if (round == room[rank].size()) room[rank].push_back(most);
      const int count = std::min({rest.count, room[rest.from][round], room[rest.to][round]});
      if (count == 0) continue;
      rounds[round].push_back({rest.from, rest.to, count});
      room[rest.from][round] -= count;
      room[rest.to][round] -= count;
      rest.count -= count;
    }
  }
  return rounds;
}

TransitCosts transit_costs(bool on_gpu, Transport transport, int electrons, std::size_t walker_bytes,
                           std::int64_t inverse_bytes) {
  // A recompute needs at least as many bytes of orbitals as a walker holds, so it cannot pay if a split table
  // sends them the way walkers go. On the CPU it took ten times as long as sending.
  if (!on_gpu || transport == Transport::mpi || transport == Transport::nccl) return {};

  // These rates come from timings at 1728 electrons on an H100. The last two count the bytes of the inverses.
  constexpr double staged_rate = 5.7e9;
  constexpr double inversion_rate = 14.6e9;
  constexpr double derivatives_rate = 43e9;
  // These figures are nominal, or estimated.
  constexpr double network_rate = 12.5e9;
  constexpr double gpu_link_rate = 50e9;
  constexpr double flop_rate = 34e12;
  constexpr double pivot_seconds = 8e-6;  // an inversion takes its pivots one after another

  const auto bytes = static_cast<double>(walker_bytes);
  const double n = electrons;
  const auto inverse = static_cast<double>(inverse_bytes);
  const bool has_derivatives = bytes > 2 * inverse;
  const double computing = inverse / inversion_rate + (has_derivatives ? inverse / derivatives_rate : 0);
  const double from_slices = transport == Transport::ipc ? inverse + (has_derivatives ? bytes : 0) : 0;
  return {.send_within_node = bytes / staged_rate,
          .send_between_nodes = bytes / staged_rate + bytes / network_rate,
          .start_recompute = n * pivot_seconds,
          .recompute = computing + n * n * n / 2 / flop_rate + from_slices / gpu_link_rate};
}

Cargo faster_cargo(std::span<const Transfer> transfers, std::span<const int> nodes,
                   const TransitCosts& costs) {
  std::vector<double> sending(nodes.size());
  std::vector<int> arrivals(nodes.size());
  for (const auto& [from, to, count] : transfers) {
    const double each = nodes[from] == nodes[to] ? costs.send_within_node : costs.send_between_nodes;
    sending[from] += count * each;
    sending[to] += count * each;
    arrivals[to] += count;
  }
  const double recomputing = costs.start_recompute + std::ranges::max(arrivals) * costs.recompute;
  return recomputing < std::ranges::max(sending) ? Cargo::positions : Cargo::whole_state;
}

}  // namespace splitqmc
