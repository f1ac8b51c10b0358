#include "backend/evaluation/all_pairs.h"

#include "backend/evaluation/metrics.h"
#include "table/dot.h"

namespace timbre {

double EerOverPairs(const std::vector<LabelledEmbedding>& items) {
  std::vector<LabelledScore> scores;
  for (size_t i = 0; i < items.size(); ++i) {
    for (size_t j = 0; j < i; ++j)
      scores.push_back({Dot(items[i].unit, items[j].unit), items[i].speaker == items[j].speaker});
  }
  return ComputeMetrics(std::move(scores)).eer_percent;
}

}  // namespace timbre
