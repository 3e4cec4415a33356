#include "drivers/failure.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>
#include <new>
#include <string_view>

#include "core/error.hpp"
#include "parallel/communicator.hpp"

namespace splitqmc {
namespace {

/// By signal number. A handler can reach nothing but static storage.
struct sigaction& earlier_action(int number) {
  static constinit std::array<struct sigaction, NSIG> actions{};
  return actions[number];
}

void note_crash(int number, siginfo_t* origin, void* /*context*/) {
  const std::string_view message =
      number == SIGILL
          ? "Fatal Error: this processor lacks an instruction that splitqmc was built with. Build "
            "it with a lower SPLITQMC_CPU_ARCH.\n"
          : "Fatal Error: splitqmc has crashed. --resume carries on from the last checkpoint.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  sigaction(number, &earlier_action(number), nullptr);
  // A fault happens again when we return, with its address; a signal that was sent does not.
  if (origin->si_code <= 0) std::raise(number);
}

}  // namespace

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

void report_crashes() {
  struct sigaction action {};
  action.sa_sigaction = note_crash;
  action.sa_flags = SA_SIGINFO;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
    sigaction(number, &action, &earlier_action(number));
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
