// Keeps the Vicinities of the ions for one measurement and its T-moves.
#pragma once

#include "batch/context.hpp"

namespace splitqmc {

/// How far a vicinity reaches from its ion; 0 where it would hold so much of the cell that it saves nothing.
double vicinity_radius(const Model& model);

template <class Real>
struct FindVicinity {
  Walkers<Real> walkers;
  JastrowView<Real> jastrow;
  Reach<Real> reach;
  Vicinities all;

  template <class Solo>
  SPLITQMC_KERNEL void operator()(const Solo& solo, std::int64_t item) const {
    const std::int64_t walker = item / all.ions;
    const auto ion = static_cast<int>(item % all.ions);
    const auto find = [&](Particles<Real> particles, Candidates near) {
      solo.for_each_neighbour(
          Neighbours<Real>{jastrow.basis, reach, jastrow.ions[ion], particles, 0, particles.stride},
          [&](int j, Vec3<Real>, Real) { near.add(j); });
    };
    find(walkers.particles(walker), all.of_walker(walker).electrons_near(ion));
    find(jastrow.ions, all.of_walker(walker).ions_near(ion));
  }
};

template <class Executor, class Real>
class IonVicinities {
 public:
  IonVicinities(Context<Executor>& context, const JastrowView<Real>& jastrow)
      : context_(context), jastrow_(jastrow) {}

  [[nodiscard]] const Vicinities& view() const { return view_; }

  void find() {
    if (reach_.cutoff_sq == 0) return;
    const std::int64_t walkers = context_.store.size();
    view_.words = words_.zeroed(walkers * view_.walker_words());
    context_.run.for_each(walkers * view_.ions,
                          FindVicinity<Real>{context_.store.template view<Real>(), jastrow_, reach_, view_});
  }

 private:
  Context<Executor>& context_;
  JastrowView<Real> jastrow_;
  Reach<Real> reach_ = context_.constants.template reach<Real>(vicinity_radius(context_.model));
  Vicinities view_{nullptr, jastrow_.ions.stride, Candidates::words_for(context_.layout.electrons)};
  Buffer<std::uint32_t> words_{context_.device};
};

}  // namespace splitqmc
