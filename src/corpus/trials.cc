#include "corpus/trials.h"

#include <array>
#include <optional>

#include "base/line_reader.h"
#include "base/text.h"

namespace timbre {

namespace {

enum class Layout { kUnlabelled, kKaldi, kVoxCeleb };

std::optional<Layout> LayoutOf(const std::vector<std::string_view>& words) {
  if (words.size() == 2) return Layout::kUnlabelled;
  if (words.size() != 3) return std::nullopt;
  if (ParseTrialLabel(words[2]) != TrialLabel::kNone) return Layout::kKaldi;
  if (words[0] == "0" || words[0] == "1") return Layout::kVoxCeleb;
  return std::nullopt;
}

}  // namespace

size_t KeyIndex::PlaceOf(std::string_view key, uint32_t hash) const {
  for (size_t place = hash;; ++place) {
    place &= slots_.size() - 1;
    const Slot& slot = slots_[place];
    if (slot.number < 0 || (slot.hash == hash && keys_[slot.number] == key)) return place;
  }
}

int32_t KeyIndex::Add(std::string_view key) {
  if (2 * keys_.size() >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.number >= 0) slots_[PlaceOf(keys_[slot.number], slot.hash)] = slot;
    }
  }
  const uint32_t hash = std::hash<std::string_view>()(key);
  Slot& slot = slots_[PlaceOf(key, hash)];
  if (slot.number < 0) {
    slot = {hash, static_cast<int32_t>(keys_.size())};
    keys_.emplace_back(key);
  }
  return slot.number;
}

std::vector<int32_t> KeyIndex::AddAll(std::span<const std::string> keys) {
  std::vector<int32_t> numbers(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    numbers[i] = static_cast<int32_t>(std::hash<std::string_view>()(keys[i]) & (slots_.size() - 1));
    __builtin_prefetch(&slots_[numbers[i]]);
  }
  for (const int32_t place : numbers) __builtin_prefetch(keys_.data() + std::max(slots_[place].number, 0));
  for (size_t i = 0; i < keys.size(); ++i) numbers[i] = Add(keys[i]);
  return numbers;
}

int32_t KeyIndex::Find(std::string_view key) const {
  return slots_[PlaceOf(key, std::hash<std::string_view>()(key))].number;
}

TrialLabel ParseTrialLabel(std::string_view word) {
  if (word == "target") return TrialLabel::kTarget;
  if (word == "nontarget" || word == "non-target") return TrialLabel::kNontarget;
  const std::string lowercase = Lowercase(word);
  return lowercase == word ? TrialLabel::kNone : ParseTrialLabel(lowercase);
}

TrialList TrialList::Read(const std::string& rxfilename) {
  LineReader lines(rxfilename);
  TrialList list{.name = lines.Name()};
  std::optional<Layout> first_layout;
  std::array<std::string, 64> test_keys;  // Of the last trials, which are yet to be numbered.
  size_t waiting = 0;
  const auto number_waiting = [&] {
    for (const int32_t number : list.test_keys.AddAll(std::span(test_keys).first(waiting)))
      list.trials[list.trials.size() - waiting--].test = number;
  };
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

    TrialLabel label = layout == Layout::kKaldi ? ParseTrialLabel(words[2]) : TrialLabel::kNone;
    if (layout == Layout::kVoxCeleb) label = words[0] == "1" ? TrialLabel::kTarget : TrialLabel::kNontarget;
    const size_t first = layout == Layout::kVoxCeleb ? 1 : 0;
    list.trials.push_back({list.enroll_keys.Add(words[first]), 0, label});
    test_keys[waiting++] = words[first + 1];
    if (waiting == test_keys.size()) number_waiting();
  }
  number_waiting();
  if (list.trials.empty()) throw Error("{} is empty: it holds no trials", Quote(list.name));
  return list;
}

void TrialList::RequireLabels() const {
  if (trials[0].label == TrialLabel::kNone)
    throw Error("{} has no labels. Add target or nontarget to each line", Quote(name));
}

std::string TrialList::Describe(const Trial& trial) const {
  return Format("{} {}", enroll_keys.Keys()[trial.enroll], test_keys.Keys()[trial.test]);
}

}  // namespace timbre
