#include "search/path_export.h"

#include "arch/network_config.h"
#include "arch/supernet.h"
#include "backend/evaluation/all_pairs.h"
#include "backend/vectors/cosine.h"
#include "base/log.h"
#include "base/tool.h"
#include "decide/speaker_sample.h"
#include "search/strategy.h"

namespace timbre::search {

namespace {

class Supernet {
 public:
  Supernet(const std::string& config, const Model& model) : config_(config), model_(model) {
    const auto network = NetworkConfig::Read(config);
    Settings settings = network->Values();
    std::erase_if(settings, [](const auto& key) { return !SettingsOf(SupernetOptions()).contains(key.first); });
    options_ = FromSettings<SupernetOptions>(settings);
    if (options_.kind == SupernetOptions::Kind::kNone)
      throw Error("{} is no supernet. Its arch must be an efficientnet, with supernet = darts or fairnas",
                  Quote(config));
    if (const std::string mismatch = DescribeMismatch(network->BuildWithoutWeights(), model); !mismatch.empty())
      throw Error("the model was not made from {}: {}", Quote(config), mismatch);
    if (model.fresh) throw Error("the supernet is untrained. Train it with nnet-train first");
    for (const Node& node : model.graph.Nodes()) {
      if (node.name.ends_with(kChoiceNodeName))
        blocks_.push_back(node.name.substr(0, node.name.rfind(kChoiceNodeName)));
    }
  }

  bool HasWeights() const { return options_.kind == SupernetOptions::Kind::kDarts; }

  std::vector<Dimension> Dimensions() const {
    std::vector<std::string> names;
    for (const Branch& branch : options_.Branches()) names.push_back(branch.Name());
    std::vector<Dimension> dimensions;
    for (const std::string& block : blocks_) dimensions.push_back({block, names});
    return dimensions;
  }

  SpacePoint MostLikelyPath() const {
    SpacePoint path;
    for (size_t i = 0; i < blocks_.size(); ++i)
      path.push_back(static_cast<int>(std::ranges::max_element(Weights(i)) - Weights(i).begin()));
    return path;
  }

  // A path's negative log probability under DARTS's weights, up to a constant.
  double NegativeLogProbability(const SpacePoint& path) const {
    double sum = 0;
    for (size_t i = 0; i < path.size(); ++i) sum -= Weights(i)[path[i]];
    return sum;
  }

  PlainNetwork At(const SpacePoint& path) const {
    const std::vector<Branch> branches = options_.Branches();
    std::vector<std::string> kernels;
    std::vector<std::string> expansions;
    for (const int choice : path) {
      kernels.push_back(std::to_string(branches[choice].kernel));
      expansions.push_back(std::to_string(branches[choice].expansion));
    }
    const auto network = NetworkConfig::Read(config_);
    network->Set({"supernet", "none"});
    network->Set({"kernels", Join(kernels, ",")});
    network->Set({"expansions", Join(expansions, ",")});
    Model plain = network->BuildWithoutWeights();
    for (const ParameterSpec& spec : plain.graph.Parameters()) {
      std::string name = spec.name;
      for (size_t i = 0; i < path.size(); ++i) {
        if (name.starts_with(blocks_[i])) name.insert(blocks_[i].size(), branches[path[i]].Name() + ".");
      }
      plain.tensors[spec.name] = model_.tensors.at(name);
    }
    if (model_.NumClasses() > 0) plain.tensors[kClassifierWeight] = model_.tensors.at(kClassifierWeight);
    plain.labels = model_.labels;
    return {network->Text(), plain};
  }

 private:
  const Vector& Weights(size_t block) const {
    return model_.tensors.at(blocks_[block] + kChoiceNodeName + ".weight").values;
  }

  std::string config_;
  const Model& model_;
  SupernetOptions options_;
  std::vector<std::string> blocks_;  // The prefix of each searchable block's layer names.
};

double EerOf(const Model& model, const DataDir& data, const PathOptions& options) {
  const Verifier verifier(model, {.selection = {.detect_speech = false}}, options.num_threads);
  const SpeakerSample sample = SpeakerSample::Embed(verifier, data, {options.num_utterances}, {options.num_threads});
  const Matrix rows = sample.AsIs().prints.Rows();
  std::vector<LabelledEmbedding> items;
  for (int64_t row = 0; row < rows.Rows(); ++row)
    items.push_back({sample.utterances[row]->speaker, UnitLength({rows.Row(row).begin(), rows.Row(row).end()})});
  return WithContext(data.path, [&] { return EerOverPairs(items); });
}

}  // namespace

void PathOptions::Register(Options& options) {
  budget.Register(options);
  options.Add("valid-data", &valid_data, "Data directory of new speakers, by whose EER paths are ranked");
  options.Add("num-paths", &num_paths, "Paths to try, by evolution", {1, 100'000});
  options.Add("num-utterances", &num_utterances, "Most utterances of --valid-data to use", {4, 5000});
  options.Add("seed", &seed, "Seed of the evolution");
  AddThreadsOption(options, &num_threads);
}

PlainNetwork ExportPath(const std::string& config, const Model& supernet, const PathOptions& options) {
  const Supernet net(config, supernet);
  std::optional<DataDir> valid;
  if (!options.valid_data.empty()) valid = DataDir::Read(options.valid_data, InputKind::kAuto);
  if (!valid && !net.HasWeights()) throw UsageError("a FairNAS supernet needs --valid-data to rank its paths");
  SearchProblem problem{.dimensions = net.Dimensions()};
  if (net.HasWeights()) problem.starts.push_back(net.MostLikelyPath());
  const Budget& budget = options.budget;
  problem.budget_usage = [&](const SpacePoint& path) { return budget.Usage(budget.CostsOf(net.At(path).model)); };
  problem.run = [&](const std::vector<Trial*>& round) {
    for (Trial* trial : round) {
      const Model model = net.At(trial->point).model;
      trial->score = {valid ? EerOf(model, *valid, options) : net.NegativeLogProbability(trial->point),
                      static_cast<double>(Costs::Of(model).operations)};
    }
  };
  const std::vector<Trial> trials =
      RunStrategy({.strategy = Strategy::kEvolution, .num_trials = options.num_paths, .seed = options.seed}, problem);
  if (trials.empty()) throw Error("no path was found within the budget. Raise it");
  const Trial& best = *Ranking(trials)[0];
  std::vector<std::string> names;
  for (const int choice : best.point) names.push_back(problem.dimensions[0].values[choice]);
  PlainNetwork plain = net.At(best.point);
  Log("the best of {} paths is {}: {}{}", trials.size(), Join(names, " "), Costs::Of(plain.model).Describe(),
      valid ? Format("; EER {:.2f}% with the supernet's weights", best.score->eer) : "");
  return plain;
}

}  // namespace timbre::search
