// Projections over the ipc transport.
#pragma once

#include <memory>

#include "tables/transport/ipc_links.hpp"

namespace splitqmc {

/// The slices must outlive the projector.
std::unique_ptr<Projector> make_ipc_projector(Device& home, const IpcSlices& slices);

}  // namespace splitqmc
