// Files for tests: reference data, the project's own examples and scratch folders.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace splitqmc::test {

/// Whether SPLITQMC_REFERENCE_DATA names a folder.
bool have_reference_data();
std::filesystem::path reference_data(const std::filesystem::path& relative = {});
/// In the source tree, or in the copy of it that SPLITQMC_SOURCE_DIR names.
std::filesystem::path source_file(const std::filesystem::path& relative);

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): it has to return from the test
#define SKIP_WITHOUT_REFERENCE_DATA() \
  if (!::splitqmc::test::have_reference_data()) GTEST_SKIP() << "SPLITQMC_REFERENCE_DATA names no folder"

std::string read_text(const std::filesystem::path& file);
void write_text(const std::filesystem::path& file, std::string_view text);
/// Replaces every `from`. Throws if there is none, so that a test cannot edit nothing unawares.
std::string replaced(std::string text, std::string_view from, std::string_view to);
std::string repeated(std::string_view text, int times);

/// A new, empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ScratchFolder(ScratchFolder&&) = delete;
  ScratchFolder& operator=(ScratchFolder&&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Makes a symbolic link here to each file of `folder`.
  void link_files_of(const std::filesystem::path& folder) const;

 private:
  std::filesystem::path path_;
};

}  // namespace splitqmc::test
