#include "graph/transfer.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/pattern.h"

namespace timbre {
namespace {

bool HasPrefix(const std::string& name, const std::string& prefix) {
  return name == prefix || name.starts_with(prefix + ".");
}

// Counts the names by their first part: "layer1 (20), seg_1 (2)".
std::string Summarize(const std::set<std::string>& names) {
  if (names.empty() || Verbosity() > 0) return Join({names.begin(), names.end()});
  std::map<std::string, int> counts;
  for (const std::string& name : names) ++counts[name.substr(0, name.find('.'))];
  std::vector<std::string> parts;
  for (const auto& [part, count] : counts) parts.push_back(Format("{} ({})", part, count));
  return Join(parts);
}

void Report(const std::string& what, const std::set<std::string>& names) {
  Log("{}{}{}", what, names.empty() ? "" : ": ", Summarize(names));
}

void MergeClassifier(const Model& source, Model& model) {
  const Tensor& rows = source.tensors.at(kClassifierWeight);
  const int64_t width = rows.shape[1];
  Tensor& merged = model.tensors[kClassifierWeight];
  if (model.labels.empty()) merged = {{0, width}, {}};
  if (merged.shape[1] != width)
    throw Error("its classifier has other sub-centres than an earlier source's. Add --copy=backbone");
  std::map<std::string, int64_t> places;
  for (const std::string& label : model.labels) places.emplace(label, places.size());
  for (int64_t row = 0; row < std::ssize(source.labels); ++row) {
    const auto [place, is_new] = places.emplace(source.labels[row], places.size());
    if (is_new) model.labels.push_back(place->first);
    merged.values.resize(places.size() * width);
    std::copy_n(&rows.values[row * width], width, &merged.values[place->second * width]);
  }
  merged.shape[0] = std::ssize(model.labels);
}

// Copies the classifier's or an auxiliary head's weight, with its labels. Returns false if the classifier has none.
bool CopyLabelled(const Model& source, const std::string& name, Model& model) {
  if (name == kClassifierWeight && source.labels.empty()) return false;
  if (source.graph.TrainingDim() != model.graph.TrainingDim()) {
    throw Error("its classifier takes {} dimensions, but the config gives {}. Add --copy=backbone",
                source.graph.TrainingDim(), model.graph.TrainingDim());
  }
  if (name == kClassifierWeight) MergeClassifier(source, model);
  for (const auto& [head, labels] : source.heads) {
    if (HeadWeight(head) != name) continue;
    model.heads[head] = labels;
    model.tensors[name] = source.tensors.at(name);
  }
  return true;
}

void CheckPatterns(const TransferSource& wanted, const Model& source) {
  std::vector<std::string> names;
  for (const auto& [name, tensor] : source.tensors) names.push_back(name);
  for (auto [option, patterns] : {std::pair("--copy", wanted.copy), std::pair("--skip", wanted.skip)}) {
    std::erase(patterns, "backbone");
    RequireMatches(option, patterns, names);
  }
  for (const auto& [from, to] : wanted.renames) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return HasPrefix(name, from); }))
      throw Error("--rename: no tensor's name starts with {}. nnet-info --tensors lists them", Quote(from));
  }
}

// Returns the names that the copied tensors have in `model`.
std::set<std::string> CopyFrom(const TransferSource& wanted, const Model& source, Model& model) {
  CheckPatterns(wanted, source);
  WarnOfDroppedChain(source);
  std::set<std::string> copied;
  std::set<std::string> renamed;
  std::set<std::string> skipped;
  for (const auto& [name, tensor] : source.tensors) {
    const bool labelled = MatchesPattern("classifier", name);
    const bool named = MatchesAny(wanted.copy, name);
    const auto is_among = [&](const std::vector<std::string>& patterns) {
      return MatchesAny(patterns, name) || (!labelled && std::ranges::count(patterns, "backbone") > 0);
    };
    const bool chosen = (wanted.copy.empty() || is_among(wanted.copy)) && !is_among(wanted.skip);
    const auto rename =
        std::ranges::find_if(wanted.renames, [&](const auto& pair) { return HasPrefix(name, pair.first); });
    const bool is_renamed = rename != wanted.renames.end();
    const std::string target = is_renamed ? rename->second + name.substr(rename->first.size()) : name;
    if (chosen && labelled && CopyLabelled(source, name, model)) {
      copied.insert(name);
    } else if (chosen && !labelled && model.tensors.contains(target) && !renamed.contains(target)) {
      if (tensor.shape != model.tensors.at(target).shape) {
        throw Error("the tensor {} has the shape {}, but the config asks for {}. --skip leaves it out", Quote(name),
                    DescribeShape(tensor.shape), DescribeShape(model.tensors.at(target).shape));
      }
      model.tensors[target] = tensor;
      copied.insert(target);
      if (is_renamed) renamed.insert(target);
    } else if (chosen && !labelled && (named || is_renamed) && !model.tensors.contains(target)) {
      throw Error("the config has no tensor {} to copy to. Correct --rename or --copy", Quote(target));
    } else {
      skipped.insert(name);
    }
  }
  if (copied.empty()) throw Error("it gives none of the config's tensors");
  if (const auto differences = Differences(SettingsOf(source.front_end), SettingsOf(model.front_end));
      !differences.empty())
    Warn("the weights were made for another front end ({})", Join(differences, "; "));
  Report(Format("from {}, copied {} tensors", wanted.model, copied.size()), copied);
  Report(Format("from {}, skipped {} tensors", wanted.model, skipped.size()), skipped);
  return copied;
}

}  // namespace

void AddTransferOptions(Options& options, std::vector<TransferSource>* sources) {
  const auto add = [&](const std::string& name, const std::string& help, auto change) {
    const auto set = [=](std::string_view text) {
      // Options given before the first --from belong to that --from.
      if (sources->empty() || (name == "from" && !sources->back().model.empty())) sources->emplace_back();
      for (const std::string_view piece : Split(text, name == "from" ? "" : ", "))
        change(sources->back(), std::string(piece));
    };
    options.Add({name, help, set, [] { return std::string(); }});
  };
  add("from", "Model to copy tensors from; may be repeated, and a later one wins",
      [](TransferSource& source, const std::string& path) { source.model = path; });
  add("copy", "What the --from before it gives: all (the default), backbone, or patterns such as layer1,*.bn1",
      [](TransferSource& source, const std::string& pattern) {
        source.copy.push_back(pattern == "all" ? "*" : pattern);
      });
  add("skip", "Patterns that it does not give",
      [](TransferSource& source, const std::string& pattern) { source.skip.push_back(pattern); });
  add("rename", "OLD=NEW,...: copy what is under OLD there to NEW here",
      [](TransferSource& source, const std::string& pair) {
        const std::vector<std::string_view> names = Split(pair, "=");
        if (names.size() != 2) throw Error("{} is not OLD=NEW", Quote(pair));
        source.renames.emplace_back(names[0], names[1]);
      });
}

void Transfer(const std::vector<TransferSource>& sources, Model& model, const ModelReader& read) {
  if (sources.empty()) return;
  std::set<std::string> fresh;
  for (const ParameterSpec& spec : model.graph.Parameters()) fresh.insert(spec.name);
  for (TransferSource source : sources) {
    if (source.model.empty()) throw UsageError("--from needs a model");
    if (std::ranges::count(source.copy, "*") > 0) source.copy.clear();
    for (const std::string& name :
         WithContext("--from=" + source.model, [&] { return CopyFrom(source, read(source.model), model); }))
      fresh.erase(name);
  }
  Report(Format("{} classes are carried over, and {} tensors are fresh", model.labels.size(), fresh.size()), fresh);
  model.fresh = false;
}

}  // namespace timbre
