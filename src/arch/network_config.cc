#include "arch/network_config.h"

#include <map>

#include "graph/weights.h"

namespace timbre {

namespace {
constexpr int kConfigVersion = 1;
constexpr int64_t kMaxParameters = 2'000'000'000;
}  // namespace

NetworkConfig::NetworkConfig(const std::string& architecture)
    : name_(Lowercase(architecture)), architecture_(MakeArchitecture(architecture)) {
  front_end_.features.num_mel_bins = 80;
  front_end_.features.window_type = WindowType::kHamming;
  architecture_->Register(options_);
  options_.Add("position", &position_, "Embedding to extract by default; empty for the last");
  options_.Add("num-targets", &num_targets_,
               "Speakers expected; nnet-train sizes the classifier from its data in any case", {0, 10'000'000});
  first_front_end_option_ = options_.All().size();
  front_end_.Register(options_);
}

std::unique_ptr<NetworkConfig> NetworkConfig::Read(const std::string& rxfilename) {
  std::map<std::string, Assignment> keys;
  for (const Assignment& assignment : ReadAssignments(rxfilename)) {
    if (!assignment.value) throw Error("{}: {} is not \"key = value\"", assignment.where, Quote(assignment.name));
    const auto [first, is_new] = keys.emplace(assignment.name, assignment);
    if (!is_new)
      throw Error("{}: {} is also set at {}. Remove one of them", assignment.where, assignment.name,
                  first->second.where);
  }
  if (const auto version = keys.extract("version");
      version && version.mapped().value != std::to_string(kConfigVersion)) {
    throw Error("{}: this Timbre reads network configs of version {}", version.mapped().where, kConfigVersion);
  }
  const auto arch = keys.extract("arch");
  if (!arch)
    throw Error("{} has no line \"arch = NAME\". write-nnet-config writes a config to start from", Quote(rxfilename));
  auto config = WithContext(arch.mapped().where,
                            [&] { return std::make_unique<NetworkConfig>(arch.mapped().value.value_or("")); });
  try {
    for (const auto& [name, assignment] : keys) config->Set(assignment);
  } catch (const UsageError& error) {
    throw Error("{}", error.what());  // The file is wrong, not the command line.
  }
  return config;
}

std::string NetworkConfig::Text() const {
  std::string text = Format(
      "# A Timbre network of {} parameters, as written. A key that is left out has its default.\nversion = {}\narch = "
      "{}\n",
      BuildGraph().NumTrainedValues(), kConfigVersion, name_);
  for (size_t i = 0; i < options_.All().size(); ++i) {
    const Options::Option& option = options_.All()[i];
    if (i == first_front_end_option_) text += "\n# The front end.\n";
    text += Format("{:<32} # {}\n", Format("{} = {}", option.name, option.get()), option.help);
  }
  return text;
}

Graph NetworkConfig::BuildGraph() const {
  const FeatureTables usable(front_end_.features);
  Graph graph;
  const Builder net(graph);
  architecture_->Build(net, net.Apply(op::Input{usable.options.Dim()}, {}));
  if (!position_.empty()) graph.SetOutputs(position_, graph.TrainingPosition());
  if (graph.NumTrainedValues() > kMaxParameters)
    throw Error("the network has {} parameters, above the limit of {}", graph.NumTrainedValues(), kMaxParameters);
  return graph;
}

Model NetworkConfig::BuildModel(uint64_t seed) const {
  Model model{.architecture = name_, .front_end = front_end_, .graph = BuildGraph()};
  InitializeWeights(model, num_targets_, seed);
  return model;
}

}  // namespace timbre
