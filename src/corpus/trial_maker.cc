#include "corpus/trial_maker.h"

#include <algorithm>
#include <unordered_set>

#include "base/log.h"
#include "base/random.h"

namespace timbre {
namespace {

struct UtteranceInfo {
  std::string_view gender;
  std::string_view speaker;
  std::string_view session;
  std::string_view key;

  auto operator<=>(const UtteranceInfo&) const = default;
};

using Pair = std::pair<std::string_view, std::string_view>;

std::string_view LabelOf(const DataLists& data, const std::string& name, std::string_view key, const char* option) {
  if (!data.Has(name)) throw Error("{} needs {} in {}", option, name, Quote(data.Dir()));
  const ScriptLine* line = data.At(name).Find(key);
  if (line == nullptr) throw Error("{} lacks {}, and {} needs it", data.At(name).Name(), Quote(key), option);
  return line->value;
}

// For each utterance, the end index of the run of consecutive utterances that share its `fields`.
template <class Fields>
std::vector<int64_t> RunEnds(const std::vector<UtteranceInfo>& utterances, Fields fields) {
  std::vector<int64_t> ends(utterances.size());
  for (int64_t i = std::ssize(utterances) - 1; i >= 0; --i)
    ends[i] =
        i + 1 < std::ssize(utterances) && fields(utterances[i]) == fields(utterances[i + 1]) ? ends[i + 1] : i + 1;
  return ends;
}

// Utterance i pairs with those in [begins[i], ends[i]). This numbers all pairs, so none need be listed or rejected.
std::vector<Pair> DrawPairs(const std::vector<UtteranceInfo>& utterances, const std::vector<int64_t>& begins,
                            const std::vector<int64_t>& ends, int64_t count, Random random) {
  std::vector<int64_t> before = {0};
  for (size_t i = 0; i < utterances.size(); ++i) before.push_back(before.back() + ends[i] - begins[i]);
  const int64_t total = before.back();
  // Floyd's sampling.
  std::unordered_set<int64_t> chosen;
  for (int64_t last = std::max<int64_t>(total - count, 0); last < total; ++last) {
    if (!chosen.insert(random.Below(last + 1)).second) chosen.insert(last);
  }
  std::vector<Pair> pairs;
  for (const int64_t number : chosen) {
    const int64_t i = std::ranges::upper_bound(before, number) - before.begin() - 1;
    pairs.emplace_back(std::minmax(utterances[i].key, utterances[begins[i] + number - before[i]].key));
  }
  return pairs;
}

}  // namespace

void TrialOptions::Register(Options& options) {
  options.Add("num-targets", &num_targets, "Most pairs of one speaker", {1, 100'000'000});
  options.Add("num-nontargets", &num_nontargets, "Most pairs of two speakers", {1, 100'000'000});
  options.Add("same-gender", &same_gender, "Pair only speakers who are alike in spk2gender");
  options.Add("different-session", &different_session,
              "Pair a speaker's utterances only if they differ in utt2session");
  options.Add("seed", &seed, "Seed of the choice");
}

void WriteTrials(const DataLists& data, const TrialOptions& options, const std::string& wxfilename) {
  std::vector<UtteranceInfo> utterances;
  std::unordered_set<std::string> genders;
  for (const ScriptLine& line : data.Utterances()) {
    const std::string_view gender = options.same_gender ? LabelOf(data, "spk2gender", line.value, "--same-gender") : "";
    utterances.push_back(
        {*genders.insert(Lowercase(gender)).first, line.value,
         options.different_session ? LabelOf(data, "utt2session", line.key, "--different-session") : line.key,
         line.key});
  }
  std::ranges::sort(utterances);
  const auto session_ends =
      RunEnds(utterances, [](const UtteranceInfo& info) { return Pair(info.speaker, info.session); });
  const auto speaker_ends = RunEnds(utterances, [](const UtteranceInfo& info) { return info.speaker; });
  const auto gender_ends = RunEnds(utterances, [](const UtteranceInfo& info) { return info.gender; });
  const auto targets =
      DrawPairs(utterances, session_ends, speaker_ends, options.num_targets, Random(options.seed, "target"));
  const auto nontargets =
      DrawPairs(utterances, speaker_ends, gender_ends, options.num_nontargets, Random(options.seed, "other"));
  if (targets.empty())
    throw Error("there is no target trial: no speaker of {} has two {}", Quote(data.Dir()),
                options.different_session ? "sessions" : "utterances");
  if (nontargets.empty())
    throw Error("there is no non-target trial: {} needs two speakers{}", Quote(data.Dir()),
                options.same_gender ? " of one gender" : "");

  std::vector<std::pair<Pair, bool>> trials;
  for (const Pair& pair : targets) trials.emplace_back(pair, true);
  for (const Pair& pair : nontargets) trials.emplace_back(pair, false);
  std::ranges::sort(trials);
  Output output(wxfilename, {"a list of trials", R"(\S+ \S+ (non)?target\n)"});
  for (const auto& [pair, is_target] : trials)
    output.Write(Format("{} {} {}\n", pair.first, pair.second, is_target ? "target" : "nontarget"));
  output.Commit();
  Log("{} target and {} non-target trials", targets.size(), nontargets.size());
}

}  // namespace timbre
