#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <numeric>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cpu/cpu_dots.hpp"
#include "backends/cpu/cpu_hybrid.hpp"
#include "backends/cpu/cpu_splines.hpp"
#include "backends/cpu/parallel_for.hpp"
#include "base/core/complex.hpp"
#include "base/core/error.hpp"
#include "base/core/log.hpp"

// The Fortran interface is the one that every BLAS has.
extern "C" {
using Gemm = void(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
                  const void* alpha, const void* a, const int* lda, const void* b, const int* ldb,
                  const void* beta, void* c, const int* ldc);
Gemm sgemm_, dgemm_, cgemm_, zgemm_;  // NOLINT(readability-identifier-naming)
}

namespace splitqmc {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

template <class Value>
void multiply_with(Gemm* gemm, const MatrixProduct& p) {
  const auto alpha = make_value<Value>(p.alpha, 0.0);
  const auto beta = make_value<Value>(p.beta, 0.0);
  const auto stride_a = static_cast<int>(p.a.row_stride);
  const auto stride_b = static_cast<int>(p.b.row_stride);
  const auto stride_c = static_cast<int>(p.c.row_stride);
  parallel_for(p.count, [&](std::int64_t i) {
    const auto at = [&](const MatrixProduct::Matrix& m) {
      return static_cast<Value*>(m.data) + i * m.batch_stride;
    };
    // BLAS is column-major, so it computes the transposed product.
    gemm(p.adjoint_b ? "C" : "N", "N", &p.columns, &p.rows, &p.depth, &alpha, at(p.b), &stride_b, at(p.a),
         &stride_a, &beta, at(p.c), &stride_c);
  });
}

CpuOrbitals orbitals_of(const TableView& table, std::span<const Slice> slices) {
  return {table, slices, [&table, slices](const Evaluation& call) { evaluate_on_cpu(table, slices, call); }};
}
CpuOrbitals orbitals_of(const HybridView& table, std::span<const Slice> slices) {
  return {table.spline, slices,
          [&table, slices](const Evaluation& call) { evaluate_hybrid_on_cpu(table, slices, call); }};
}

/// The CPU's device does each piece of work at once, on the host's OpenMP threads.
class CpuDevice final : public Device, public SplineKernels, public HybridKernels {
 public:
  [[nodiscard]] bool is_gpu() const override { return false; }

  [[nodiscard]] Allocation allocate(std::size_t bytes, Memory /*memory*/) override {
    const bool large = bytes >= 2 * huge_page;
    void* data = nullptr;
    if (posix_memalign(&data, large ? huge_page : 64, bytes) != 0)
      throw OutOfMemory("cannot allocate " + format_bytes(static_cast<double>(bytes)) +
                        " of host memory; use fewer walkers or more nodes");
#ifdef MADV_HUGEPAGE
    // Tables are read at random, and small pages would miss the TLB on every row. It is only advice.
    if (large) static_cast<void>(madvise(data, bytes, MADV_HUGEPAGE));
#endif
    return {data, std::free};
  }

  void wait() override {}
  void follow(Device& /*other*/) override {}
  [[nodiscard]] std::unique_ptr<Device> make_stream(Priority /*priority*/) override {
    return make_cpu_device();
  }

  void zero(void* data, std::size_t bytes) override {
    if (bytes > 0) std::memset(data, 0, bytes);
  }
  void copy(const Copy& copy) override {
    if (copy.bytes > 0) std::memcpy(copy.to, copy.from, copy.bytes);
  }
  void copy_batch(std::span<const Copy> copies) override {
    parallel_for(std::ssize(copies), [&](std::int64_t i) { copy(copies[i]); });
  }
  void copy_rows(const RowCopy& rows) override {
    parallel_for(rows.rows, [&](std::int64_t row) { copy(rows.of_row(row)); });
  }

  void multiply(const MatrixProduct& whole) override {
    if (whole.rows == 0 || whole.columns == 0) return;
    whole.for_each_piece([&](const MatrixProduct& product) {
      switch (product.scalar) {
        case Scalar::real_float:
          return multiply_with<float>(sgemm_, product);
        case Scalar::real_double:
          return multiply_with<double>(dgemm_, product);
        case Scalar::complex_float:
          return multiply_with<Complex<float>>(cgemm_, product);
        case Scalar::complex_double:
          return multiply_with<Complex<double>>(zgemm_, product);
      }
    });
  }
  void exclusive_scan(int* data, std::int64_t count) override {
    std::exclusive_scan(data, data + count, data, 0);
  }
  void add(const double* terms, double* sums, std::int64_t count) override {
    for (std::int64_t i = 0; i < count; ++i) sums[i] += terms[i];
  }

  void store_columns(const ColumnStore& store) override {
    with_real_type(store.precision, [&]<class Real>(Real) {
      parallel_for(store.rows, [&](std::int64_t row) {
        for (int column = 0; column < store.columns; ++column) store.store<Real>(row, column);
      });
    });
  }
  void evaluate(const TableView& table, std::span<const Slice> slices,
                const Evaluation& evaluation) override {
    evaluate_on_cpu(table, slices, evaluation);
  }
  void evaluate_ratios(const TableView& table, std::span<const Slice> slices, const Rows& rows,
                       const RatioRequest& request) override {
    if (request.results_of_point > 1) return dot_gradients_on_cpu(orbitals_of(table, slices), rows, request);
    evaluate_ratios_on_cpu(table, slices, rows, request);
  }
  void project(const TableView& table, std::span<const Slice> slices, const Projection& projection,
               int partial_sums, const KeptGradients& kept) override {
    project_on_cpu(orbitals_of(table, slices), projection, partial_sums, kept);
  }

  void evaluate_hybrid(const HybridView& table, std::span<const Slice> slices,
                       const Evaluation& evaluation) override {
    evaluate_hybrid_on_cpu(table, slices, evaluation);
  }
  void evaluate_hybrid_ratios(const HybridView& table, std::span<const Slice> slices, const Rows& rows,
                              const RatioRequest& request) override {
    if (request.results_of_point > 1) return dot_gradients_on_cpu(orbitals_of(table, slices), rows, request);
    evaluate_hybrid_ratios_on_cpu(table, slices, rows, request);
  }
  void project_hybrid(const HybridView& table, std::span<const Slice> slices, const Projection& projection,
                      int partial_sums, const KeptGradients& kept) override {
    project_on_cpu(orbitals_of(table, slices), projection, partial_sums, kept);
  }
  void spread_waves(const WaveSpread& request) override {
    parallel_for(request.count, [&](std::int64_t wave) { request.spread(wave, {0, request.bands}); });
  }
};

}  // namespace

std::unique_ptr<Device> make_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace splitqmc
