#include "checked_device.hpp"

#include <algorithm>
#include <cmath>

#include "backends/cpu/cpu_backend.hpp"
#include "orbitals/spline/spline_kernels.hpp"
#include "tables/transport/mpi_exchange.hpp"

namespace splitqmc::test {
namespace {

using Work = StreamChecker::Work;

const void* offset(const void* data, std::int64_t bytes) {
  return static_cast<const std::byte*>(data) + bytes;
}

/// Returns where a slice's values lie in an orbital row.
Range reals_in(const TableView& table, const Slice& slice) {
  return reals_of({.pairs = table.pairs, .full_pairs = table.full_pairs}, slice.pair_range());
}

/// Names what every spline kernel reads: the k-points, the coefficients and the points.
void read_splines(Work& work, const TableView& table, std::span<const Slice> slices,
                  std::span<const Vec3d> points) {
  const std::int64_t rows = std::int64_t{table.mesh.x + 3} * (table.mesh.y + 3) * (table.mesh.z + 3);
  work.reads(table.k, sizeof(double) * 3 * table.pairs);
  for (const Slice& slice : slices)
    work.reads_in_place(slice.coefficients, rows * slice.row_stride * bytes_of(table.precision));
  work.reads(points.data(), points.size_bytes());
  if (work.can_run() && std::ranges::any_of(points, [](const Vec3d& point) { return std::isnan(point.x); }))
    work.refuse("reads a point that has not arrived");
}

/// This device names the bytes that each call reads and writes, and then has the CPU do the work.
class CheckedDevice final : public Device, public SplineKernels {
 public:
  CheckedDevice(StreamChecker& checker, int stream) : checker_(checker), stream_(stream) {}

  [[nodiscard]] StreamChecker& checker() const { return checker_; }
  [[nodiscard]] Work start(const char* name, Work::Kind kind = Work::Kind::kernel) const {
    return {checker_, stream_, name, kind};
  }

  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] Allocation allocate(std::size_t bytes, Memory memory) override {
    return checker_.allocate(stream_, bytes, memory);
  }
  void wait() override { checker_.wait(stream_); }
  void follow(Device& other) override {
    checker_.follow(stream_, dynamic_cast<CheckedDevice&>(other).stream_);
  }
  [[nodiscard]] std::unique_ptr<Device> make_stream(Priority /*priority*/) override {
    return std::make_unique<CheckedDevice>(checker_, checker_.add_stream_beside(stream_));
  }

  void zero(void* data, std::size_t bytes) override {
    Work work = start("zero");
    work.writes(data, bytes);
    if (work.can_run()) cpu_->zero(data, bytes);
  }

  void copy(const Copy& copy) override {
    Work work = start("copy", Work::Kind::copy);
    copy_as(work, copy);
  }

  void copy_batch(std::span<const Copy> copies) override {
    Work work = start("copy_batch");
    for (const Copy& copy : copies) copy_as(work, copy);
  }

  void copy_rows(const RowCopy& copy) override {
    Work work = start("copy_rows");
    if (copy.which != nullptr) work.reads(copy.which, copy.rows * sizeof(int));
    for (std::int64_t row = 0; row < copy.rows && work.can_run(); ++row) copy_as(work, copy.of_row(row));
  }

  void multiply(const MatrixProduct& whole) override {
    whole.for_each_piece([&](const MatrixProduct& piece) { multiply_piece(piece); });
  }
  void multiply_piece(const MatrixProduct& p) {
    Work work = start("multiply");
    const std::int64_t each = bytes_of(p.scalar);
    const auto name = [&](auto access, const MatrixProduct::Matrix& matrix, int rows, int columns) {
      for (int i = 0; i < p.count; ++i)
        for (int row = 0; row < rows; ++row)
          (work.*access)(offset(matrix.data, (i * matrix.batch_stride + row * matrix.row_stride) * each),
                         columns * each);
    };
    name(&Work::reads, p.a, p.rows, p.depth);
    name(&Work::reads, p.b, p.adjoint_b ? p.columns : p.depth, p.adjoint_b ? p.depth : p.columns);
    name(&Work::writes, p.c, p.rows, p.columns);
    if (work.can_run()) cpu_->multiply(p);
  }

  void exclusive_scan(int* data, std::int64_t count) override {
    Work work = start("exclusive_scan");
    work.writes(data, count * sizeof(int));
    if (work.can_run()) cpu_->exclusive_scan(data, count);
  }

  void add(const double* terms, double* sums, std::int64_t count) override {
    Work work = start("add");
    work.reads(terms, count * sizeof(double));
    work.writes(sums, count * sizeof(double));
    if (work.can_run()) cpu_->add(terms, sums, count);
  }

  void store_columns(const ColumnStore& store) override {
    Work work = start("store_columns");
    const std::int64_t real = bytes_of(store.precision);
    work.reads(store.from, store.rows * store.columns * store.step * sizeof(double));
    for (std::int64_t row = 0; row < store.rows; ++row)
      work.writes(offset(store.to, row * store.row_stride * real), store.columns * real);
    if (work.can_run()) cpu_->store_columns(store);
  }

  void evaluate(const TableView& table, std::span<const Slice> slices, const Evaluation& call) override {
    if (call.count == 0) return;
    Work work = start("evaluate", Work::Kind::evaluation);
    read_splines(work, table, slices, {call.points, static_cast<std::size_t>(call.count)});
    const std::int64_t real = bytes_of(table.precision);
    for (const Slice& slice : slices) {
      const Range reals = reals_in(table, slice);
      for (std::int64_t point = 0; point < call.count; ++point) {
        for (int component = 0; component < components_of(call.derivatives); ++component) {
          const std::int64_t row = point * call.point_stride + component * call.component_stride;
          work.writes(offset(call.out, (row + reals.first - call.first_real) * real), reals.size() * real);
        }
      }
    }
    if (work.can_run()) splines_.evaluate(table, slices, call);
  }

  void evaluate_ratios(const TableView& table, std::span<const Slice> slices, const Rows& rows,
                       const RatioRequest& request) override {
    if (request.count == 0) return;
    Work work = start("evaluate_ratios");
    read_splines(work, table, slices, {request.points, static_cast<std::size_t>(request.count)});
    work.reads(request.row, request.count * sizeof(int));
    if (rows.which != nullptr) work.reads(rows.which, rows.count * sizeof(int));
    const std::int64_t real = bytes_of(table.precision);
    for (std::int64_t point = 0; point < request.count && work.can_run(); ++point) {
      const int i = request.row[point] - rows.first_row;
      if (i < 0 || i >= rows.count) return work.refuse("asks for a row that it was not given");
      const std::int64_t row = (rows.which != nullptr ? rows.which[i] : i) * rows.stride;
      for (const Slice& slice : slices) {
        const Range reals = reals_in(table, slice);
        work.reads(offset(rows.data, (row + reals.first - rows.first_real) * real), reals.size() * real);
      }
    }
    work.writes(request.out, request.results() * sizeof(double));
    if (work.can_run()) splines_.evaluate_ratios(table, slices, rows, request);
  }

  void project(const TableView& table, std::span<const Slice> slices, const Projection& call,
               int partial_sums, const KeptGradients& kept) override {
    Work work = start("project", Work::Kind::evaluation);
    read_splines(work, table, slices, {});
    work.reads(call.points, call.point_count() * sizeof(KeyedPoint));
    if (call.rows.which != nullptr) work.reads(call.rows.which, call.rows.count * sizeof(int));
    const std::int64_t real = bytes_of(table.precision);
    const Range reals{reals_in(table, slices.front()).first, reals_in(table, slices.back()).last};
    const auto start_of = [&](std::int64_t row) {
      return (row * call.rows.stride + reals.first - call.rows.first_real) * real;
    };
    for (std::int64_t i = 0; i < call.rows.count && work.can_run(); ++i)
      work.reads(offset(call.rows.data, start_of(call.rows.which != nullptr ? call.rows.which[i] : i)),
                 reals.size() * real);
    const bool opens = call.stage == Projection::opening;
    const auto access = opens ? &Work::reads : &Work::writes;
    for (std::int64_t point = 0; point < call.point_count() && work.can_run(); ++point) {
      const auto& [position, key] = call.points[point];
      if (std::isnan(position.x)) return work.refuse("reads a point that has not arrived");
      if (!opens)
        work.writes(offset(call.values, start_of(point * Projection::panel + call.stage)),
                    reals.size() * real);
      if (!kept.has_room_for(key)) continue;
      (work.*access)(kept.notes + key, sizeof *kept.notes);
      (work.*access)(offset(kept.rows, 3 * key * kept.stride * real), 3 * kept.stride * real);
    }
    work.writes(call.dots, std::int64_t{partial_sums} * call.walkers * call.dot_reals() * real);
    if (work.can_run()) splines_.project(table, slices, call, partial_sums, kept);
  }

 private:
  void copy_as(Work& work, const Copy& copy) {
    work.reads(copy.from, copy.bytes);
    work.writes(copy.to, copy.bytes);
    if (work.can_run()) cpu_->copy(copy);
  }

  StreamChecker& checker_;
  int stream_;
  std::unique_ptr<Device> cpu_ = make_cpu_device();
  SplineKernels& splines_ = dynamic_cast<SplineKernels&>(*cpu_);
};

/// This exchange stands in for NCCL's, whose messages are kernels on the device's stream.
class QueuedExchange final : public PeerExchange {
 public:
  QueuedExchange(const Communicator& ranks, CheckedDevice& device) : ranks_(ranks), device_(device) {}

  void exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) override {
    Work work = device_.start("exchange");
    for (const Outgoing& message : outgoing) work.reads(message.bytes.data(), message.bytes.size());
    for (const Incoming& message : incoming) work.writes(message.bytes.data(), message.bytes.size());
    ranks_.exchange(outgoing, incoming);
  }
  void finish() override { device_.wait(); }

 private:
  const Communicator& ranks_;
  CheckedDevice& device_;
};

/// This exchange checks that the real one has waited for all work on the memory that it hands to MPI.
class WatchedMpiExchange final : public PeerExchange {
 public:
  WatchedMpiExchange(const Communicator& ranks, CheckedDevice& device)
      : mpi_(make_mpi_exchange(ranks, device)), checker_(device.checker()) {}

  void exchange(std::span<const Outgoing> outgoing, std::span<const Incoming> incoming) override {
    mpi_->exchange(outgoing, incoming);
    for (const Outgoing& sent : outgoing) checker_.use_on_host(sent.bytes.data(), sent.bytes.size(), false);
    for (const Incoming& room : incoming) checker_.use_on_host(room.bytes.data(), room.bytes.size(), true);
  }

 private:
  std::unique_ptr<PeerExchange> mpi_;
  StreamChecker& checker_;
};

}  // namespace

std::unique_ptr<Device> make_checked_device(StreamChecker& checker, int gpu) {
  return std::make_unique<CheckedDevice>(checker, checker.add_stream(gpu));
}

std::unique_ptr<PeerExchange> make_checked_exchange(Exchange kind, const Communicator& ranks,
                                                    Device& device) {
  auto& checked = dynamic_cast<CheckedDevice&>(device);
  if (kind == Exchange::like_nccl) return std::make_unique<QueuedExchange>(ranks, checked);
  if (kind == Exchange::gpu_aware_mpi) return std::make_unique<WatchedMpiExchange>(ranks, checked);
  return make_host_staged_mpi_exchange(ranks, device);
}

}  // namespace splitqmc::test
