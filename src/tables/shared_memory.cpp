#include "tables/shared_memory.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <tuple>
#include <utility>

namespace splitqmc {

std::int64_t free_window_bytes() {
  const char* folder = std::getenv("OMPI_MCA_osc_sm_backing_directory");
  std::error_code failure;
  const auto space = std::filesystem::space(folder != nullptr ? folder : "/dev/shm", failure);
  return failure ? 0 : static_cast<std::int64_t>(space.available);
}

SharedMemory::~SharedMemory() {
  if (all_have_come()) {
    for (MPI_Win& window : windows_) report_mpi(MPI_Win_free(&window), "MPI_Win_free");
  } else {
    for (Allocation& allocation : allocations_) std::ignore = allocation.release();
  }
}

bool SharedMemory::all_have_come() const noexcept {
  constexpr double after_failure = 5;
  constexpr double ordinarily = 24 * 3600;
  try {
    return ranks_.barrier_within(std::uncaught_exceptions() > exceptions_ ? after_failure : ordinarily);
  } catch (const std::exception&) {
    return false;
  }
}

void* SharedMemory::keep(Allocation allocation) {
  return allocations_.emplace_back(std::move(allocation)).get();
}

std::vector<std::span<std::byte>> SharedMemory::add_window(const Communicator& neighbours,
                                                           std::int64_t my_bytes) {
  // MPI promises no alignment, so each part has a page to spare.
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t size = my_bytes == 0 ? 0 : ((my_bytes + page - 1) / page + 1) * page;
  void* start = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  check_mpi(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, neighbours.handle(), static_cast<void*>(&start),
                                    &window),
            "MPI_Win_allocate_shared");
  windows_.push_back(window);

  std::vector<std::span<std::byte>> parts(neighbours.size());
  for (int rank = 0; rank < neighbours.size(); ++rank) {
    MPI_Aint bytes = 0;
    int unit = 0;
    check_mpi(MPI_Win_shared_query(window, rank, &bytes, &unit, static_cast<void*>(&start)),
              "MPI_Win_shared_query");
    if (bytes == 0) continue;
    auto room = static_cast<std::size_t>(bytes);
    const std::size_t usable = room - page;
    parts[rank] = {static_cast<std::byte*>(std::align(page, usable, start, room)), usable};
  }
  return parts;
}

void SharedMemory::publish() {
  for (MPI_Win window : windows_) check_mpi(MPI_Win_fence(0, window), "MPI_Win_fence");
}

}  // namespace splitqmc
