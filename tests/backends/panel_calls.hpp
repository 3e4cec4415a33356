// Makes a projector's calls for whole panels, as a sweep does, and keeps what they give.
#pragma once

#include <map>
#include <numeric>
#include <vector>

#include "base/device/buffer.hpp"
#include "orbitals/projection.hpp"

namespace splitqmc::test {

/// Electron e is number e mod 8 in the panel of walker e / 8, and has row e of `rows`. Like a sweep, this
/// class writes each argument just before a call and overwrites it just after, and never waits in between.
template <class Real>
class PanelCalls {
 public:
  static constexpr int panel = Projection::panel;

  PanelCalls(Device& stream, Projector& projector, int width, int reals_per_value,
             const std::vector<Real>& rows, std::int64_t first_key)
      : stream_(stream),
        projector_(projector),
        width_(width),
        stride_(round_up(width, 4)),
        walkers_(static_cast<int>(rows.size()) / width / panel),
        reals_per_value_(reals_per_value),
        first_key_(first_key),
        order_(static_cast<std::size_t>(walkers_) * panel),
        stored_(order_.size() * stride_),
        points_(stream, projector.memory()),
        dots_(stream, projector.memory()) {
    std::iota(order_.rbegin(), order_.rend(), 0);
    for (std::size_t n = 0; n < rows.size(); ++n) stored_[order_[n / width] * stride_ + n % width] = rows[n];
  }

  /// Goes through a panel of so many moves.
  void run(const std::vector<Vec3d>& standing, const std::vector<Vec3d>& trials, int moves) {
    projector_.begin(walkers_, moves, reals_per_value_);
    Projection call{.walkers = walkers_,
                    .reals_per_value = reals_per_value_,
                    .rows = {rows_.upload(stored_), stride_, which_.upload(order_), std::ssize(order_)},
                    .values = values_.zeroed(std::ssize(stored_))};
    for (call.stage = Projection::opening; call.stage < moves; ++call.stage) {
      std::vector<KeyedPoint> points;
      for (int e = 0; e < walkers_ * panel; ++e)
        if (call.stage == Projection::opening || e % panel == call.stage)
          points.push_back({(call.stage == Projection::opening ? standing : trials).at(e), first_key_ + e});
      const std::int64_t dots = std::int64_t{projector_.partial_sums()} * walkers_ * call.dot_reals();
      call.points = points_.upload(points);
      call.dots = dots_.zeroed(dots);
      projector_.start(call);
      projector_.project(call);
      points_.zeroed(points_.capacity());
      fetch(dots_, dots, found_[call.stage]);
    }
    call.stage = Projection::closing;
    projector_.project(call);
    rows_.zeroed(rows_.capacity());
    fetch(values_, std::ssize(stored_), found_[call.stage]);
    projector_.end();
  }

  /// Returns the real (0) or imaginary (1) `part` of a dot product, whose partial sums it adds up.
  [[nodiscard]] double dot(int stage, int e, int m, int component, int part) const {
    stream_.wait();
    const std::vector<Real>& dots = found_.at(stage);
    const std::size_t each = Projection::dots_of_walker(stage);
    const int place = Projection::place_of_dot(stage, e % panel, m, component);
    double sum = 0;
    for (std::size_t i = (e / panel * each + place) * reals_per_value_ + part; i < dots.size();
         i += walkers_ * each * reals_per_value_)
      sum += dots[i];
    return sum;
  }
  [[nodiscard]] double value(int e, int real) const {
    stream_.wait();
    return found_.at(Projection::closing).at(e * stride_ + real);
  }

  /// Lists the values of the first `moves` electrons of each walker, with some dots of each stage.
  [[nodiscard]] std::vector<double> results(int moves) const {
    std::vector<double> all;
    for (int e = 0; e < walkers_ * panel; ++e) {
      if (e % panel >= moves) continue;
      for (int real = 0; real < width_; ++real) all.push_back(value(e, real));
      all.insert(all.end(), {dot(Projection::opening, e, 0, 1, 0), dot(e % panel, e, panel - 1, 0, 0),
                             dot(e % panel, e, e % panel, 3, reals_per_value_ - 1)});
    }
    return all;
  }

 private:
  void fetch(const Buffer<Real>& buffer, std::int64_t count, std::vector<Real>& to) const {
    to.resize(count);
    stream_.copy({buffer.data(), to.data(), count * sizeof(Real)});
  }

  Device& stream_;
  Projector& projector_;
  int width_;
  std::int64_t stride_;
  int walkers_;
  int reals_per_value_;
  std::int64_t first_key_;
  std::vector<int> order_;
  std::vector<Real> stored_;
  Buffer<KeyedPoint> points_;
  Buffer<Real> dots_;
  Buffer<Real> rows_{stream_};
  Buffer<Real> values_{stream_};
  Buffer<int> which_{stream_};
  std::map<int, std::vector<Real>> found_;  ///< by stage
};

}  // namespace splitqmc::test
