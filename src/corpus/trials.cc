#include "corpus/trials.h"

#include <optional>

#include "base/line_reader.h"
#include "base/text.h"

namespace timbre {

namespace {

TrialLabel KaldiLabel(std::string_view word) {
  const std::string label = Lowercase(word);
  if (label == "target") return TrialLabel::kTarget;
  return label == "nontarget" || label == "non-target" ? TrialLabel::kNontarget : TrialLabel::kNone;
}

enum class Layout { kUnlabelled, kKaldi, kVoxCeleb };

std::optional<Layout> LayoutOf(const std::vector<std::string_view>& words) {
  if (words.size() == 2) return Layout::kUnlabelled;
  if (words.size() != 3) return std::nullopt;
  if (KaldiLabel(words[2]) != TrialLabel::kNone) return Layout::kKaldi;
  if (words[0] == "0" || words[0] == "1") return Layout::kVoxCeleb;
  return std::nullopt;
}

}  // namespace

int32_t KeyIndex::Add(std::string_view key) {
  const auto [entry, is_new] = numbers_.try_emplace(std::string(key), keys_.size());
  if (is_new) keys_.emplace_back(key);
  return entry->second;
}

int32_t KeyIndex::Find(std::string_view key) const {
  const auto entry = numbers_.find(std::string(key));
  return entry == numbers_.end() ? -1 : entry->second;
}

TrialList TrialList::Read(const std::string& rxfilename) {
  LineReader lines(rxfilename);
  TrialList list{.name = lines.Name()};
  std::optional<Layout> first_layout;
  while (lines.Next()) {
    const std::vector<std::string_view> words = Split(lines.Line());
    const std::optional<Layout> layout = LayoutOf(words);
    if (!layout) {
      throw Error(
          R"({}: {} is not a trial. Write "a b target", "a b nontarget", "1 a b" or "0 a b", with spaces or tabs and no header)",
          lines.Where(), Quote(lines.Line()));
    }
    if (first_layout && layout != first_layout)
      throw Error("{}: {} is laid out differently from the first line. Use one layout, and no header", lines.Where(),
                  Quote(lines.Line()));
    first_layout = layout;

    TrialLabel label = layout == Layout::kKaldi ? KaldiLabel(words[2]) : TrialLabel::kNone;
    if (layout == Layout::kVoxCeleb) label = words[0] == "1" ? TrialLabel::kTarget : TrialLabel::kNontarget;
    const size_t first = layout == Layout::kVoxCeleb ? 1 : 0;
    list.trials.push_back({list.enroll_keys.Add(words[first]), list.test_keys.Add(words[first + 1]), label});
  }
  if (list.trials.empty()) throw Error("{} is empty: it holds no trials", Quote(list.name));
  return list;
}

std::string TrialList::Describe(const Trial& trial) const {
  return Format("{} {}", enroll_keys.Keys()[trial.enroll], test_keys.Keys()[trial.test]);
}

}  // namespace timbre
