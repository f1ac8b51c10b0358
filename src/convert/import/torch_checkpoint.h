// Reads the files that torch.save writes: a zip file with a pickle, and a member for each tensor storage.
#pragma once

#include "convert/import/foreign_weights.h"

namespace timbre {

inline bool IsZip(Input& input) { return input.Peek(4) == "PK\3\4"; }
inline bool IsOldTorchCheckpoint(Input& input) { return input.Peek(6) == "\x80\x02\x8a\x0a\x6c\xfc"; }

// Reads a state dict, which may be the whole checkpoint or be under the key "state_dict" or "model".
ForeignWeights ReadTorchCheckpoint(const std::string& path, int64_t file_bytes);

}  // namespace timbre
