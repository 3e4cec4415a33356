// The CUDA code keeps the rules for several GPUs, when one real GPU is shown to it as three.
#include "several_gpus.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "cuda/gpu_backend.hpp"
#include "cuda/kernels.hpp"
#include "cuda/transport/transport.hpp"
#include "reference/synthetic_model.hpp"
#include "rig.hpp"

namespace splitqmc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SeveralGpus : public testing::Test {
 protected:
  void SetUp() override {
    if (world().any(gpu_count() == 0)) GTEST_SKIP() << "no GPU";
    if (world().size() != shown_gpus) GTEST_SKIP() << "each GPU needs one rank";
    show_gpus_from(0);
    set_current_gpu(0);
  }
};

TEST_F(SeveralGpus, NoticeWorkOnTheWrongGpu) {
  const std::unique_ptr<Device> first = make_gpu_device(0);
  const std::unique_ptr<Device> second = make_gpu_device(1);
  const Buffer<double> on_first(*first, std::vector{1.0});
  const Buffer<double> on_second(*second, std::vector{1.0});
  second->add(on_second.data(), on_second.data(), 1);
  EXPECT_THAT(gpu_record().breaches, IsEmpty());

  launch_add(stream_of(*second), on_second.data(), on_second.data(), 1);
  follow_stream(0, stream_of(*first), stream_of(*second));
  first->copy({on_second.data(), on_first.data(), sizeof(double)});
  first->wait();
  EXPECT_THAT(gpu_record().breaches,
              ElementsAre(HasSubstr("not the current one"), HasSubstr("an event is recorded"),
                          HasSubstr("without peer access")));
}

/// Returns the kinetic and nonlocal energies of four walkers, after each of two sweeps in two crowds.
std::vector<double> energies_on(const Rig& rig, const Model& model) {
  setenv("SPLITQMC_CROWDS", "2", 1);
  setenv("SPLITQMC_GRAPHS", "1", 1);
  const std::unique_ptr<WalkerBatch> batch = rig.batch(model);
  unsetenv("SPLITQMC_CROWDS");
  unsetenv("SPLITQMC_GRAPHS");
  batch->load(reference::random_positions(model, 4, world().rank() + 1));
  batch->slots().set_identities(std::vector<WalkerId>{0, 1, 2, 3});
  std::vector<double> energies;
  for (const std::uint64_t sweep : {0, 1}) {
    const SweepKey key{.seed = 3, .sweep = sweep};
    batch->sweep({.timestep = 0.05, .drift = true}, key);
    for (const Measurement& measured : batch->measure(key, {}))
      energies.insert(energies.end(), {measured.energy.kinetic, measured.energy.nonlocal});
  }
  return energies;
}

/// The walk runs while another GPU is the current one, which no call may rely on or change.
void expect_unsplit_walk_within_the_rules(const Placement& placement) {
  const Model plain = reference::synthetic_model({.electrons = {35, 34}});
  for (const Gradients gradients : {Gradients::in_walkers, Gradients::beside_table}) {
    Model model = plain;
    model.gradients = gradients;
    set_current_gpu(0);
    const Rig rig(placement, model.orbitals);
    EXPECT_EQ(rig.plan().slices, shown_gpus);
    EXPECT_EQ(rig.plan().transport, placement.transport);
    const int other = (ordinal_of(rig.device()) + 1) % shown_gpus;
    set_current_gpu(other);
    EXPECT_LT(largest_difference(energies_on(rig, model),
                                 energies_on(Rig({}, model.orbitals, Communicator::self()), plain)),
              1e-7);
    EXPECT_EQ(current_gpu(), other);

    Buffer<double> results(rig.device(), rig.table().evaluation_memory());
    for (int gpu = 0; gpu < shown_gpus; ++gpu)
      if (gpu_record().launches.at(gpu) > 0) check_reach(gpu, results.room_for(1));
  }
  EXPECT_THAT(gpu_record().breaches, IsEmpty());
}

TEST_F(SeveralGpus, IpcLaunchesOnEachGpuWithinTheRules) {
  expect_unsplit_walk_within_the_rules({"ipc", Hardware::gpu, Transport::ipc});
  EXPECT_THAT(gpu_record().launches, testing::Each(testing::Gt(0)));
}

TEST_F(SeveralGpus, IpcFindsTheGpusWhenEachRankNumbersThemDifferently) {
  show_gpus_from(world().rank());
  expect_unsplit_walk_within_the_rules({"ipc", Hardware::gpu, Transport::ipc});
  EXPECT_THAT(gpu_record().launches, testing::Each(testing::Gt(0)));
}

TEST_F(SeveralGpus, MpiLaunchesOnlyOnTheRanksOwnGpu) {
  expect_unsplit_walk_within_the_rules({"mpi", Hardware::gpu, Transport::mpi});
  EXPECT_EQ(std::ranges::count(gpu_record().launches, 0), shown_gpus - 1);
}

}  // namespace
}  // namespace splitqmc::test
