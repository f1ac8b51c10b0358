#include "graph/powerset.h"

#include "base/format.h"

namespace timbre {

std::vector<std::string> Powerset::Labels(int speakers) {
  std::vector<std::string> labels = {""};
  for (int first = 1; first <= speakers; ++first) labels.push_back(std::to_string(first));
  for (int first = 1; first <= speakers; ++first) {
    for (int second = first + 1; second <= speakers; ++second) labels.push_back(Format("{}+{}", first, second));
  }
  return labels;
}

std::optional<Powerset> Powerset::Of(const std::vector<std::string>& labels) {
  for (int speakers = 1; speakers <= kMaxSpeakers; ++speakers) {
    if (labels != Labels(speakers)) continue;
    Powerset powerset{speakers};
    for (const std::string& label : labels)
      powerset.classes.push_back(label.empty() ? 0 : (1U << (label.front() - '1')) | (1U << (label.back() - '1')));
    return powerset;
  }
  return std::nullopt;
}

}  // namespace timbre
