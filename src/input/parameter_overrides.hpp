// The Jastrow parameters that QMCPACK's optimiser leaves in a vp.h5 file.
#pragma once

#include <string>
#include <vector>

#include "input/deck.hpp"

namespace splitqmc {

/// read_deck() calls this for <override_variational_parameters>.
ParameterOverrides read_parameter_overrides(const std::string& path);

/// `values` with the overrides that belong to `list` put in. They are its values at their final count.
std::vector<double> overridden(std::vector<double> values, const Coefficients& list,
                               const ParameterOverrides& overrides);

}  // namespace splitqmc
