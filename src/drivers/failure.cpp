#include "drivers/failure.hpp"

#include <iostream>
#include <new>

#include "core/error.hpp"
#include "parallel/communicator.hpp"

namespace splitqmc {

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {exit_status::bad_input, error.what()};
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr) return {exit_status::out_of_memory, error.what()};
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return {exit_status::out_of_memory, host_memory_message};
  return {exit_status::failure, error.what()};
}

void report_fatal(const std::string& message) {
  std::cout << std::flush;
  std::cerr << "Fatal Error: " + message + '\n';  // in one piece, so that ranks do not interleave
}

Failure run_guarded(const Communicator& ranks, const std::string& prefix, const std::function<void()>& work) {
  constexpr double patience_seconds = 10;
  // A communicator of its own, since the other ranks may be in the middle of any call on `ranks`.
  const Communicator failed(ranks.handle());
  Failure failure;
  try {
    work();
    return failure;
  } catch (const std::exception& error) {
    failure = failure_of(error);
  }
  if (!failed.barrier_within(patience_seconds)) {
    report_fatal(prefix + "on rank " + std::to_string(ranks.rank()) + ": " + failure.message);
    ranks.abort(failure.status);
  }
  if (ranks.is_root()) report_fatal(prefix + failure.message);
  return failure;
}

}  // namespace splitqmc
