// A scalar.dat file, from its text to its means.
#include <cmath>

#include "fuzz/fuzz.hpp"
#include "stats/analysis.hpp"
#include "support/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace splitqmc;
  static const test::ScratchFolder folder;
  const std::string path = folder / "run.s000.scalar.dat";
  test::write_text(path, test::as_text(data, size));
  Analysis analysis;
  if (!test::accepts([&] { analysis = analyse({.files = {path}}); })) return 0;
  for (const SeriesSummary& series : analysis.series)
    for (const Quantity& quantity : series.quantities)
      test::promised(std::isfinite(quantity.mean) && !std::isnan(quantity.error), "means are finite");
  return 0;
}
