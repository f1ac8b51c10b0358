// The lists of the models that a training run keeps: a file name on each line.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace timbre {

inline constexpr const char* kLastModelsList = "last.list";  // Newest first.
inline constexpr const char* kBestModelsList = "best.list";  // Best first.

// The paths of the first `count` models in a list in `exp_dir`. Warns if there are fewer, and throws if there are none.
std::vector<std::string> KeptModels(const std::string& exp_dir, const std::string& list, int64_t count);

}  // namespace timbre
