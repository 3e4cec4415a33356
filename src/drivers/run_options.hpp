// What the command line asks of a run.
#pragma once

#include "engine/engine.hpp"
#include "input/read_deck.hpp"
#include "model/build_model.hpp"
#include "planner/request.hpp"

namespace splitqmc {

struct RunOptions {
  ReadOptions read;
  ModelOptions model;
  Request request;  ///< its back_end, transport, slices and gpu_aware_mpi; the rest comes from the deck
  bool resume = false;
  bool dry_run = false;
  bool timers = false;
};

/// The deck's wishes, overridden by `flags`, for a run on `ranks` ranks that starts with `inherited` walkers.
EngineOptions engine_options(const Deck& deck, const Request& flags, int ranks, std::int64_t inherited = 0);

}  // namespace splitqmc
