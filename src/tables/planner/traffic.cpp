#include "tables/planner/traffic.hpp"

#include "tables/planner/slice_ranges.hpp"

namespace splitqmc {

ForeignSlices ForeignSlices::of(const TableLayout& shape, int place, int members) {
  ForeignSlices foreign;
  for (int other = 0; other < members; ++other) {
    const Range pairs = part_of({0, shape.pairs}, other, members);
    const int reals = reals_of(shape, pairs).size();
    if (other == place || reals == 0) continue;
    ++foreign.owners;
    foreign.row_bytes += std::int64_t{reals} * bytes_of(shape.precision);
    foreign.dot_bytes +=
        std::int64_t{partial_sums_of(pairs.size(), shape.precision)} * bytes_of(shape.precision);
  }
  return foreign;
}

Traffic ForeignSlices::projections(std::int64_t walkers, int electrons, int reals_per_value) const {
  const std::int64_t rows = round_up(electrons, Projection::panel);
  std::int64_t dots = rows / Projection::panel * Projection::dots_of_walker(Projection::opening);
  for (int electron = 0; electron < electrons; ++electron)
    dots += Projection::dots_of_walker(electron % Projection::panel);
  return {walkers * (rows * row_bytes + owners * (rows + electrons) * std::int64_t{sizeof(KeyedPoint)}),
          walkers * (rows * row_bytes + dots * reals_per_value * dot_bytes)};
}

RatioCounts RatioCounts::of(std::span<const RatioRequest> requests) {
  RatioCounts counts;
  for (const RatioRequest& request : requests) {
    counts.points += request.count;
    counts.results += request.results();
  }
  return counts;
}

}  // namespace splitqmc
