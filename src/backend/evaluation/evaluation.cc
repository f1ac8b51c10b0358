#include "backend/evaluation/evaluation.h"

#include <map>

#include "backend/evaluation/bootstrap.h"
#include "backend/evaluation/scores.h"
#include "backend/vectors/embeddings.h"
#include "base/json.h"
#include "base/log.h"
#include "base/tool.h"

namespace timbre {

namespace {

// Maps each key of a trial list to its speaker, or to its label. A key that is a speaker's name stands for the speaker.
class TrialKeyLabels {
 public:
  TrialKeyLabels(const TrialList& list, const std::optional<Script>& utt2spk, const std::optional<Script>& labels) {
    KeyIndex speakers;
    if (utt2spk) {
      for (const ScriptLine& line : utt2spk->Lines()) speakers.Add(line.value);
    }
    const auto label_of = [&](const std::string& key) {
      if (labels && labels->Has(key)) return names_.Add(labels->Find(key)->value);
      const ScriptLine* line = utt2spk ? utt2spk->Find(key) : nullptr;
      const std::string_view speaker = line != nullptr ? line->value : key;
      if (labels && labels->Has(speaker)) return names_.Add(labels->Find(speaker)->value);
      if (!labels && speakers.Find(speaker) >= 0) return names_.Add(speaker);
      throw Error("{} has no line for {}. Add one{}", Quote(labels ? labels->Name() : utt2spk->Name()), Quote(speaker),
                  utt2spk ? "" : ", or if it lists speakers, give --utt2spk");
    };
    for (const std::string& key : list.enroll_keys.Keys()) enrolled_.push_back(label_of(key));
    for (const std::string& key : list.test_keys.Keys()) tested_.push_back(label_of(key));
  }

  std::pair<int32_t, int32_t> Of(const Trial& trial) const { return {enrolled_[trial.enroll], tested_[trial.test]}; }

  // Returns the label of both sides, such as "f", or the two labels if they differ, such as "f/m".
  std::string NameOf(const Trial& trial) const {
    const auto [a, b] = std::minmax(names_.Keys()[enrolled_[trial.enroll]], names_.Keys()[tested_[trial.test]]);
    return a == b ? a : a + "/" + b;
  }

 private:
  KeyIndex names_;
  std::vector<int32_t> enrolled_;
  std::vector<int32_t> tested_;
};

struct MetricsReport {
  json::object figures;
  std::vector<std::string> lines;
};

void AddPoint(const OperatingPoint& point, bool has_targets, bool has_nontargets, MetricsReport& report) {
  const auto rate = [&](const char* key, bool known, double value) {
    if (known) report.figures[key] = value;
    return known ? Format("{:.3f}%", 100 * value) : "n/a";
  };
  report.figures["threshold"] = point.threshold;
  report.lines.push_back(
      Format("at threshold {:.7g}: misses {}", point.threshold, rate("miss_rate", has_targets, point.miss_rate)));
  report.lines.back() += "  false accepts " + rate("false_accept_rate", has_nontargets, point.false_accept_rate);
}

void AddIntervals(const Intervals& intervals, const EvaluationOptions& options, bool has_threshold,
                  MetricsReport& report) {
  json::object object;
  std::string text = Format("95% intervals over {} speakers:", intervals.num_speakers);
  const auto add = [&](const char* key, const ConfidenceInterval& interval, const char* name, bool shown, double scale,
                       const char* unit) {
    object[key] = {interval.low, interval.high};
    if (shown) text += Format("  {} {:.3f} to {:.3f}{}", name, scale * interval.low, scale * interval.high, unit);
  };
  add("eer", intervals.eer_percent, "EER", true, 1, "%");
  add("min_dcf", intervals.min_dcf, "minDCF", true, 1, "");
  add("act_dcf", intervals.act_dcf, "actDCF", options.scores_are_llrs, 1, "");
  add("cllr", intervals.cllr, "Cllr", options.scores_are_llrs, 1, "");
  if (has_threshold) {
    add("miss_rate", intervals.miss_rate, "misses", true, 100, "%");
    add("false_accept_rate", intervals.false_accept_rate, "false accepts", true, 100, "%");
  }
  report.figures["intervals"] = object;
  report.lines.push_back(text);
}

// The trials must be sorted. `trials.speakers` is empty unless intervals are wanted.
MetricsReport Describe(const SpeakerTrials& trials, const EvaluationOptions& options, std::optional<double> threshold) {
  const int64_t targets = std::ranges::count(trials.scores, true, &LabelledScore::is_target);
  const int64_t nontargets = std::ssize(trials.scores) - targets;
  MetricsReport report{.lines = {Format("{} target and {} non-target trials", targets, nontargets)}};
  if (targets > 0 && nontargets > 0) {
    const Metrics metrics = MetricsOfSorted(trials.scores, options.costs);
    report.figures = {{"eer", metrics.eer_percent},
                      {"min_dcf", metrics.min_dcf},
                      {"act_dcf", metrics.act_dcf},
                      {"cllr", metrics.cllr},
                      {"min_cllr", metrics.min_cllr}};
    report.lines[0].insert(0, Format("EER {:.3f}%  minDCF {:.4f} (p-target {})  ", metrics.eer_percent, metrics.min_dcf,
                                     options.costs.p_target));
    if (options.scores_are_llrs)
      report.lines.push_back(
          Format("Cllr {:.4f}  minCllr {:.4f}  actDCF {:.4f}", metrics.cllr, metrics.min_cllr, metrics.act_dcf));
  }
  report.figures["num_targets"] = targets;
  report.figures["num_nontargets"] = nontargets;
  if (threshold) AddPoint(PointAtThreshold(trials.scores, *threshold), targets > 0, nontargets > 0, report);
  if (options.num_draws > 0 && targets > 0 && nontargets > 0) {
    AddIntervals(
        Bootstrap(trials, options.costs, threshold.value_or(0), options.num_draws, options.seed, options.num_threads),
        options, threshold.has_value(), report);
  }
  return report;
}

double ThresholdFor(const std::vector<LabelledScore>& scores, double rate) {
  const int64_t nontargets = std::ranges::count(scores, false, &LabelledScore::is_target);
  const double errors = rate * static_cast<double>(nontargets) + 1e-9;
  if (errors < 1) {
    throw InsufficientDataError("{} non-target trials cannot support a false-accept rate of {}. It takes about {:.0f}",
                                nontargets, rate, kErrorsToTrust / rate);
  }
  if (errors < kErrorsToTrust) {
    Warn("the threshold rests on only {:.0f} false accepts. About {:.0f} non-target trials would make it reliable",
         std::floor(errors), kErrorsToTrust / rate);
  }
  return PointAtFalseAcceptRate(scores, rate).threshold;
}

}  // namespace

void EvaluationOptions::Register(Options& options) {
  options.Add("json", &as_json, "Print one JSON object; its eer is in percent");
  costs.Register(options);
  options.Add("llr", &scores_are_llrs,
              "The scores are calibrated log-likelihood ratios: also print Cllr and the actual DCF");
  options.Add("false-accept-rate", &false_accept_rate, "If not 0, find the threshold that keeps to this share", {0, 1});
  options.Add("threshold", &threshold, "Give the error rates of accepting scores from this one up");
  options.Add("by", &labels,
              "List of utterances' or speakers' labels, such as spk2gender, to break the figures down by");
  options.Add("bootstrap", &num_draws, "If not 0, give intervals from this many draws of speakers, such as 1000",
              {0, 1'000'000});
  options.Add("utt2spk", &utt2spk, "The speakers of the trials' keys, for --bootstrap and --by");
  options.Add("seed", &seed, "Seed of the draws");
  AddThreadsOption(options, &num_threads);
}

std::string Evaluate(const EvaluationOptions& options, const std::string& trials_rxfilename,
                     const std::string& scores_rxfilename) {
  if (options.num_draws > 0 && options.utt2spk.empty())
    throw UsageError("--bootstrap draws speakers, so it needs --utt2spk");
  if (options.threshold && options.false_accept_rate > 0)
    throw UsageError("give --threshold or --false-accept-rate, not both");
  const TrialList list = TrialList::Read(trials_rxfilename);
  SpeakerTrials all{ReadLabelledScores(scores_rxfilename, list)};
  const int64_t targets = std::ranges::count(all.scores, true, &LabelledScore::is_target);
  RequireTargetsAndNontargets(targets, std::ssize(all.scores) - targets);
  const auto utt2spk = options.utt2spk.empty() ? std::nullopt : std::optional(ReadList(options.utt2spk));
  if (options.num_draws > 0) {
    const TrialKeyLabels speakers(list, utt2spk, std::nullopt);
    for (const Trial& trial : list.trials) all.speakers.push_back(speakers.Of(trial));
  }
  std::map<std::string, SpeakerTrials> parts;
  if (!options.labels.empty()) {
    const TrialKeyLabels labels(list, utt2spk, ReadList(options.labels));
    for (size_t i = 0; i < list.trials.size(); ++i) {
      SpeakerTrials& part = parts[labels.NameOf(list.trials[i])];
      part.scores.push_back(all.scores[i]);
      if (!all.speakers.empty()) part.speakers.push_back(all.speakers[i]);
    }
  }

  all.Sort();
  const auto threshold =
      options.false_accept_rate > 0 ? ThresholdFor(all.scores, options.false_accept_rate) : options.threshold;
  MetricsReport whole = Describe(all, options, threshold);
  whole.figures.insert(
      {{"p_target", options.costs.p_target}, {"c_miss", options.costs.c_miss}, {"c_fa", options.costs.c_fa}});
  for (auto& [label, part] : parts) {
    part.Sort();
    const MetricsReport report = Describe(part, options, threshold);
    if (!whole.figures.contains("by")) whole.figures["by"].emplace_object();
    whole.figures["by"].as_object()[label] = report.figures;
    for (const std::string& line : report.lines) whole.lines.push_back(Format("{}: {}", label, line));
  }
  return (options.as_json ? json::serialize(whole.figures) : Join(whole.lines, "\n")) + "\n";
}

}  // namespace timbre
