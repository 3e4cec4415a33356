// The host memory that a rank may use, from made-up copies of the system's files.
#include "backends/host_memory.hpp"

#include <gtest/gtest.h>

#include "support/files.hpp"

namespace splitqmc {
namespace {

TEST(HostMemory, IsLimitedByTheTightestControlGroup) {
  const test::ScratchFolder root;
  std::filesystem::create_directories(root / "proc/self");
  std::filesystem::create_directories(root / "sys/fs/cgroup/job/step");
  test::write_text(root / "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(free_host_bytes(root.path()), 8000 * 1024);
  for (const auto& [node, cpus] : {std::pair{"node0", "0-71\n"}, {"node1", "\n"}}) {
    std::filesystem::create_directories(root / "sys/devices/system/node" / node);
    test::write_text(root / "sys/devices/system/node" / node / "cpulist", cpus);
    test::write_text(root / "sys/devices/system/node" / node / "meminfo", "Node 1 MemFree: 3000 kB\n");
  }
  EXPECT_EQ(free_host_bytes(root.path()), 5000 * 1024) << "a node without CPUs is a GPU's memory";
  test::write_text(root / "proc/self/cgroup", "0::/job/step\n");
  test::write_text(root / "sys/fs/cgroup/job/step/memory.max", "max\n");
  test::write_text(root / "sys/fs/cgroup/job/memory.max", "5000\n");
  test::write_text(root / "sys/fs/cgroup/job/memory.stat", "anon 1200\nfile 3000\n");
  EXPECT_EQ(free_host_bytes(root.path()), 3800);
}

}  // namespace
}  // namespace splitqmc
