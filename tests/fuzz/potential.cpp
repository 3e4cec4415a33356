// A pseudopotential file.
#include <algorithm>
#include <cmath>

#include "fuzz/fuzz.hpp"
#include "input/pseudopotential.hpp"
#include "support/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace splitqmc;
  static const test::ScratchFolder folder;
  test::write_text(folder / "potential.xml", test::as_text(data, size));
  PseudopotentialFile file;
  if (!test::accepts([&] { file = read_pseudopotential(folder / "potential.xml"); })) return 0;
  const std::vector<double>& radii = file.radii;
  test::promised(radii.size() >= 4 && radii[0] >= 0, "at least four radii, none negative");
  test::promised(std::adjacent_find(radii.begin(), radii.end(), std::greater_equal()) == radii.end(),
                 "the radii increase");
  test::promised(!file.channels.empty(), "at least one channel");
  for (const PseudopotentialFile::Channel& channel : file.channels) {
    test::promised(channel.r_times_v.size() == radii.size(), "a value at each radius");
    for (const double value : channel.r_times_v) test::promised(std::isfinite(value), "values are finite");
  }
  return 0;
}
