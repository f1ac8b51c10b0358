#include "train/options/saved_settings.h"

#include <filesystem>

#include "base/cpu.h"
#include "base/line_reader.h"
#include "base/log.h"
#include "base/output.h"
#include "train/options/presets.h"

namespace timbre {

namespace {

constexpr std::string_view kHeading = "# nnet-train settings, version ";
constexpr int kFormatVersion = 1;

std::string PathIn(const std::string& exp_dir) { return std::filesystem::path(exp_dir) / "train.conf"; }

// Only a whole line is a comment, so that a path may hold a '#'.
std::vector<Assignment> ReadSaved(const std::string& path) {
  std::vector<Assignment> saved;
  if (!std::filesystem::exists(path)) return saved;
  for (LineReader lines(path); lines.Next();) {
    const std::string_view line = lines.Line();
    if (line.starts_with(kHeading) && line.substr(kHeading.size()) != std::to_string(kFormatVersion))
      throw Error("{}: a later Timbre wrote these settings. Go on with that one", lines.Where());
    if (!line.starts_with('#')) saved.push_back(ParseAssignment(line, lines.Where()));
  }
  return saved;
}

// Only rank 0 needs the file.
std::vector<Assignment> BroadcastSaved(const std::string& path, const Ranks& ranks) {
  std::vector<Assignment> saved;
  ranks.OnLeader([&] { saved = ReadSaved(path); });
  std::string text;
  for (const Assignment& setting : saved) text += setting.name + (setting.value ? "=" + *setting.value : "") + "\n";
  ranks.BroadcastContainer(text);
  if (ranks.IsLeader()) return saved;
  for (const std::string_view line : Split(text, "\n")) saved.push_back(ParseAssignment(line, path));
  return saved;
}

bool DependsOnOptimizer(const std::string& name) {
  return name.ends_with("learning-rate") || name == "weight-decay" || name == "momentum" || name == "rho" ||
         name == "epsilon" || name == "reference-batch-size";
}

TrainOptions MergeSettings(const std::vector<Assignment>& saved, Settings line, const std::string& exp_dir) {
  const auto changes = [&](const std::string& name) {
    const auto earlier = std::ranges::find(saved, name, &Assignment::name);
    return line.contains(name) && earlier != saved.end() && earlier->value != line[name];
  };
  if (changes("preset")) {
    Warn("--preset changes nothing, since the settings in {} come after it. Remove that file to use it",
         PathIn(exp_dir));
    line.erase("preset");
  }

  TrainOptions result;
  Options options;
  result.Register(options);
  if (line.contains("preset")) options.Set({"preset", line["preset"]});
  options.SetAll(PresetSettings(result.presets));
  // A new optimiser does not inherit the old one's rate and related settings, which would ruin the run.
  const bool new_optimizer = changes("optimizer");
  for (const Assignment& setting : saved) {
    if (!new_optimizer || !DependsOnOptimizer(setting.name)) options.Set(setting);
  }
  for (const Options::Option& option : options.All()) {
    if (line.contains(option.name)) options.Set({option.name, line[option.name]});
  }
  ScheduleOptions& schedule = result.schedule;
  if (result.call.reset_optimizer && !line.contains("initial-step")) schedule.initial_step = -1;
  if (changes("learning-rate") && !line.contains("final-learning-rate"))
    schedule.final_learning_rate = std::min(schedule.final_learning_rate, schedule.learning_rate);
  result.Resolve(options);
  return result;
}

}  // namespace

TrainOptions LayerOptions(const Options& given, const std::string& exp_dir, const Ranks& ranks) {
  Settings line = given.Values();
  std::erase_if(line, [&](const auto& setting) { return !given.WasSet(setting.first); });
  if (!line.contains("num-threads") || ParseNumber<int>(line.at("num-threads")) > AvailableCores()) UnbindFromOneCore();
  line.emplace("num-threads", std::to_string(ranks.ShareOfCores()));
  const std::vector<Assignment> saved = given.Values().at("saved-settings") == "true"
                                            ? BroadcastSaved(PathIn(exp_dir), ranks)
                                            : std::vector<Assignment>();
  TrainOptions options;
  ranks.RunAndShareErrors([&] { options = MergeSettings(saved, line, exp_dir); });
  return options;
}

void SaveOptions(const TrainOptions& options, const std::string& exp_dir) {
  std::string text = Format("{}{}\n", kHeading, kFormatVersion);
  for (const auto& [name, value] : SettingsToSave(options)) text += Format("--{}={}\n", name, value);
  WriteWholeFile(PathIn(exp_dir), text);
}

}  // namespace timbre
