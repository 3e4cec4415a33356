// The terms of the Jastrow exponent U that hold one electron, and their derivatives with respect to it.
#pragma once

#include <array>

#include "formulas/radial.hpp"

namespace splitqmc {

template <class T>
struct PairView {
  RadialView<T> u;
  bool with_ions = false;
  int first = 0;  ///< the partners, among the ions or the electrons
  int last = 0;
};

template <class T>
struct TripletView {
  Reach<T> reach;
  T range = 0;
  int first_ion = 0, last_ion = 0;
  int first_partner = 0, last_partner = 0;
  int ion_order = 0, electron_order = 0;
  const T* gamma = nullptr;
};

template <class T>
struct JastrowView {
  Mat3<T> basis;
  Particles<T> ions;
  const PairView<T>* pairs = nullptr;
  const TripletView<T>* triplets = nullptr;
  std::array<int, 3> first_pair{};  ///< of each spin, and the end
  std::array<int, 3> first_triplet{};
};

template <class T>
struct JastrowSum {
  T value = 0;
  Vec3<T> gradient;
  T laplacian = 0;
  T one_body = 0;  ///< the part of `value` that no other electron shares
};

/// A function of the electron's distances a from an ion and c from another electron.
template <class T>
struct TripletValue {
  T f = 0, a = 0, c = 0, aa = 0, ac = 0, cc = 0;
};

/// The polynomial of a TripletTerm by Horner's rule, in c, then b, then a.
template <class T>
SPLITQMC_HD TripletValue<T> triplet_polynomial(const T* gamma, int ion_order, int electron_order, T a, T b,
                                               T c) {
  TripletValue<T> p;
  for (int l = ion_order; l >= 0; --l) {
    TripletValue<T> q;
    for (int n = electron_order; n >= 0; --n) {
      T in_b = 0;
      for (int m = ion_order; m >= 0; --m)
        in_b = in_b * b + gamma[(l * (ion_order + 1) + m) * (electron_order + 1) + n];
      q.cc = q.cc * c + 2 * q.c;
      q.c = q.c * c + q.f;
      q.f = q.f * c + in_b;
    }
    p = {p.f * a + q.f, p.a * a + p.f, p.c * a + q.c, p.aa * a + 2 * p.a, p.ac * a + p.c, p.cc * a + q.cc};
  }
  return p;
}

/// `from_ion` and `ion_from_partner` lead to the electron and to the ion.
template <int Order, class T>
SPLITQMC_HD void add_triplet(JastrowSum<T>& sum, const TripletView<T>& term, Vec3<T> from_ion, T a,
                             Vec3<T> ion_from_partner, T b) {
  const Vec3<T> from_partner = from_ion + ion_from_partner;  // shorter than 2h, so it is the nearest image
  const T c = length(from_partner);
  // Nearly every deck has these orders, and constants unroll the loops.
  const auto* gamma = static_cast<const T*>(__builtin_assume_aligned(term.gamma, 16));  // for wide loads
  const TripletValue<T> p = term.ion_order == 3 && term.electron_order == 3
                                ? triplet_polynomial(gamma, 3, 3, a, b, c)
                                : triplet_polynomial(gamma, term.ion_order, term.electron_order, a, b, c);
  const T x = a - term.range;
  const T y = b - term.range;
  const T y3 = y * y * y;
  const T g = x * x * x * y3;
  const T g_a = 3 * x * x * y3;
  const T g_aa = 6 * x * y3;
  const T radial_a = (g * p.a + g_a * p.f) / a;
  const T radial_c = g * p.c / c;
  sum.value += g * p.f;
  if constexpr (Order >= 1) sum.gradient += radial_a * from_ion + radial_c * from_partner;
  if constexpr (Order >= 2)
    sum.laplacian += g * (p.aa + p.cc) + 2 * g_a * p.a + g_aa * p.f + 2 * (radial_a + radial_c) +
                     2 * (g * p.ac + g_a * p.c) * dot(from_ion, from_partner) / (a * c);
}

/// This thread's share of the sum, with `electron` at the fractions `centre`. It has the derivatives up to
/// `Order`. `sphere` is an ion whose non-local sphere holds the centre, or -1.
template <int Order, class Team, class T>
SPLITQMC_KERNEL JastrowSum<T> jastrow_share(const Team& team, const JastrowView<T>& jastrow,
                                            Particles<T> electrons, int electron, int spin, Vec3<T> centre,
                                            const Vicinities& near = {}, int sphere = -1) {
  JastrowSum<T> sum;
  for (int t = jastrow.first_pair[spin]; t < jastrow.first_pair[spin + 1]; ++t) {
    const PairView<T> term = jastrow.pairs[t];
    const Neighbours<T> partners{jastrow.basis,
                                 term.u.reach,
                                 centre,
                                 term.with_ions ? jastrow.ions : electrons,
                                 term.first,
                                 term.last,
                                 term.with_ions ? -1 : electron,
                                 term.with_ions ? near.ions_near(sphere) : near.electrons_near(sphere)};
    const T before = sum.value;
    team.for_each_neighbour(partners, [&](int, Vec3<T> d, T r) {
      const RadialValue<T> u = term.u(r);
      const T radial = u.slope / r;
      sum.value += u.value;
      if constexpr (Order >= 1) sum.gradient += radial * d;
      if constexpr (Order >= 2) sum.laplacian += u.curvature + 2 * radial;
    });
    if (term.with_ions) sum.one_body += sum.value - before;
  }
  for (int t = jastrow.first_triplet[spin]; t < jastrow.first_triplet[spin + 1]; ++t) {
    const TripletView<T> term = jastrow.triplets[t];
    const Neighbours<T> ions{jastrow.basis,  term.reach,    centre, jastrow.ions,
                             term.first_ion, term.last_ion, -1,     near.ions_near(sphere)};
    team.all_visit_neighbours(ions, [&](int ion, Vec3<T> from_ion, T a) {
      const Neighbours<T> partners{
          jastrow.basis,      term.reach,        jastrow.ions[ion], electrons,
          term.first_partner, term.last_partner, electron,          near.electrons_near(ion)};
      team.for_each_neighbour(partners,
                              [&](int, Vec3<T> d, T b) { add_triplet<Order>(sum, term, from_ion, a, d, b); });
    });
  }
  return sum;
}

}  // namespace splitqmc
