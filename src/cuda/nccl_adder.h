#pragma once

#include <memory>

#include "dist/transport.h"

namespace timbre {

// Sums in the memory of the current GPU, on a stream of its own. FinishSums makes the current stream wait, and not the
// host. Null if ranks share a GPU, which NCCL refuses.
std::unique_ptr<Adder> NewNcclAdder(Transport& transport);

}  // namespace timbre
