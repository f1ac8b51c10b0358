// What torch.save writes: a zip file with a pickle, and a member for the memory of each tensor.
#pragma once

#include "convert/import/foreign_weights.h"

namespace timbre {

inline bool IsZip(Input& input) { return input.Peek(4) == "PK\3\4"; }
inline bool IsOldTorchCheckpoint(Input& input) { return input.Peek(6) == "\x80\x02\x8a\x0a\x6c\xfc"; }

// Of a state dict, alone or under the key "state_dict" or "model".
ForeignWeights ReadTorchCheckpoint(const std::string& path, int64_t file_bytes);

}  // namespace timbre
