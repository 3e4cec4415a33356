// The files of tests/input/samples, in a scratch folder where a test may edit them.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "input/read_deck.hpp"
#include "support/files.hpp"

namespace splitqmc::test {

struct Reading {
  Deck deck;
  std::string errors;  ///< these two name files without the scratch folder
  std::string warnings;
};

/// An edit of a sample, and what the reader is to say of it.
struct Fault {
  std::string_view from;
  std::string_view to;
  std::string_view message;
  std::string_view at;  ///< the message names the first line with this text, or else that of the edit
};

class Samples : public testing::Test {
 protected:
  Samples();

  [[nodiscard]] static std::string sample(const std::string& name = "deck.xml");
  void write(const std::string& name, std::string_view text) const { write_text(folder / name, text); }
  /// Reads `text` as the file deck.xml.
  [[nodiscard]] Reading read(std::string_view text, const ReadOptions& options = {}) const;
  [[nodiscard]] Reading read_saved(const std::string& name, const ReadOptions& options = {}) const;
  /// The summary of a deck that has neither errors nor warnings.
  [[nodiscard]] std::string clean_summary(std::string_view text) const;
  /// The message of the InputError that `work` throws, or "".
  [[nodiscard]] std::string refusal(const std::function<void()>& work) const;

  /// Each fault is put into the sample `file` on its own, and `deck` is read.
  void expect_errors(std::initializer_list<Fault> faults, const std::string& file = "deck.xml",
                     const std::string& deck = "deck.xml", const ReadOptions& options = {}) const;
  /// A warning by default, and an error if strict.
  void expect_doubts(std::initializer_list<Fault> faults, const std::string& file = "deck.xml") const;

  ScratchFolder folder;

 private:
  [[nodiscard]] std::string without_folder(std::string text) const;
};

testing::AssertionResult says(std::string_view text, std::string_view part);

}  // namespace splitqmc::test
