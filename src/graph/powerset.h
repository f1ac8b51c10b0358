// The classes of a segmentation network: each is a set of a chunk's speakers who talk at once (Plaquet and Bredin
// 2023).
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace timbre {

struct Powerset {
  static constexpr int kMaxSpeakers = 5;

  int speakers = 0;
  std::vector<unsigned> classes;  // For each channel of the output, a bit for each speaker who talks.

  // Reads a model's frame labels, such as "", "1", "2" and "1+2". Gives nothing if they are labels of another kind.
  static std::optional<Powerset> Of(const std::vector<std::string>& labels);
  // The frame labels for at most two speakers at once, in pyannote's order.
  static std::vector<std::string> Labels(int speakers);
};

}  // namespace timbre
