#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace splitqmc::test {
namespace {

std::filesystem::path from_environment(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

}  // namespace

bool have_reference_data() {
  return std::filesystem::is_directory(from_environment("SPLITQMC_REFERENCE_DATA", ""));
}

std::filesystem::path reference_data(const std::filesystem::path& relative) {
  return std::filesystem::absolute(from_environment("SPLITQMC_REFERENCE_DATA", ".") / relative);
}

std::filesystem::path source_file(const std::filesystem::path& relative) {
  return std::filesystem::absolute(from_environment("SPLITQMC_SOURCE_DIR", SPLITQMC_SOURCE_DIR) / relative);
}

std::string read_text(const std::filesystem::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + file.string());
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

void write_text(const std::filesystem::path& file, std::string_view text) {
  std::filesystem::remove(file);  // it may be a link to the reference data
  std::ofstream out(file, std::ios::binary);
  if (!(out << text << std::flush)) throw std::runtime_error("cannot write " + file.string());
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  std::size_t at = text.find(from);
  if (at == std::string::npos) throw std::runtime_error("the text has no '" + std::string(from) + "'");
  for (; at != std::string::npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
  return text;
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "splitqmc-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void ScratchFolder::link_files_of(const std::filesystem::path& folder) const {
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    if (entry.is_regular_file())
      std::filesystem::create_symlink(std::filesystem::absolute(entry.path()),
                                      path_ / entry.path().filename());
}

}  // namespace splitqmc::test
