#include "backends/cpu/cpu_dots.hpp"

#include <algorithm>
#include <vector>

#include "backends/cpu/parallel_for.hpp"
#include "orbitals/spline/orbital_formulas.hpp"

namespace splitqmc {
namespace {

/// The orbitals of some slices at one point, with their derivatives, in one thread's scratch memory.
template <class Real>
class PointOrbitals {
 public:
  explicit PointOrbitals(const CpuOrbitals& orbitals) : orbitals_(orbitals) {
    if (!orbitals.slices.empty())
      reals_ = {first_real_of_pair(orbitals.table, orbitals.slices.front().first_pair),
                first_real_of_pair(orbitals.table, orbitals.slices.back().pair_range().last)};
    thread_local std::vector<Real> scratch;
    scratch.resize(
        std::max<std::size_t>(scratch.size(), components_of(Derivatives::laplacian) * reals_.size() + 1));
    data_ = scratch.data();
  }

  [[nodiscard]] Range reals() const { return reals_; }
  [[nodiscard]] Real* component(int c) const { return data_ + c * reals_.size(); }

  void evaluate(const Vec3d& point, Derivatives derivatives) {
    orbitals_.evaluate({&point, 1, derivatives, data_, 0, reals_.size(), reals_.first});
  }

  /// Returns the real or the imaginary part of Σ conj(row) × component.
  [[nodiscard]] Real dot(const Rows& rows, int number, int c, bool imaginary) const {
    const Real* row = row_of<Real>(rows, number) + (reals_.first - rows.first_real);
    const Real* orbital = component(c);
    Real sum = 0;
    if (imaginary)
      for (int j = 0; j < reals_.size(); j += 2) sum += row[j] * orbital[j + 1] - row[j + 1] * orbital[j];
    else
      for (int j = 0; j < reals_.size(); ++j) sum += row[j] * orbital[j];
    return sum;
  }

 private:
  const CpuOrbitals& orbitals_;
  Range reals_;
  Real* data_;
};

/// Fills `here` for one point of a projection, and keeps what the projection keeps of it.
template <class Real>
void find_orbitals(PointOrbitals<Real>& here, const Projection& call, std::int64_t point,
                   const KeptGradients& kept) {
  const auto& [position, key] = call.points[point];
  const int length = here.reals().size();
  const bool opens = call.stage == Projection::opening;
  if (opens && kept.has_room_for(key) && kept.notes[key].is_at(position)) {
    for (int axis = 0; axis < 3; ++axis)
      std::copy_n(kept.row<Real>(key, axis), length, here.component(1 + axis));
    return;
  }
  here.evaluate(position, Derivatives::gradient);
  if (opens) return;
  std::copy_n(here.component(0), length,
              call.values_of<Real>(point) + (here.reals().first - call.rows.first_real));
  if (!kept.has_room_for(key)) return;
  kept.notes[key] = {position, 1};
  for (int axis = 0; axis < 3; ++axis)
    std::copy_n(here.component(1 + axis), length, kept.row<Real>(key, axis));
}

template <class Real>
void project_point(const CpuOrbitals& orbitals, const Projection& call, std::int64_t point, int partial_sums,
                   const KeptGradients& kept) {
  PointOrbitals<Real> here(orbitals);
  find_orbitals(here, call, point, kept);
  const int walker = call.walker_of(point);
  for (int n = 0; n < 4 * Projection::panel; ++n) {
    const int place = Projection::place_of_dot(call.stage, call.electron_of(point), n / 4, n % 4);
    for (int real = 0; real < call.reals_per_value && place >= 0; ++real) {
      const Real sum = here.dot(call.rows, walker * Projection::panel + n / 4, n % 4, real == 1);
      for (int part = 0; part < partial_sums; ++part)
        call.dots_of<Real>(part, walker)[place * call.reals_per_value + real] = part == 0 ? sum : 0;
    }
  }
}

}  // namespace

void project_on_cpu(const CpuOrbitals& orbitals, const Projection& projection, int partial_sums,
                    const KeptGradients& kept) {
  with_real_type(orbitals.table.precision, [&]<class Real>(Real) {
    parallel_for(projection.point_count(), [&](std::int64_t point) {
      project_point<Real>(orbitals, projection, point, partial_sums, kept);
    });
  });
}

void dot_gradients_on_cpu(const CpuOrbitals& orbitals, const Rows& rows, const RatioRequest& request) {
  with_real_type(orbitals.table.precision, [&]<class Real>(Real) {
    parallel_for(request.count, [&](std::int64_t point) {
      PointOrbitals<Real> here(orbitals);
      here.evaluate(request.points[point], Derivatives::laplacian);
      for (int r = 0; r < request.results_of_point; ++r)
        request.out[point * request.results_of_point + r] =
            here.dot(rows, request.row[point], RatioRequest::component_of(r), RatioRequest::is_imaginary(r));
    });
  });
}

}  // namespace splitqmc
