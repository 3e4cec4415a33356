// Which GPU a rank uses, and how much memory is its own.
#pragma once

#include <optional>

#include "planner/request.hpp"
#include "planner/topology.hpp"

namespace splitqmc {

class Communicator;

/// Collective over ALL ranks of the job, once, before any table is built: the ranks of a node take its GPUs
/// in turn, whichever deck they run, and those on one GPU share its memory. With BackEnd::cpu no GPU is
/// touched.
Seat take_seat(const Communicator& job, std::optional<BackEnd> back_end);

}  // namespace splitqmc
