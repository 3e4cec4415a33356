#include "cpu/cpu_splines.hpp"

#include <algorithm>
#include <vector>

#include "cpu/parallel_for.hpp"
#include "einspline/lanes.hpp"
#include "orbitals/orbital_formulas.hpp"

namespace splitqmc {
namespace {

using einspline::Lanes;
using einspline::load_lanes;

constexpr int block_pairs = 64;
constexpr int cache_line = 64;

/// The orbitals of up to block_pairs pairs at one point.
template <class Real, Derivatives D>
class Block {  // NOLINT(*-member-init): it is large, and each use writes what it reads
 public:
  using PointStencil = Stencil<Real, order_of(D)>;

  void compute(const TableView& table, const Slice& slice, const PointStencil& stencil, int offset,
               int pairs) {
    set_bloch_factors(table, stencil.fractions, slice.first_pair + offset, pairs);
    const Real* first =
        static_cast<const Real*>(slice.coefficients) + stencil.first_row * slice.row_stride + 2 * offset;
    const std::int64_t readable = slice.row_stride - 2 * offset;
    int column = 0;
    for (; column < 2 * pairs && column + wide <= readable; column += wide)
      compute_lanes<wide>(table, stencil, first, slice.row_stride, column);
    for (; column < 2 * pairs; column += narrow)
      compute_lanes<narrow>(table, stencil, first, slice.row_stride, column);
  }

  /// Both columns of each pair, wanted or not.
  [[nodiscard]] const Real* component(int c) const { return out_[c].data(); }

 private:
  static constexpr int wide = einspline::simd_bytes / sizeof(Real);
  static constexpr int narrow = 16 / sizeof(Real);
  static constexpr int prefetch_ahead = 2 * cache_line / sizeof(Real);
  using Columns = std::array<Real, 2 * block_pairs + wide>;

  void set_bloch_factors(const TableView& table, Vec3d fractions, int first_pair, int pairs) {
    for (int pair = 0; pair < pairs; ++pair)
      bloch_.template set<Real>(pair, k_of_pair(table, first_pair + pair), fractions);
    for (Columns* columns :
         {&bloch_.cosine, &bloch_.sine, &bloch_.wavenumber[0], &bloch_.wavenumber[1], &bloch_.wavenumber[2]})
      std::fill_n(columns->begin() + 2 * pairs, wide, Real{});
  }

  template <int N>
  void compute_lanes(const TableView& table, const PointStencil& stencil, const Real* first,
                     std::int64_t stride, int column) {
    using V = Lanes<Real, N>;
    const einspline::RowSteps steps = row_steps(table.mesh);
    const auto spline = einspline::contract<V>(stencil.weights, [&](int i, int j, int k) {
      const Real* from = first + steps.row(i, j, k) * stride + column;
      // 64 streams are more than the hardware prefetcher follows.
      __builtin_prefetch(from + prefetch_ahead, 0, 2);
      return load_lanes<Real, N>(from);
    });
    const auto lanes = [&](const Columns& columns) { return load_lanes<Real, N>(columns.data() + column); };
    const BlochFactors<V> bloch{
        lanes(bloch_.cosine),
        lanes(bloch_.sine),
        {lanes(bloch_.wavenumber[0]), lanes(bloch_.wavenumber[1]), lanes(bloch_.wavenumber[2])}};
    const auto components = orbital_components<D>(spline, bloch, table.to_fractions.as<Real>());
    for (int c = 0; c < components_of(D); ++c) std::memcpy(&out_[c][column], &components[c], sizeof(V));
  }

  BlochFactors<Columns> bloch_;
  std::array<Columns, components_of(D)> out_;
};

/// A block's place in a row: `both` pairs give two reals each, and the `single` pairs after them one.
struct BlockReals {
  int first = 0, both = 0, single = 0;
};

template <class Real, Derivatives D, class Use>
void for_each_block(const TableView& table, std::span<const Slice> slices, Vec3d point, const Use& use) {
  const auto stencil = make_stencil<Real, order_of(D)>(table, point);
  Block<Real, D> block;
  for (const Slice& slice : slices) {
    for (int offset = 0; offset < slice.pairs; offset += block_pairs) {
      const int first_pair = slice.first_pair + offset;
      const int pairs = std::min(block_pairs, slice.pairs - offset);
      const int both = std::clamp(table.two_valued - first_pair, 0, pairs);
      block.compute(table, slice, stencil, offset, pairs);
      use(block, BlockReals{first_real_of_pair(table, first_pair), both, pairs - both});
    }
  }
}

template <class Real, Derivatives D>
void evaluate(const TableView& table, std::span<const Slice> slices, const Evaluation& call) {
  parallel_for(call.count, [&](std::int64_t point) {
    for_each_block<Real, D>(table, slices, call.points[point],
                            [&](const Block<Real, D>& block, BlockReals reals) {
                              for (int c = 0; c < components_of(D); ++c) {
                                const Real* from = block.component(c);
                                Real* to = static_cast<Real*>(call.out) + point * call.point_stride +
                                           c * call.component_stride + (reals.first - call.first_real);
                                to = std::copy_n(from, 2 * reals.both, to);
                                for (int pair = 0; pair < reals.single; ++pair)
                                  to[pair] = from[2 * (reals.both + pair)];
                              }
                            });
  });
}

/// Each point's number in the low half, under its locality key.
std::vector<std::uint64_t> locality_order(const TableView& table, const Projection& call) {
  std::vector<std::uint64_t> order(call.count);
  parallel_for(call.count, [&](std::int64_t point) {
    order[point] = std::uint64_t{locality_key(table, call.points[point])} << 32U | point;
  });
  std::sort(order.begin(), order.end());
  return order;
}

template <class Real, Derivatives D>
void project(const TableView& table, std::span<const Slice> slices, const Rows& rows,
             const Projection& call) {
  const std::vector<std::uint64_t> order = locality_order(table, call);
  parallel_for(call.count, [&](std::int64_t place) {
    const auto point = static_cast<std::uint32_t>(order[place]);
    const Real* row = row_of<Real>(rows, call.row[point]);
    double total = 0;
    for_each_block<Real, D>(table, slices, call.points[point],
                            [&](const Block<Real, D>& block, BlockReals reals) {
                              const Real* orbitals = block.component(components_of(D) - 1);
                              const Real* weights = row + (reals.first - rows.first_real);
                              Real sum = 0;
                              for (int j = 0; j < 2 * reals.both; ++j) sum += weights[j] * orbitals[j];
                              for (int pair = reals.both; pair < reals.both + reals.single; ++pair)
                                sum += weights[reals.both + pair] * orbitals[2 * pair];
                              total += sum;
                            });
    call.out[point] = total;
  });
}

}  // namespace

void evaluate_on_cpu(const TableView& table, std::span<const Slice> slices, const Evaluation& evaluation) {
  with_kernel_types(table.precision, evaluation.derivatives, [&](auto real, auto derivatives) {
    evaluate<decltype(real), derivatives()>(table, slices, evaluation);
  });
}

void project_on_cpu(const TableView& table, std::span<const Slice> slices, const Rows& rows,
                    const Projection& projection) {
  with_real_type(table.precision, [&]<class Real>(Real) {
    if (projection.laplacian)
      project<Real, Derivatives::laplacian>(table, slices, rows, projection);
    else
      project<Real, Derivatives::value>(table, slices, rows, projection);
  });
}

}  // namespace splitqmc
