#pragma once

#include <memory>

#include "dist/transport.h"

namespace timbre {

// An all-reduce in the current GPU's memory, on a stream of its own. FinishSums blocks the current stream, not the
// host. Returns null if ranks share a GPU, which NCCL refuses.
std::unique_ptr<AllReducer> NewNcclAllReducer(Transport& transport);

}  // namespace timbre
