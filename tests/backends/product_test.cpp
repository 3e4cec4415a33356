// Single-precision matrix products against plain loops in double precision.
#include <cmath>
#include <random>

#include "backends/device_test.hpp"
#include "base/device/buffer.hpp"

namespace splitqmc::test {
namespace {

/// The errors of the device, and of a plain loop in single precision, relative to each row's norm.
struct Errors {
  double device = 0, plain = 0;
};

/// The rows of a differ in size by up to `spread` powers of ten, about `size`, and b has the inverse size.
Errors errors_of(Device& device, MatrixProduct p, double size = 1, double spread = 0) {
  const int all_rows = p.rows + p.gap.size();
  const int b_rows = p.adjoint_b ? p.columns : p.depth;
  std::mt19937 generator(p.rows + p.depth);
  std::normal_distribution<double> normal;
  const auto fill = [&](MatrixProduct::Matrix& m, int rows, int columns, const auto& size_of_row) {
    m = {nullptr, columns + 4, std::int64_t{rows} * (columns + 4)};
    std::vector<float> values(p.count * m.batch_stride);
    for (std::int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = static_cast<float>(size_of_row(i / m.row_stride) * normal(generator));
    return values;
  };
  const auto varying = [&](std::int64_t row) {
    return std::pow(10.0, spread * static_cast<double>(row % 5) / 4);
  };
  const auto a = fill(p.a, all_rows, p.depth, [&](std::int64_t row) { return size * varying(row); });
  const auto b = fill(p.b, b_rows, p.adjoint_b ? p.depth : p.columns, [&](std::int64_t) { return 1 / size; });
  const auto c = fill(p.c, all_rows, p.columns, varying);
  const Buffer<float> on_a(device, a);
  const Buffer<float> on_b(device, b);
  const Buffer<float> on_c(device, c);
  p.scalar = Scalar::real_float;
  p.a.data = on_a.data();
  p.b.data = on_b.data();
  p.c.data = on_c.data();
  device.multiply(p);
  const std::vector<float> found = on_c.download(std::ssize(c));

  Errors errors;
  for (std::int64_t row = 0; row < std::int64_t{p.count} * all_rows; ++row) {
    const bool in_gap = p.gap.contains(static_cast<int>(row % all_rows));
    if (in_gap && p.beta == 0) continue;
    const float* of_b = &b[row / all_rows * p.b.batch_stride];
    Errors of_row;
    double norm = 0;
    for (int column = 0; column < p.c.row_stride; ++column) {
      const std::int64_t at = row * p.c.row_stride + column;
      if (in_gap || column >= p.columns) {
        EXPECT_EQ(found[at], c[at]) << "row " << row << ", column " << column << " is not of the product";
        continue;
      }
      double exact = 0;
      float plain = 0;
      for (int k = 0; k < p.depth; ++k) {
        const float x = a[row * p.a.row_stride + k];
        const float y = p.adjoint_b ? of_b[column * p.b.row_stride + k] : of_b[k * p.b.row_stride + column];
        exact += double{x} * y;
        plain = std::fma(x, y, plain);
      }
      exact = p.alpha * exact + p.beta * c[at];
      of_row.device += std::pow(found[at] - exact, 2);
      of_row.plain += std::pow(static_cast<float>(p.alpha * plain + p.beta * c[at]) - exact, 2);
      norm += exact * exact;
    }
    if (!in_gap) errors = {errors.device + of_row.device / norm, errors.plain + of_row.plain / norm};
  }
  return {std::sqrt(errors.device / (p.count * p.rows)), std::sqrt(errors.plain / (p.count * p.rows))};
}

using Products = DeviceTest;

TEST_P(Products, RaggedShapesAndGapsAreRight) {
  for (const bool adjoint : {false, true}) {
    for (const double beta : {0.0, 1.0}) {
      for (const Range gap : {Range{}, Range{0, 8}, Range{37, 101}, Range{141, 150}}) {
        for (const int columns : {7, 68, 132}) {
          const MatrixProduct product{.rows = 141,
                                      .columns = columns,
                                      .depth = 76,
                                      .count = 2,
                                      .adjoint_b = adjoint,
                                      .alpha = -1,
                                      .beta = beta,
                                      .gap = gap};
          EXPECT_LT(errors_of(device(), product).device, 3e-7)
              << adjoint << beta << ' ' << gap.first << ' ' << columns;
        }
      }
    }
  }
  // There are more matrices here than a GPU has processors.
  EXPECT_LT(errors_of(device(), {.rows = 8, .columns = 64, .depth = 64, .count = 300}).device, 3e-7);
}

TEST_P(Products, AreAsAccurateAsSinglePrecisionAtAnyScale) {
  for (const int depth : {64, 256, 3072}) {
    for (const double size : {1e-12, 1.0, 1e12}) {
      const MatrixProduct product{
          .rows = 40, .columns = 64, .depth = depth, .count = 8, .adjoint_b = depth > 256, .beta = 1};
      const Errors errors = errors_of(device(), product, size, 4);
      if (size == 1)
        std::printf("Depth %d: error %.2g, and %.2g in a plain loop\n", depth, errors.device, errors.plain);
      // A library that sums in the plain order has that error but for chance.
      EXPECT_LT(errors.device, 1.05 * errors.plain) << "depth " << depth << ", size " << size;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Products, testing::Bool(), device_name);

}  // namespace
}  // namespace splitqmc::test
