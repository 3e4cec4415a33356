// What was read, as text, so that a test can compare whole inputs. Places and folders are left out.
#pragma once

#include <string>

#include "input/deck.hpp"
#include "input/pseudopotential.hpp"

namespace splitqmc::test {

/// An absent value is "-", a list is in brackets, and an enumerator is its index.
std::string summary(const Deck& deck);
std::string summary(const PseudopotentialFile& file);

}  // namespace splitqmc::test
