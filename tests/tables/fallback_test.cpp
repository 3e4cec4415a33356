// When a path between GPUs fails at start-up, the tables move to a transport that works, and the log says
// why.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "backends/rank_resources.hpp"
#include "backends/transport_probes.hpp"
#include "base/device/buffer.hpp"
#include "rig.hpp"
#include "simulated_gpu.hpp"
#include "tables/transport/mpi_exchange.hpp"

namespace splitqmc::test {
namespace {

enum class Fault : std::uint8_t {
  none,
  open_fails,
  wrong_memory,      ///< Handles open, but writes through them are lost.
  wrong_after_probe  ///< The same, for all but the probe's small buffers.
};

/// This GPU is a simulated one, with a fault on the last rank alone.
class FaultyGpu final : public GpuMemory {
 public:
  FaultyGpu(int ordinal, Fault fault)
      : gpu_(make_simulated_gpu(ordinal)),
        fault_(world().rank() + 1 == world().size() ? fault : Fault::none) {}

  [[nodiscard]] int ordinal() const override { return gpu_->ordinal(); }
  [[nodiscard]] std::int64_t free_bytes() const override { return gpu_->free_bytes(); }
  ExportedMemory allocate_exported(std::size_t bytes) override {
    ++exports_;
    return gpu_->allocate_exported(bytes);
  }
  ImportedMemory open(const MemoryHandle& handle) override {
    if (fault_ == Fault::open_fails) throw Error("invalid device context");
    ImportedMemory memory = gpu_->open(handle);
    if (fault_ == Fault::wrong_memory || (fault_ == Fault::wrong_after_probe && exports_ > 1))
      memory.allocation = {std::calloc(1, std::size_t{1} << 20U), std::free};
    return memory;
  }
  Allocation map_host(void* data, std::size_t bytes) override { return gpu_->map_host(data, bytes); }
  std::unique_ptr<Device> make_device(int ordinal) override { return gpu_->make_device(ordinal); }

 private:
  std::unique_ptr<GpuMemory> gpu_;
  Fault fault_;
  int exports_ = 0;
};

/// This table passes on its first `good_calls` calls, and loses the writes of the later ones. It keeps the
/// orbitals in a buffer of its own, as a transport does, so lost ones are stale and not missing.
class LossyTable final : public OrbitalTable {
 public:
  LossyTable(OrbitalTable& table, int good_calls) : table_(table), good_calls_(good_calls) {}

  void evaluate(Device& device, const Evaluation& evaluation) override {
    inbox_.resize(evaluation.count * evaluation.point_stride);
    Evaluation buffered = evaluation;
    buffered.out = inbox_.data();
    if (good_calls_-- > 0) table_.evaluate(device, buffered);
    device.copy({inbox_.data(), evaluation.out, inbox_.size() * sizeof(double)});
  }
  void evaluate_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) override {
    if (good_calls_-- > 0) table_.evaluate_ratios(device, rows, requests);
  }
  [[nodiscard]] std::unique_ptr<Projector> make_projector(Device& stream) override {
    return table_.make_projector(stream);
  }
  std::int64_t keep_gradients(std::int64_t keys) override { return table_.keep_gradients(keys); }
  [[nodiscard]] std::int64_t agree_on_calls(std::int64_t calls) override { return calls; }
  [[nodiscard]] bool independent() const override { return false; }

 private:
  OrbitalTable& table_;
  int good_calls_;
  std::vector<double> inbox_;
};

TEST(SliceProbe, FindsLostAndStaleResultsOnAnyRank) {
  const OrbitalSet set = SyntheticOrbitals{24, {5, 6, 7}}.set();
  const Rig rig({.hardware = Hardware::simulated_gpus, .transport = Transport::ipc}, {&set, 1});
  int good_calls = 0;
  for (const char* finding :
       {"an orbital arrived as 0,", "a ratio arrived as nan", "an orbital", "a ratio", "nothing"}) {
    LossyTable table(rig.table(), world().rank() + 1 == world().size() ? good_calls++ : 4);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, finding,
                        probe_slices(world(), world(), rig.device(), set, table, rig.set().own_slices(0))
                            .value_or("nothing"));
  }
}

class Fallback : public testing::Test {
 protected:
  /// Returns the plan that was carried out, whose table must be right.
  TablePlan place() {
    const GpuRuntime runtime{
        [&](int ordinal) { return std::make_unique<FaultyGpu>(ordinal, ipc_fault); },
        [&](int ordinal) { return std::make_unique<FaultyGpu>(ordinal, peer_fault); },
        [&](const Communicator& ranks, const SliceGroup& /*group*/, Device& device, bool /*shared*/) {
          if (!nccl_starts) throw Error("unhandled system error");
          return make_mpi_exchange(ranks, device);
        }};
    const SyntheticOrbitals orbitals{24, {11, 10, 9}};
    const OrbitalSet set = orbitals.set();
    const PlanInputs inputs{topology_of(cluster), {.shapes = {set.shape}}, request};
    TablePlan plan = make_plan(inputs.topology, inputs.work, request);
    const PlacedTables placed = place_tables(world(), inputs, plan, {&set, 1}, {}, Log(log, log), runtime);
    EXPECT_EQ(placed.set().report().transport, plan.transport);
    const Traffic traffic = placed.set().take_traffic();
    EXPECT_EQ(traffic.to_slices + traffic.staged, 0) << "the trial is no part of the run";

    OrbitalTable& table = *placed.set().tables().front();
    const std::vector<Vec3d> point = scattered_points(1);
    Buffer<Vec3d> where(placed.device(), table.evaluation_memory());
    Buffer<double> out(placed.device(), table.evaluation_memory());
    table.evaluate(placed.device(), {where.upload(point), 1, Derivatives::value, out.zeroed(24), 24, 24});
    std::vector<double> exact;
    for (const auto& real : orbitals.exact_row(point.front())) exact.push_back(real[0]);
    EXPECT_LT(largest_difference(out.download(24), exact), 0.03);
    return plan;
  }

  std::string refusal() {
    try {
      place();
    } catch (const Error& error) {
      return error.what();
    }
    return "it was not refused";
  }

  void expect_staged_mpi_because(const char* cause) {
    const TablePlan plan = place();
    EXPECT_EQ(plan.transport, Transport::mpi);
    EXPECT_FALSE(plan.gpu_aware_mpi);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, log.str());
    log.str("");
  }

  Cluster cluster{.ranks_per_node = world().size(),
                  .gpus_per_node = world().size(),
                  .gpu_bytes = std::int64_t{1} << 36,
                  .host_bytes = std::int64_t{1} << 36,
                  .gpu_aware_mpi = true};
  TableRequest request{.splitting = Splitting::over_node};
  Fault ipc_fault = Fault::none;
  Fault peer_fault = Fault::none;
  bool nccl_starts = true;
  std::ostringstream log;
};

TEST_F(Fallback, IsNotTakenOnASoundNode) {
  EXPECT_EQ(place().transport, Transport::ipc);
  cluster.mps = false;
  EXPECT_EQ(place().transport, Transport::nccl);
  EXPECT_EQ(log.str(), "");
}

TEST_F(Fallback, GoesFromIpcToNcclToMpi) {
  ipc_fault = Fault::open_fails;
  EXPECT_EQ(place().transport, Transport::nccl);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "invalid device context", log.str());
  nccl_starts = false;
  const TablePlan plan = place();
  EXPECT_EQ(plan.transport, Transport::mpi);
  EXPECT_TRUE(plan.gpu_aware_mpi);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "unhandled system error", log.str());
}

TEST_F(Fallback, StagesAllMessagesIfGpusAreIsolated) {
  cluster.peer_access = false;
  peer_fault = Fault::open_fails;
  expect_staged_mpi_because("--gpus-per-task");
  request = {};
  EXPECT_FALSE(place().gpu_aware_mpi) << "the walkers of an unsplit run travel too";
}

TEST_F(Fallback, FindsLostPeerWrites) {
  peer_fault = Fault::wrong_memory;
  expect_staged_mpi_because("never arrived");
}

TEST_F(Fallback, FindsASliceThatReadsWrongly) {
  ipc_fault = Fault::wrong_after_probe;
  expect_staged_mpi_because("ipc gave wrong results in a trial (an orbital arrived as");
}

TEST_F(Fallback, NeverReplacesATransportThatWasNamed) {
  request.transport = Transport::ipc;
  ipc_fault = Fault::open_fails;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "--transport ipc cannot be used: it failed to start", refusal());
  ipc_fault = Fault::wrong_after_probe;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "ipc gave wrong results", refusal());
}

class GpuStartUp : public testing::TestWithParam<Transport> {};

TEST_P(GpuStartUp, PassesItsTrialsAndMakesFurtherExchanges) {
  if (!available({.hardware = Hardware::gpu, .transport = GetParam()})) GTEST_SKIP() << "no GPU, or no NCCL";
  const OrbitalSet set = SyntheticOrbitals{100, {11, 10, 9}, Precision::float32}.set();
  const PlanInputs inputs{gather_topology(world(), assign_gpu(world(), BackEnd::gpu)),
                          {.shapes = {set.shape}},
                          {.transport = GetParam()}};
  EXPECT_EQ(probe_peer_memory(world(), inputs.topology), std::nullopt);
  EXPECT_GT(inputs.topology.ranks.front().context_bytes, 0);
  TablePlan plan = make_plan(inputs.topology, inputs.work, inputs.request);
  const PlacedTables placed =
      place_tables(world(), inputs, plan, {&set, 1}, {.stream_per_slice = true}, Log(std::cout, std::cout));

  const std::unique_ptr<PeerExchange> exchange = placed.make_group_exchange(placed.device());
  const int previous = (world().rank() + world().size() - 1) % world().size();
  const Buffer<int> box(placed.device(), std::vector{world().rank(), -1});
  const Outgoing sent{(world().rank() + 1) % world().size(), std::as_bytes(std::span(box.data(), 1))};
  const Incoming received{previous, std::as_writable_bytes(std::span(box.data() + 1, 1))};
  exchange->exchange({&sent, 1}, {&received, 1});
  exchange->finish();
  EXPECT_EQ(box.download(2).back(), previous);
}

INSTANTIATE_TEST_SUITE_P(Gpu, GpuStartUp, testing::Values(Transport::ipc, Transport::nccl, Transport::mpi),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST(GpuAwareMpi, IgnoresCraysVariableUnderAnotherMpi) {
  if (std::getenv("CRAY_MPICH_VERSION") != nullptr) GTEST_SKIP() << "this is Cray's MPI";
  const bool before = mpi_is_gpu_aware();
  setenv("MPICH_GPU_SUPPORT_ENABLED", before ? "0" : "1", 1);
  EXPECT_EQ(mpi_is_gpu_aware(), before);
  unsetenv("MPICH_GPU_SUPPORT_ENABLED");
}

}  // namespace
}  // namespace splitqmc::test
