// Projections over the mpi and nccl transports.
#pragma once

#include <memory>

#include "tables/transport/group_messages.hpp"

namespace splitqmc {

/// The slices must outlive the projector.
std::unique_ptr<Projector> make_message_passing_projector(Device& stream, const MessagePassingSlices& slices);

}  // namespace splitqmc
