// Runs splitqmc as a user would. Not for use inside a test that itself runs under MPI.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace splitqmc::test {

struct Command {
  std::filesystem::path folder;  ///< the working folder
  std::vector<std::string> arguments;
  int ranks = 1;                         ///< more than one runs under the mpirun on the PATH
  std::vector<std::string> environment;  ///< NAME=value; OMP_NUM_THREADS is 1 unless set here
  std::vector<std::string> wrapper;      ///< words to put before the program, after mpirun's
};

struct Outcome {
  int status = 0;  ///< 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

/// The splitqmc that lies beside the test's executable.
std::filesystem::path program_path();

class RunningProgram {
 public:
  explicit RunningProgram(const Command& command);
  /// Stops the program if it is still running.
  ~RunningProgram();
  RunningProgram(const RunningProgram&) = delete;
  RunningProgram& operator=(const RunningProgram&) = delete;
  RunningProgram(RunningProgram&&) = delete;
  RunningProgram& operator=(RunningProgram&&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool has_ended();
  [[nodiscard]] std::string out_so_far() const { return read_text(captured_ / "out"); }
  [[nodiscard]] std::string err_so_far() const { return read_text(captured_ / "err"); }
  void signal(int number);
  /// Throws if it has not ended by then.
  Outcome wait(double seconds = 600);

 private:
  ScratchFolder captured_;
  pid_t pid_ = 0;
  int status_ = -1;
};

inline Outcome run_program(const Command& command) { return RunningProgram(command).wait(); }

}  // namespace splitqmc::test
