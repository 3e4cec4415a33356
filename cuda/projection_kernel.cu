// The stages of a Projection. A thread takes 16 bytes of columns at one point, and a block makes one partial
// sum for each of its points.
#include "cuda/hybrid_kernels.hpp"
#include "cuda/item_orbitals.cuh"
#include "cuda/kernels.hpp"
#include "cuda/lane_sums.cuh"

namespace splitqmc {
namespace {

constexpr int most_threads = 128;
constexpr int panel = Projection::panel;
constexpr int components = components_of(Derivatives::gradient);

/// How the blocks share out the points and the items.
struct Tiling {
  int parts;  ///< blocks for each point
  int items;  ///< of one part
  int width;  ///< threads for each point of a block: the items, padded to whole groups of four
  int points_in_block;
  bool is_first_list;
};

template <class View>
__device__ const TableView& spline_of(const View* table) {
  if constexpr (std::is_same_v<View, HybridView>)
    return table->spline;
  else
    return *table;
}

/// This class moves an item's columns from and to rows that have only its reals. Absent columns read as 0.
template <class Real>
class ItemReals {
 public:
  __device__ ItemReals(const TableView& table, const ItemColumns<Real>& columns, bool is_spare)
      : first_(first_real_of_pair(table, columns.first_pair)),
        pairs_(is_spare ? 0 : columns.pairs),
        both_(is_spare ? 0 : columns.both) {}

  /// `row` starts with real number `first_real`.
  [[nodiscard]] __device__ Columns<Real> load(const Real* row, int first_real) const {
    const Real* from = row + (first_ - first_real);
    if (is_whole(from)) return *reinterpret_cast<const Columns<Real>*>(from);
    Columns<Real> columns{};
    for_each_real([&](int column, int real) { columns[column] = from[real]; });
    return columns;
  }
  __device__ void store(Real* row, int first_real, const Columns<Real>& columns) const {
    Real* to = row + (first_ - first_real);
    if (is_whole(to))
      *reinterpret_cast<Columns<Real>*>(to) = columns;
    else
      for_each_real([&](int column, int real) { to[real] = columns[column]; });
  }
  __device__ void prefetch(const Real* row, int first_real) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(row + (first_ - first_real)));
  }

 private:
  [[nodiscard]] __device__ bool is_whole(const Real* reals) const {
    return both_ == pairs_in_thread<Real> && reinterpret_cast<std::uintptr_t>(reals) % 16 == 0;
  }
  template <class Use>
  __device__ void for_each_real(const Use& use) const {
    SPLITQMC_UNROLL
    for (int pair = 0; pair < pairs_in_thread<Real>; ++pair) {
      if (pair < pairs_) use(2 * pair, pair + min(pair, both_));
      if (pair < both_) use(2 * pair + 1, 2 * pair + 1);
    }
  }

  int first_;
  int pairs_;
  int both_;
};

/// For each row, and the real and imaginary part, thread t has a term of the dot with component t mod 4.
template <class Real>
using BlockTerms = std::array<std::array<Real, most_threads + components>, 2 * panel>;

/// Sums the products of a row with each component over four adjacent threads.
template <class Real>
__device__ Real term_of_thread(const Columns<Real>& row,
                               const std::array<Columns<Real>, components>& orbitals) {
  std::array<Real, components> products{};
  SPLITQMC_UNROLL
  for (int n = 0; n < components * 2 * pairs_in_thread<Real>; ++n)
    products[n % components] += row[n / components] * orbitals[n % components][n / components];
  return share_out_sums(products);
}

/// Returns one of the `count` points from `first` on. They may be a link away, so one read takes all.
__device__ KeyedPoint read_point(const Projection& call, std::int64_t first, int count, std::int64_t point) {
  constexpr int words = sizeof(KeyedPoint) / sizeof(uint4);
  __shared__ SharedRoom<KeyedPoint, most_threads / components> points;
  if (const auto word = static_cast<int>(threadIdx.x);
      word < words * min(call.point_count() - first, std::int64_t{count}))
    reinterpret_cast<uint4*>(points.data())[word] = reinterpret_cast<const uint4*>(call.points + first)[word];
  __syncthreads();
  return points.data()[point - first];
}

/// Adds up a block's terms, and stores its partial sums.
template <class Real>
__device__ void store_dots(const Projection& call, const Tiling& tiling, const BlockTerms<Real>& terms) {
  const int of_point = components * panel * call.reals_per_value;
  for (auto n = static_cast<int>(threadIdx.x); n < tiling.points_in_block * of_point; n += blockDim.x) {
    const std::int64_t point =
        std::int64_t{blockIdx.x / tiling.parts} * tiling.points_in_block + n / of_point;
    const int component = n % components;
    const int m = n / components % panel;
    const int real = n % of_point / (components * panel);
    const int place = Projection::place_of_dot(call.stage, call.electron_of(point), m, component);
    if (point >= call.point_count() || place < 0) continue;
    const Real* own = terms[real * panel + m].data() + n / of_point * tiling.width + component;
    Real* to = call.dots_of<Real>(static_cast<int>(blockIdx.x % tiling.parts), call.walker_of(point)) +
               place * call.reals_per_value + real;
    Real sum = tiling.is_first_list ? 0 : *to;
    SPLITQMC_UNROLL
    for (int thread = 0; thread < most_threads; thread += components)
      if (thread < tiling.width) sum += own[thread];
    *to = sum;
  }
}

/// This kernel finds the orbitals, from the table or among the kept gradients, and dots them with a panel.
template <class Real, class View>
__global__ void __launch_bounds__(most_threads, 4)
    projection_kernel(const __grid_constant__ View table, const __grid_constant__ SliceList list,
                      const __grid_constant__ Projection call, const __grid_constant__ KeptGradients kept,
                      const __grid_constant__ Tiling tiling) {
  // Spare threads repeat a point and an item of their block, with no weight, so that their warp stays whole.
  const int in_block = min(static_cast<int>(threadIdx.x) / tiling.width, tiling.points_in_block - 1);
  const int in_part = static_cast<int>(threadIdx.x) - in_block * tiling.width;
  const int item =
      static_cast<int>(blockIdx.x % tiling.parts) * tiling.items + min(in_part, tiling.items - 1);
  const std::int64_t wanted = std::int64_t{blockIdx.x / tiling.parts} * tiling.points_in_block + in_block;
  const std::int64_t point = min(wanted, call.point_count() - 1);
  const bool is_spare = in_part >= tiling.items || item >= list.items || wanted > point;
  const ItemColumns<Real> columns(spline_of(&table), list[min(item, list.items - 1)]);
  const ItemReals<Real> reals(spline_of(&table), columns, is_spare);
  const bool opens = call.stage == Projection::opening;
  const int first_row = call.walker_of(point) * panel;
  const int rows = opens ? call.electron_of(point) + 1 : panel;

  await_previous_kernel();
  const KeyedPoint where = read_point(call, wanted - in_block, tiling.points_in_block, point);
  std::array<Columns<Real>, components> orbitals{};
  bool is_kept = false;
  if (opens && kept.has_room_for(where.key)) {
    const KeptGradients::Note note = kept.notes[where.key];
    SPLITQMC_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      orbitals[1 + axis] = reals.load(kept.row<Real>(where.key, axis), kept.first_real);
    reals.prefetch(row_of<Real>(call.rows, first_row + rows - 1), call.rows.first_real);
    is_kept = note.is_at(where.position);
  }
  if (!is_kept) orbitals = orbitals_at<Derivatives::gradient>(table, columns, where.position);

  std::array<Columns<Real>, panel> weights{};
  SPLITQMC_UNROLL
  for (int m = 0; m < panel; ++m)
    if (m < rows) weights[m] = reals.load(row_of<Real>(call.rows, first_row + m), call.rows.first_real);
  if (!opens) reals.store(call.values_of<Real>(point), call.rows.first_real, orbitals[0]);
  if (!opens && kept.has_room_for(where.key)) {
    SPLITQMC_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      reals.store(kept.row<Real>(where.key, axis), kept.first_real, orbitals[1 + axis]);
    if (item == 0 && !is_spare) kept.notes[where.key] = {where.position, 1};
  }

  __shared__ BlockTerms<Real> terms;
  SPLITQMC_UNROLL
  for (int m = 0; m < panel; ++m) terms[m][threadIdx.x] = term_of_thread<Real>(weights[m], orbitals);
  if (call.reals_per_value == 2) {
    SPLITQMC_UNROLL
    for (int m = 0; m < panel; ++m)
      terms[panel + m][threadIdx.x] = term_of_thread<Real>(times_i<Real>(weights[m]), orbitals);
  }
  __syncthreads();
  store_dots(call, tiling, terms);
}

template <class View>
void launch_for(cudaStream_t stream, const View& table, Precision precision, std::span<const Slice> slices,
                const Projection& call, int parts, const KeptGradients& kept) {
  with_real_type(precision, [&](auto real) {
    using Real = decltype(real);
    for_each_slice_list(slices, pairs_in_thread<Real>, [&](const SliceList& list, bool first) {
      const auto items = static_cast<int>(blocks_for(list.items, parts));
      const auto width = static_cast<int>(round_up(items, components));
      assert(width <= most_threads);
      const int points = std::is_same_v<View, HybridView> ? 1 : most_threads / width;
      launch_early(call.starts_early, projection_kernel<Real, View>,
                   blocks_for(call.point_count(), points) * parts,
                   static_cast<int>(round_up(points * width, warp_size)), stream, table, list, call, kept,
                   Tiling{parts, items, width, points, first});
    });
  });
}

}  // namespace

void launch_projection(cudaStream_t stream, const TableView& table, std::span<const Slice> slices,
                       const Projection& projection, int partial_sums, const KeptGradients& kept) {
  launch_for(stream, table, table.precision, slices, projection, partial_sums, kept);
}

void launch_hybrid_projection(cudaStream_t stream, const HybridView& table, std::span<const Slice> slices,
                              const Projection& projection, int partial_sums, const KeptGradients& kept) {
  launch_for(stream, table, table.spline.precision, slices, projection, partial_sums, kept);
}

}  // namespace splitqmc
