#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

namespace splitqmc::test {
namespace {

std::vector<std::string> command_line(const Command& command) {
  std::vector<std::string> words{"env",
                                 "OMP_NUM_THREADS=1",
                                 "OMPI_ALLOW_RUN_AS_ROOT=1",
                                 "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                 "OMPI_MCA_rmaps_base_oversubscribe=1",
                                 "OMPI_MCA_mpi_yield_when_idle=1",
                                 "OMPI_MCA_hwloc_base_binding_policy=none"};
  const auto append = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  // One node needs no search for a network, which is most of the start-up.
  if (command.ranks > 1) append({"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader"});
  // An OpenCL driver that hwloc loads can take SIGUSR1 from mpirun.
  if (command.ranks > 1) append({"HWLOC_COMPONENTS=-opencl"});
  append(command.environment);
  if (command.ranks > 1) append({"mpirun", "-n", std::to_string(command.ranks)});
  append(command.wrapper);
  words.push_back(program_path());
  append(command.arguments);
  return words;
}

}  // namespace

std::filesystem::path program_path() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "splitqmc";
}

RunningProgram::RunningProgram(const Command& command) {
  std::vector<std::string> words = command_line(command);
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (captured_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (captured_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  // Whatever runs the tests may have blocked the signals that they send.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawnp(&pid_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + program_path().string());
}

RunningProgram::~RunningProgram() {
  // SIGTERM first: it lets mpirun take its ranks with it.
  signal(SIGTERM);
  for (int tries = 0; tries < 100 && !has_ended(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  signal(SIGKILL);
  if (!has_ended()) waitpid(pid_, nullptr, 0);
}

bool RunningProgram::has_ended() {
  int raw = 0;
  if (status_ < 0 && waitpid(pid_, &raw, WNOHANG) == pid_)
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  return status_ >= 0;
}

void RunningProgram::signal(int number) {
  if (!has_ended()) kill(pid_, number);
}

Outcome RunningProgram::wait(double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (!has_ended()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("splitqmc did not end in time; its output:\n" + out_so_far());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {status_, out_so_far(), err_so_far()};
}

}  // namespace splitqmc::test
