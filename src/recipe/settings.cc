#include "recipe/settings.h"

#include "base/manual.h"
#include "recipe/start_model.h"
#include "recipe/tool_options.h"

namespace timbre::recipe {

namespace {

constexpr std::string_view kUsage = R"(
Usage: run.sh [--name value]...
The work directory remembers all but the stages, --force and --dry-run. "none" takes back --config, --model, --musan,
--rirs, --cmd, --hostfile or --threads-per-rank.
)";

RunOptions OptionsOf(const RecipeTraits& traits) {
  RunOptions run;
  for (const std::string& key : traits.key_options) run.keys[key];
  return run;
}

std::string DescribeRun(const RecipeConfig& config, const RunOptions& run, const StartModel& start) {
  const Settings variables = {
      {"work", run.work_dir},
      {"corpus", run.corpus},
      {"exp", "exp/" + run.exp},
      {"first_stage", std::to_string(run.stage)},
      {"stop_stage", run.stop_stage},
      {"force", Format("{}", run.force)},
      {"dry_run", Format("{}", run.dry_run)},
      {"start_model", start.Path()},
      {"model_to_copy", start.IsOutOfDate() ? run.model : ""},
      {"musan", run.musan},
      {"rirs", run.rirs},
      {"trains_with_musan", Format("{}", TrainsWith("musan", config, run))},
      {"trains_with_rirs", Format("{}", TrainsWith("rirs", config, run))},
      {"has_validation", Format("{}", config.Number("valid-utterances") + config.Number("valid-speakers") > 0)},
      {"deploys_backend", Format("{}", DeploysBackend(config))},
      {"scales_embeddings", Format("{}", ScalesEmbeddings(config))},
      {"nj", run.nj},
      {"given_cmd", run.cmd},
      {"num_ranks", run.num_ranks.empty() ? "1" : run.num_ranks},
      {"hostfile", run.hostfile},
      {"threads_per_rank", run.threads_per_rank},
      {"allow_pipes", run.allow_pipes}};
  std::string text;
  for (const auto& [name, value] : variables) text += Format("{}={}\n", name, ShellQuote(value));
  text += "declare -gA conf=(";
  for (const auto& [key, value] : config.Values()) text += Format(" [{}]={}", ShellQuote(key), ShellQuote(value));
  return text + " )\n";
}

}  // namespace

void RecipeTraits::Register(Options& options) {
  options.Add("name", &name, "Name of the recipe; a work directory serves only one");
  options.AddRepeated("keys", &keys, "File of the config's keys, with their defaults and forms; may be repeated");
  options.Add("defaults", &defaults, "The recipe's own config");
  options.Add("defaults-with-model", &defaults_with_model, "Another for runs with --model");
  options.Add("defaults-with-weak-model", &defaults_with_weak_model,
              "Another for a --model that was trained on under 1,000 labels");
  options.Add("defaults-without-corpus", &defaults_without_corpus, "Another for runs with no --corpus");
  options.AddRepeated("key-option", &key_options, "A key that run.sh also takes as an option; may be repeated");
}

std::string DescribeSettings(const RecipeTraits& traits, const std::string& recipe_dir,
                             const std::vector<std::string>& words) {
  const fs::path dir = fs::absolute(recipe_dir);
  RunOptions run = OptionsOf(traits);
  run.Parse(words, dir);
  if (run.help) {
    Options options;
    run = OptionsOf(traits);
    run.Register(options);
    return Format("help={}\n", ShellQuote(HelpText(kUsage, options)));
  }
  if (traits.keys.empty() || traits.defaults.empty()) throw UsageError("give --keys and --defaults");
  const bool corpus_is_given = !run.corpus.empty();
  run.Recall(traits.name);
  const StartModel start(run);
  std::string defaults = traits.defaults;
  if (!start.Path().empty() && !traits.defaults_with_model.empty()) defaults = traits.defaults_with_model;
  if (!traits.defaults_with_weak_model.empty() && start.IsWeak()) defaults = traits.defaults_with_weak_model;
  if (run.corpus.empty() && !traits.defaults_without_corpus.empty()) defaults = traits.defaults_without_corpus;
  RecipeConfig config(run.work_dir);
  for (const std::string& file : traits.keys) config.AddKeys(dir / file);
  const std::vector<std::string> config_files = config.Read(run.config, dir / defaults);
  for (const auto& [key, value] : run.keys) {
    if (!value.empty()) config.Set({key, value, "--" + key});
  }

  const auto tools =
      WithContext(run.config.empty() ? defaults : run.config, [&] { return ToolOptions(config, run, start.Path()); });
  std::string text = DescribeRun(config, run, start) + Format("corpus_is_given={}\n", corpus_is_given);
  text += Format("config_files={}\n", ShellQuote(Join(config_files, ", changed by ")));
  for (const auto& [group, options] : tools) {
    std::string name = group;
    std::ranges::replace(name, '-', '_');
    text += name + "_options=(";
    for (const std::string& option : options) text += " " + ShellQuote(option);
    text += " )\n";
  }
  return text;
}

void RememberSettings(const RecipeTraits& traits, const std::string& recipe_dir,
                      const std::vector<std::string>& words) {
  RunOptions run = OptionsOf(traits);
  run.Parse(words, fs::absolute(recipe_dir));
  run.Recall(traits.name);
  StartModel(run).UpdateCopy();
  run.Remember(traits.name);
}

}  // namespace timbre::recipe
