// Compares a table's calls with the plain orbitals of tests/reference.
#pragma once

#include <gtest/gtest.h>

#include "backends/panel_calls.hpp"
#include "base/device/buffer.hpp"
#include "orbitals/orbital_table.hpp"
#include "reference/plain_orbitals.hpp"
#include "reference/synthetic_model.hpp"

namespace splitqmc::test {

/// A table in slices of the given widths, the last of which takes the remaining pairs.
template <class Real>
class SlicedTable {
 public:
  SlicedTable(Device& device, const OrbitalSet& set, std::vector<int> widths)
      : device_(device),
        width_(set.shape.width()),
        table_(set.kind->evaluator(device, set.shape, build(set, std::move(widths)))) {}

  /// [point][component][real]
  std::vector<Real> evaluate(std::span<const Vec3d> points, Derivatives derivatives) {
    const std::int64_t stride = std::int64_t{components_of(derivatives)} * width_;
    const Buffer<Vec3d> where(device_, points);
    const Buffer<Real> out(device_, std::vector<Real>(points.size() * stride, NAN));
    table_->evaluate(device_, {where.data(), std::ssize(points), derivatives, out.data(), stride, width_});
    return out.download(out.capacity());
  }

  std::vector<double> evaluate_ratios(std::span<const Vec3d> points, std::span<const int> row_of_point,
                                      std::span<const Real> rows, bool laplacian, int results) {
    const Buffer<Vec3d> where(device_, points);
    const Buffer<int> which(device_, row_of_point);
    const Buffer<Real> weights(device_, rows);
    const Buffer<double> out(device_, std::vector<double>(points.size() * results, NAN));
    const RatioRequest call{where.data(), which.data(), std::ssize(points), laplacian, out.data(), results};
    table_->evaluate_ratios(device_, {weights.data(), width_, nullptr, std::ssize(rows) / width_},
                            {&call, 1});
    return out.download(out.capacity());
  }

  [[nodiscard]] OrbitalTable& table() const { return *table_; }
  [[nodiscard]] Device& device() const { return device_; }
  /// Sets all the coefficients to 0.
  void erase() {
    for (Buffer<std::byte>& slice : memory_) slice.zeroed(slice.capacity());
  }

 private:
  std::vector<Slice> build(const OrbitalSet& set, std::vector<int> widths) {
    widths.push_back(set.shape.pairs);
    std::vector<Slice> slices;
    int first = 0;
    for (const int width : widths) {
      const int pairs = std::min(width, set.shape.pairs - first);
      if (pairs == 0) break;
      const Range range{first, first + pairs};
      slices.push_back(
          slice_at(memory_.emplace_back(device_).zeroed(bytes_of(set.shape, range)), set.shape, range));
      set.kind->build(device_, set, slices.back());
      first += pairs;
    }
    return slices;
  }

  Device& device_;
  int width_;
  std::vector<Buffer<std::byte>> memory_;
  std::unique_ptr<OrbitalTable> table_;
};

/// A check allows errors of `rounding` times the largest Laplacian.
template <class Real>
class TableCheck {
 public:
  TableCheck(Device& device, const OrbitalSet& set, std::vector<int> slices, std::vector<Vec3d> points,
             double rounding)
      : table_(device, set, std::move(slices)),
        width_(set.shape.width()),
        plain_(set),
        points_(std::move(points)),
        rounding_(rounding) {
    for (const Vec3d& point : points_) rows_.push_back(plain_.row(point));
    for (const auto& row : rows_)
      for (const reference::RealJet& jet : row) scale_ = std::max(scale_, std::abs(jet.laplacian));
  }

  void evaluations(Derivatives derivatives) {
    const std::vector<Real> ours = table_.evaluate(points_, derivatives);
    const int components = components_of(derivatives);
    for (std::size_t p = 0; p < points_.size(); ++p) {
      const std::vector<std::array<double, 10>> expected = expected_at(p, derivatives);
      for (int c = 0; c < components; ++c) {
        const double differencing = derivatives == Derivatives::hessian && c > 3 ? 1e-5 : 0;
        for (int j = 0; j < width_; ++j)
          ASSERT_NEAR(ours[(p * components + c) * width_ + j], expected[j].at(c),
                      (rounding_ + differencing) * scale_)
              << "point " << p << ", component " << c << " of " << components << ", real " << j;
      }
    }
  }

  void requests(bool laplacian, int results = 1) {
    constexpr int row_count = 7;
    reference::Draws draws(9);
    const std::vector<Real> weights = random_rows(draws, row_count);
    std::vector<int> row_of_point(points_.size());
    for (int& row : row_of_point) row = draws.integer(0, row_count - 1);
    const std::vector<double> ours =
        table_.evaluate_ratios(points_, row_of_point, weights, laplacian, results);
    for (std::size_t p = 0; p < points_.size(); ++p)
      for (int r = 0; r < results; ++r)
        ASSERT_NEAR(ours[p * results + r],
                    plain_dot(&weights[row_of_point[p] * width_], p,
                              std::array{laplacian ? 4 : 0, 1, 2, 3, 1, 2, 3}.at(r), r > 3),
                    dot_tolerance())
            << "point " << p << ", result " << r << " of " << results;
  }

  /// Checks three panels. In the second, some electrons stand at the trial positions of the first. For the
  /// third the coefficients are erased, so only the kept gradients can be right; that spoils the table.
  void projections(int reals_per_value) {
    constexpr int walkers = 3;
    constexpr int count = walkers * Projection::panel;
    reference::Draws draws(4);
    const std::vector<Real> weights = random_rows(draws, count);
    const std::unique_ptr<Projector> projector = table_.table().make_projector(table_.device());
    PanelCalls<Real> calls(table_.device(), *projector, width_, reals_per_value, weights,
                           table_.table().keep_gradients(count));
    const auto check = [&](const auto& standing, const auto& trial, bool is_erased) {
      std::vector<Vec3d> from;
      std::vector<Vec3d> to;
      for (int e = 0; e < count; ++e) {
        from.push_back(points_.at(standing(e)));
        to.push_back(points_.at(trial(e)));
      }
      calls.run(from, to, Projection::panel);
      for (int n = 0; n < count * Projection::panel * 4 * reals_per_value; ++n) {
        const int e = n % count;
        const int j = e % Projection::panel;
        const int m = n / count % Projection::panel;
        const int component = n / count / Projection::panel % 4;
        const int part = n / count / Projection::panel / 4;
        const Real* row = &weights[(e - j + m) * width_];
        if (component > 0 && m <= j) {
          ASSERT_NEAR(calls.dot(Projection::opening, e, m, component, part),
                      plain_dot(row, standing(e), component, part == 1), dot_tolerance())
              << "standing electron " << e << ", row " << m << ", component " << component;
        }
        if (!is_erased && (component == 0 || m <= j)) {
          ASSERT_NEAR(calls.dot(j, e, m, component, part), plain_dot(row, trial(e), component, part == 1),
                      dot_tolerance())
              << "moving electron " << e << ", row " << m << ", component " << component;
        }
      }
      for (int n = 0; n < count * width_ && !is_erased; ++n)
        ASSERT_NEAR(calls.value(n / width_, n % width_), rows_[trial(n / width_)][n % width_].value,
                    rounding_ * scale_);
    };
    const auto from = [&](int start) {
      return [this, start](int e) { return (start + e) % points_.size(); };
    };
    check(from(0), from(count), false);
    check([&](int e) { return from(e % 3 == 0 ? 0 : count)(e); }, from(2 * count), false);
    table_.erase();
    check(from(2 * count), from(0), true);
  }

 private:
  std::vector<Real> random_rows(reference::Draws& draws, int count) const {
    std::vector<Real> weights(static_cast<std::size_t>(count) * width_);
    for (Real& weight : weights) weight = static_cast<Real>(draws.real(-1, 1));
    return weights;
  }

  [[nodiscard]] double dot_tolerance() const { return rounding_ * scale_ * std::sqrt(width_); }

  /// Returns a part of Σ conj(row) × (the value, x, y, z or Laplacian) at point p.
  double plain_dot(const Real* row, std::size_t p, int component, bool imaginary) const {
    double sum = 0;
    for (int j = 0; j < width_; ++j) {
      const reference::RealJet& jet = rows_[p][j];
      const double orbital = component == 0   ? jet.value
                             : component == 4 ? jet.laplacian
                                              : jet.gradient[component - 1];
      sum += orbital * (!imaginary ? row[j] : j % 2 == 1 ? row[j - 1] : -row[j + 1]);
    }
    return sum;
  }

  /// The Hessian is the difference of gradients.
  [[nodiscard]] std::vector<std::array<double, 10>> expected_at(std::size_t p,
                                                                Derivatives derivatives) const {
    std::vector<std::array<double, 10>> all;
    for (const reference::RealJet& jet : rows_[p])
      all.push_back({jet.value, jet.gradient.x, jet.gradient.y, jet.gradient.z, jet.laplacian});
    constexpr double step = 1e-7;
    const Mat3d steps{{step, 0, 0}, {0, step, 0}, {0, 0, step}};
    for (int a = 0, component = 4; a < 3 && derivatives == Derivatives::hessian; ++a) {
      const std::vector<reference::RealJet> ahead = plain_.row(points_[p] + steps[a]);
      for (int b = a; b < 3; ++b, ++component)
        for (int j = 0; j < width_; ++j)
          all[j].at(component) = (ahead[j].gradient[b] - rows_[p][j].gradient[b]) / step;
    }
    return all;
  }

  SlicedTable<Real> table_;
  int width_;
  reference::PlainOrbitals plain_;
  std::vector<Vec3d> points_;
  double rounding_;
  std::vector<std::vector<reference::RealJet>> rows_;
  double scale_ = 0;
};

}  // namespace splitqmc::test
