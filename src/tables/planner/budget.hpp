// The planner's arithmetic of memory.
#pragma once

#include "tables/planner/plan.hpp"

namespace splitqmc {

/// The walkers that the request puts on the fullest rank; 0 if it names no number.
std::int64_t asked_per_rank(const Topology& topology, const TableRequest& request);

/// Fills in the sizes and the window of a plan whose back end, groups and transport are chosen.
void fit_in_memory(const Topology& topology, const Workload& work, const TableRequest& request,
                   TablePlan& plan);

/// Walkers step faster if they store their Laplacians. A finished plan gives them the room for that
/// if its population could still grow by a quarter, and if the rows might not have to cross a slow link.
void lend_spare_memory_to_laplacians(TablePlan& plan, const Workload& work, int ranks);

/// Larger chunks share more spline coefficients. So the messages of a finished plan also get half of the
/// memory that would be idle even if the population doubled.
void lend_spare_memory_to_messages(TablePlan& plan, int ranks);

/// Throws OutOfMemory, with the bytes needed, the bytes there are and what to change.
void refuse_if_too_large(const Topology& topology, const Workload& work, const TableRequest& request,
                         const TablePlan& plan);

}  // namespace splitqmc
