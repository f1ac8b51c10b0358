#include "train/run/model_keeper.h"

#include "base/output.h"
#include "graph/kept_models.h"

namespace timbre {

std::string ModelKeeper::FreeName(const std::string& stem) const {
  std::string name = stem + ".mdl";
  const auto is_kept = [&] {
    return std::ranges::count(names_.last, name) + std::ranges::count(names_.best, name, &ScoredModel::name) > 0;
  };
  for (int round = 2; is_kept(); ++round) name = Format("{}.{}.mdl", stem, round);
  return name;
}

void ModelKeeper::AddLast(const std::string& name, const Model& model) {
  if (keep_last_ == 0) return;
  model.ToFile().Write(experiment_.Path(name));
  names_.last.insert(names_.last.begin(), name);
  for (; names_.last.size() > keep_last_; names_.last.pop_back()) names_.dropped.push_back(names_.last.back());
}

void ModelKeeper::AddIfAmongBest(const std::string& name, double score, const Model& model) {
  std::vector<ScoredModel>& best = names_.best;
  const auto place = std::ranges::upper_bound(best, score, {}, &ScoredModel::score);
  if (std::cmp_greater_equal(place - best.begin(), keep_best_)) return;
  model.ToFile().Write(experiment_.Path(name));
  best.insert(place, {name, score});
  for (; best.size() > keep_best_; best.pop_back()) names_.dropped.push_back(best.back().name);
}

void ModelKeeper::WriteListsAndPrune() {
  std::vector<std::string> best;
  for (const ScoredModel& model : names_.best) best.push_back(model.name);
  const auto write_list = [&](const char* list, const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names) {
      if (std::filesystem::exists(experiment_.Path(name))) text += name + "\n";
      std::erase(names_.dropped, name);
    }
    WriteWholeFile(experiment_.Path(list), text);
  };
  write_list(kLastModelsList, names_.last);
  write_list(kBestModelsList, best);
  for (const std::string& name : std::exchange(names_.dropped, {}))
    std::filesystem::remove(experiment_.Path(std::filesystem::path(name).filename()));
}

}  // namespace timbre
