#include "cuda/gpu_timer.hpp"

#include <nvtx3/nvToolsExt.h>

#include "cuda/gpu_backend.hpp"

namespace splitqmc {

GpuTimer::GpuTimer(Device& device) : ordinal_(ordinal_of(device)), stream_(stream_of(device)) {}

void GpuTimer::begin(const char* phase) {
  if (phase == phase_) return;
  if (phase_ != nullptr) nvtxRangePop();
  if (phase != nullptr) nvtxRangePushA(phase);
  phase_ = phase;
  if (!enabled()) return;

  constexpr std::size_t most_marks = 2048;  // more than a stream queues, so the host seldom waits
  const GpuScope scope(ordinal_);
  settle(most_marks);
  if (spare_.empty()) spare_.push_back(make_event(cudaEventDefault));
  marks_.push_back({phase, std::move(spare_.back())});
  spare_.pop_back();
  check_cuda(cudaEventRecord(marks_.back().start.get(), stream_), "cudaEventRecord");
}

std::vector<PhaseTime> GpuTimer::take() {
  settle(1);
  return PhaseTimer::take();
}

void GpuTimer::settle(std::size_t keep) {
  for (; marks_.size() > keep; marks_.pop_front()) {
    cudaEvent_t end = marks_[1].start.get();
    float milliseconds = 0;
    check_cuda(cudaEventSynchronize(end), "cudaEventSynchronize");
    check_cuda(cudaEventElapsedTime(&milliseconds, marks_[0].start.get(), end), "cudaEventElapsedTime");
    add(marks_[0].phase, milliseconds / 1000.0);
    spare_.push_back(std::move(marks_[0].start));
  }
}

}  // namespace splitqmc
