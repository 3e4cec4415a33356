// The transports and the sweep keep each kernel on its own GPU, and order all work that shares memory.
// Each test then repeats its work with every single wait dropped and every single stream misplaced, and fails
// unless that is noticed.
#include <gmock/gmock.h>

#include <cstdlib>
#include <deque>
#include <functional>
#include <numeric>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/panel_calls.hpp"
#include "base/core/error.hpp"
#include "checked_device.hpp"
#include "reference/synthetic_model.hpp"
#include "tables/planner/slice_ranges.hpp"
#include "tables/transport/ipc_links.hpp"
#include "tables/transport/message_passing_table.hpp"
#include "tables/transport/ratio_chunks.hpp"

namespace splitqmc::test {
namespace {

using testing::IsEmpty;

constexpr std::int64_t one_chunk = std::int64_t{1} << 30;  // bytes for messages
constexpr std::int64_t many_chunks = 6000;

const Model& model() {
  static const Model made = reference::synthetic_model({.electrons = {9, 8}});
  return made;
}

const OrbitalSet& orbitals() { return model().orbitals.front(); }

/// One of `parts` slices of the orbitals, in the memory of a device.
class PlacedSlice {
 public:
  PlacedSlice(Device& device, int place, int parts)
      : pairs_(part_of({0, orbitals().shape.pairs}, place, parts)),
        coefficients_(built(pairs_)),
        memory_(device, coefficients_) {}

  [[nodiscard]] std::vector<Slice> slices() const {
    return {slice_at(memory_.data(), orbitals().shape, pairs_)};
  }
  /// Writes the same coefficients again. That must be ordered with every evaluation, on whatever stream.
  void rewrite(Device& stream) const {
    stream.copy({coefficients_.data(), memory_.data(), coefficients_.size()});
  }

 private:
  static const std::vector<std::byte>& built(Range pairs) {
    static std::map<std::pair<int, int>, std::vector<std::byte>> cache;
    std::vector<std::byte>& bytes = cache[{pairs.first, pairs.last}];
    if (bytes.empty()) {
      bytes.resize(bytes_of(orbitals().shape, pairs));
      orbitals().kind->build(*make_cpu_device(), orbitals(), slice_at(bytes.data(), orbitals().shape, pairs));
    }
    return bytes;
  }

  Range pairs_;
  const std::vector<std::byte>& coefficients_;
  Buffer<std::byte> memory_;
};

/// The whole table on an unchecked CPU, which gives the expected numbers.
struct WholeTable {
  std::unique_ptr<Device> device = make_cpu_device();
  PlacedSlice slice{*device, 0, 1};
  std::unique_ptr<OrbitalTable> table = orbitals().kind->evaluator(*device, orbitals().shape, slice.slices());
};

/// An ipc table over three checked GPUs. The home GPU holds the middle slice.
struct IpcNode {
  IpcNode(StreamChecker& checker, const IpcOptions& options) {
    if (options.results == Memory::device) checker.open_to_peers(1);
    std::vector<SliceStream> streams;
    for (int gpu = 0; gpu < 3; ++gpu) {
      Device& device = *gpus.emplace_back(make_checked_device(checker, gpu));
      streams.push_back({&device, slices.emplace_back(device, gpu, 3).slices()});
    }
    table = make_ipc_table(home(), orbitals(), std::move(streams), options);
  }

  [[nodiscard]] Device& home() const { return *gpus[1]; }

  std::vector<std::unique_ptr<Device>> gpus;
  std::deque<PlacedSlice> slices;
  std::unique_ptr<OrbitalTable> table;
};

/// A caller makes the two calls of a table on one stream, with arguments that grow with `size`. Like a batch
/// of walkers, it writes them just before a call, and uses the results and the arguments just after it.
class Caller {
 public:
  static constexpr int rows_for_each = 3;
  static constexpr int points_for_each = 10;

  Caller(Device& stream, OrbitalTable& table, int size)
      : stream_(stream),
        table_(table),
        size_(size),
        moves_(stream, table.evaluation_memory()),
        values_(stream, table.evaluation_memory()) {}

  void start_evaluation() {
    const int row = components_of(Derivatives::gradient) * width_;
    evaluation_ = {moves_.upload(points(size_)), size_, Derivatives::gradient,
                   values_.zeroed(size_ * row),  row,   width_};
    table_.start_evaluation(stream_, evaluation_);
  }

  void finish_evaluation() {
    table_.evaluate(stream_, evaluation_);
    moves_.zeroed(moves_.capacity());
    keep(values_);
  }

  void evaluate_ratios() {
    const int rows = size_ * rows_for_each;
    const int count = size_ * points_for_each;
    std::vector<double> inverse(static_cast<std::size_t>(rows) * width_);
    for (double& real : inverse) real = draws_.real(-1, 1);
    std::vector<int> which(rows);
    std::iota(which.rbegin(), which.rend(), 0);
    std::vector<int> row_of(count);
    for (int point = 0; point < count; ++point) row_of[point] = point % (count / 2) * rows / (count / 2);

    const RatioRequest values{points_.upload(points(count)), row_of_.upload(row_of), count / 2, false,
                              ratios_.zeroed(count)};
    const RatioRequest laplacians{values.points + count / 2, values.row + count / 2, count / 2, true,
                                  values.out + count / 2};
    table_.evaluate_ratios(stream_,
                           {inverse_.upload(inverse), width_, which_.upload(which), rows, 0, 0, true},
                           std::array{values, laplacians});
    inverse_.zeroed(inverse_.capacity());
    points_.zeroed(count);
    keep(ratios_);
  }

  /// Waits for the stream, and returns the results of all calls.
  [[nodiscard]] const std::vector<double>& results() const {
    stream_.wait();
    return results_;
  }

 private:
  std::vector<Vec3d> points(int count) {
    std::vector<Vec3d> drawn(count);
    for (Vec3d& point : drawn) point = draws_.vector(-9, 15);
    return drawn;
  }

  void keep(const Buffer<double>& buffer) {
    const std::size_t count = buffer.capacity();
    results_.resize(results_.size() + count);
    stream_.copy({buffer.data(), std::span(results_).last(count).data(), count * sizeof(double)});
  }

  Device& stream_;
  OrbitalTable& table_;
  int size_;
  int width_ = orbitals().shape.width();
  reference::Draws draws_{static_cast<std::uint32_t>(size_)};
  Evaluation evaluation_;
  Buffer<Vec3d> moves_;
  Buffer<double> values_;
  Buffer<Vec3d> points_{stream_};
  Buffer<int> row_of_{stream_};
  Buffer<int> which_{stream_};
  Buffer<double> inverse_{stream_};
  Buffer<double> ratios_{stream_};
  std::vector<double> results_;
};

/// All callers send their points before any takes its orbitals, as the crowds of a sweep do.
void call_in_turns(const std::vector<Caller*>& callers) {
  for (int repeat = 0; repeat < 2; ++repeat) {
    for (Caller* caller : callers) caller->start_evaluation();
    for (Caller* caller : callers) caller->finish_evaluation();
    for (Caller* caller : callers) caller->evaluate_ratios();
  }
}

void compare(StreamChecker& checker, const std::vector<double>& found, const std::vector<double>& expected) {
  if (!std::ranges::equal(found, expected, [](double a, double b) { return std::abs(a - b) < 1e-9; }))
    checker.report("the results differ from those of the whole table");
}

/// Calls a table and two more channels at once, for each size in turn, so that their buffers grow while work
/// is under way. The table is destroyed before anyone has waited for the last calls.
void call_on_three_channels(StreamChecker& checker, Device& home, std::unique_ptr<OrbitalTable> table,
                            const std::vector<int>& sizes, bool wait_before_teardown) {
  const std::array streams{home.make_stream(Priority::normal), home.make_stream(Priority::normal)};
  std::array channels{table->make_channel(*streams[0]), table->make_channel(*streams[1])};
  std::deque<Caller> callers;
  for (const int size : sizes)
    call_in_turns({&callers.emplace_back(home, *table, size),
                   &callers.emplace_back(*streams[0], *channels[0], size),
                   &callers.emplace_back(*streams[1], *channels[1], size)});
  if (wait_before_teardown)
    for (Device* stream : {&home, streams[0].get(), streams[1].get()}) stream->wait();
  channels = {};
  table.reset();

  const WholeTable whole;
  for (std::size_t i = 0; i < callers.size(); ++i) {
    Caller plain(*whole.device, *whole.table, sizes[i / 3]);
    call_in_turns({&plain});
    compare(checker, callers[i].results(), plain.results());
  }
}

/// Takes two streams through two short panels for each of several numbers of walkers. The second panel starts
/// where the first has ended, so it reads the gradients that were kept.
std::vector<double> project_on_two_streams(Device& home, OrbitalTable& table, const std::vector<int>& sizes) {
  constexpr int moves = 2;
  constexpr int keys_of_stream = 4 * Projection::panel;
  const int width = orbitals().shape.width();
  const std::int64_t first_key = table.keep_gradients(2 * keys_of_stream);
  const std::unique_ptr<Device> second = home.make_stream(Priority::normal);
  const std::array streams{&home, second.get()};
  const std::array projectors{table.make_projector(home), table.make_projector(*second)};
  std::deque<PanelCalls<double>> panels;
  reference::Draws draws(2);
  for (const int size : sizes) {
    for (int s = 0; s < 2; ++s) {
      std::vector<double> rows(static_cast<std::size_t>(size) * Projection::panel * width);
      for (double& real : rows) real = draws.real(-1, 1);
      std::array<std::vector<Vec3d>, 3> points;
      for (int n = 0; n < 3 * size * Projection::panel; ++n) points.at(n % 3).push_back(draws.vector(-9, 15));
      panels.emplace_back(*streams.at(s), *projectors.at(s), width, 1, rows, first_key + s * keys_of_stream);
      panels.back().run(points[0], points[1], moves);
      panels.back().run(points[1], points[2], moves);
    }
  }
  std::vector<double> results;
  for (const PanelCalls<double>& panel : panels)
    std::ranges::copy(panel.results(moves), std::back_inserter(results));
  for (const auto& stream : streams) stream->wait();
  return results;
}

void project_and_compare(StreamChecker& checker, Device& home, OrbitalTable& table,
                         const std::vector<int>& sizes) {
  const WholeTable whole;
  compare(checker, project_on_two_streams(home, table, sizes),
          project_on_two_streams(*whole.device, *whole.table, sizes));
}

/// Collective. `work` must break no rule as it is, and must break one on some rank under each single fault.
void expect_clean_until_any_fault(const Communicator& ranks,
                                  const std::function<void(StreamChecker&)>& work) {
  StreamChecker clean;
  work(clean);
  EXPECT_THAT(clean.breaches(), IsEmpty());
  EXPECT_GT(clean.waits(), 0);
  if (ranks.any(!clean.breaches().empty())) return;
  const auto is_noticed = [&](Fault fault) {
    StreamChecker faulty(fault);
    work(faulty);
    return ranks.any(!faulty.breaches().empty());
  };
  for (int wait = 0, waits = ranks.max(clean.waits()); wait < waits; ++wait)
    EXPECT_TRUE(is_noticed({.dropped_wait = wait})) << "wait " << wait << " of " << waits;
  for (int stream = 0, streams = ranks.max(clean.side_streams()); stream < streams; ++stream)
    EXPECT_TRUE(is_noticed({.misplaced_stream = stream})) << "stream " << stream << " of " << streams;
}

TEST(StreamOrder, TheSmallBudgetMakesMoreChunksThanAreUnderWay) {
  const RatioRequest request{.count = 4 * Caller::points_for_each};
  const auto chunks = [&](std::int64_t budget) {
    return chunks_needed(ForeignSlices::of(orbitals().shape, 1, 3),
                         {.count = 4 * Caller::rows_for_each, .ascending = true}, {&request, 1}, budget,
                         false);
  };
  EXPECT_EQ(chunks(one_chunk), 1);
  EXPECT_GT(chunks(many_chunks), chunks_in_flight);
}

/// The ipc transport needs no other rank, so the ranks share out its cases.
class IpcStreamOrder : public testing::Test {
 protected:
  static void for_each_case(const std::function<void(const IpcOptions&)>& test) {
    const Communicator ranks = Communicator::world();
    int number = 0;
    for (const std::int64_t budget : {one_chunk, many_chunks}) {
      for (const IpcOptions& options :
           {IpcOptions{budget, Memory::unified}, IpcOptions{budget, Memory::device},
            IpcOptions{budget, Memory::unified, true}}) {
        SCOPED_TRACE(testing::Message() << "case " << number);
        if (number++ % ranks.size() == ranks.rank()) test(options);
      }
    }
  }
};

TEST_F(IpcStreamOrder, HoldsOnThreeChannelsWhileBuffersGrow) {
  for_each_case([](const IpcOptions& options) {
    expect_clean_until_any_fault(Communicator::self(), [&](StreamChecker& checker) {
      IpcNode node(checker, options);
      call_on_three_channels(checker, node.home(), std::move(node.table), {1, 0, 4}, false);
    });
  });
}

TEST_F(IpcStreamOrder, HoldsForProjections) {
  for_each_case([](const IpcOptions& options) {
    if (options.message_bytes != one_chunk) return;
    expect_clean_until_any_fault(Communicator::self(), [&](StreamChecker& checker) {
      const IpcNode node(checker, options);
      project_and_compare(checker, node.home(), *node.table, {1, 0, 3});
      // The table has streams of its own, whose misplacement only an evaluation can show.
      Caller caller(node.home(), *node.table, 1);
      caller.start_evaluation();
      caller.finish_evaluation();
      std::ignore = caller.results();
    });
  });
}

TEST_F(IpcStreamOrder, HoldsWhenTheTableIsDestroyedAfterAnyLaunchFails) {
  for_each_case([](const IpcOptions& options) {
    int pieces = 0;
    for (bool failed = true; failed; ++pieces) {
      StreamChecker checker;
      {
        IpcNode node(checker, options);
        Caller caller(node.home(), *node.table, 4);
        checker.fail_after(pieces);
        try {
          caller.start_evaluation();
          caller.finish_evaluation();
          caller.evaluate_ratios();
          failed = false;
        } catch (const Error& error) {
          ASSERT_THAT(error.what(), testing::HasSubstr("on purpose"));
        }
        node.table.reset();
      }
      ASSERT_THAT(checker.breaches(), IsEmpty()) << "after " << pieces << " pieces of work";
    }
    EXPECT_GT(pieces, 20);
  });
}

TEST_F(IpcStreamOrder, TheLinkIsTimedUntilItsMessagesHaveArrived) {
  StreamChecker checker;
  const std::array gpus{make_checked_device(checker, 0), make_checked_device(checker, 1)};
  IpcSlices slices;
  slices.owners.push_back({.gpu = gpus[1].get()});
  IpcLinks links(*gpus[0], slices, Priority::normal);
  EXPECT_GT(links.measure_rate(), 0);
  EXPECT_TRUE(checker.is_idle());
  EXPECT_THAT(checker.breaches(), IsEmpty());
}

/// This rank's part of a table that is split over all ranks.
struct MessagePassingNode {
  MessagePassingNode(StreamChecker& checker, Exchange exchange, std::int64_t budget)
      : home(make_checked_device(checker, 0)),
        peers(make_checked_exchange(exchange, ranks, *home)),
        slice(*home, ranks.rank(), ranks.size()) {
    SliceGroup members(ranks.size());
    std::iota(members.begin(), members.end(), 0);
    table =
        make_message_passing_table(*home, orbitals(), slice.slices(), {ranks, members, peers.get(), budget});
  }

  Communicator ranks = Communicator::world();
  std::unique_ptr<Device> home;
  std::unique_ptr<PeerExchange> peers;
  PlacedSlice slice;
  std::unique_ptr<OrbitalTable> table;
};

/// The ranks' sizes differ, and some have no points. The chunks come in odd and even numbers, since only the
/// join of the pipeline that ends a call is indispensable.
void call_by_messages(StreamChecker& checker, Exchange exchange, std::int64_t budget) {
  MessagePassingNode node(checker, exchange, budget);
  const int odd = node.ranks.rank() % 2;
  call_on_three_channels(checker, *node.home, std::move(node.table), {odd, 2, 3, 4 + odd}, true);
}

TEST(MessagePassingStreamOrder, HoldsOnThreeChannelsWhileBuffersGrow) {
  const Communicator ranks = Communicator::world();
  if (ranks.size() == 1) GTEST_SKIP() << "messages need two ranks";
  for (const std::int64_t budget : {one_chunk, many_chunks}) {
    SCOPED_TRACE(testing::Message() << budget << " bytes for messages");
    expect_clean_until_any_fault(
        ranks, [&](StreamChecker& checker) { call_by_messages(checker, Exchange::like_nccl, budget); });
    // With MPI the host waits at each exchange, which makes some waits between streams needless.
    for (const Exchange exchange : {Exchange::gpu_aware_mpi, Exchange::staged_mpi}) {
      StreamChecker checker;
      call_by_messages(checker, exchange, budget);
      EXPECT_THAT(checker.breaches(), IsEmpty());
    }
  }
}

TEST(MessagePassingStreamOrder, HoldsForProjections) {
  const Communicator ranks = Communicator::world();
  if (ranks.size() == 1) GTEST_SKIP() << "messages need two ranks";
  const auto project = [&](StreamChecker& checker, Exchange exchange) {
    const MessagePassingNode node(checker, exchange, one_chunk);
    project_and_compare(checker, *node.home, *node.table, {ranks.rank() % 2, 2 + ranks.rank() % 2});
  };
  expect_clean_until_any_fault(ranks, [&](StreamChecker& checker) { project(checker, Exchange::like_nccl); });
  for (const Exchange exchange : {Exchange::gpu_aware_mpi, Exchange::staged_mpi}) {
    StreamChecker checker;
    project(checker, exchange);
    EXPECT_THAT(checker.breaches(), IsEmpty());
  }
}

/// Returns the coordinates of five walkers after two sweeps, and calls `between` before and after each step.
std::vector<double> swept(Device& device, OrbitalTable& table, int crowds,
                          const std::function<void()>& between) {
  setenv("SPLITQMC_CROWDS", std::to_string(crowds).c_str(), 1);
  const std::unique_ptr<WalkerBatch> batch = make_cpu_batch(device, model(), std::array{&table});
  unsetenv("SPLITQMC_CROWDS");
  between();
  batch->load(reference::random_positions(model(), 5, 1));
  batch->slots().set_identities(std::vector<WalkerId>{0, 1, 2, 3, 4});
  for (const std::uint64_t sweep : {0, 1}) {
    between();
    batch->sweep({.timestep = 0.05, .drift = true}, {.seed = 3, .sweep = sweep});
  }
  between();
  std::vector<double> coordinates;
  for (const Vec3d r : batch->slots().positions()) coordinates.insert(coordinates.end(), {r.x, r.y, r.z});
  return coordinates;
}

// The checker does not see the kernels of the physics. In their stead, the walkers' own stream rewrites the
// table around each sweep, which is safe only if every crowd starts after that stream and is joined by it.
TEST(SweepStreamOrder, CrowdsForkFromTheWalkersStreamAndJoinIt) {
  const WholeTable whole;
  const std::vector<double> expected = swept(*whole.device, *whole.table, 1, [] {});
  expect_clean_until_any_fault(Communicator::self(), [&](StreamChecker& checker) {
    const IpcNode node(checker, {});
    const auto rewrite = [&] {
      for (const PlacedSlice& slice : node.slices) slice.rewrite(node.home());
    };
    compare(checker, swept(node.home(), *node.table, 3, rewrite), expected);
  });
}

}  // namespace
}  // namespace splitqmc::test
