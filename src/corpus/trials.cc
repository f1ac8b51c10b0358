#include "corpus/trials.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

#include "base/line_reader.h"
#include "base/text.h"

namespace timbre {

namespace {

bool IsBit(std::string_view word) { return word == "0" || word == "1"; }

// The column of each field in a trial list. `fields` is the number of columns, or 0 for a list with a header.
struct Layout {
  size_t fields = 0;
  size_t enroll = 0;
  size_t test = 1;
  std::optional<size_t> label;
  bool label_is_bit = false;
  std::optional<size_t> side;

  // Infers the layout from a trial. A line such as "1 a 0" fits two layouts, and gets VoxCeleb's.
  static std::optional<Layout> Of(const std::vector<std::string_view>& words) {
    if (words.size() == 2) return Layout{2};
    if (words.size() != 3) return std::nullopt;
    if (ParseTrialLabel(words[2]) != TrialLabel::kNone) return Layout{3, 0, 1, 2};
    if (IsBit(words[0])) return Layout{3, 1, 2, 0, true};
    if (IsBit(words[2])) return Layout{3, 0, 1, 2, true};
    return std::nullopt;
  }

  // Reads the layout from the header of a NIST list.
  static std::optional<Layout> OfHeader(const std::vector<std::string_view>& words) {
    const auto column = [&](std::string_view name) -> std::optional<size_t> {
      const auto found = std::ranges::find(words, name, Lowercase);
      return found == words.end() ? std::nullopt : std::optional<size_t>(found - words.begin());
    };
    const std::optional<size_t> test = column("segmentid") ? column("segmentid") : column("segment");
    if (!column("modelid") || !test) return std::nullopt;
    return Layout{0, *column("modelid"), *test, column("targettype"), false, column("side")};
  }

  // Returns nullopt if the line does not fit the layout.
  std::optional<TrialLabel> LabelIn(const std::vector<std::string_view>& words) const {
    if (fields > 0 ? words.size() != fields
                   : words.size() <= std::max({enroll, test, label.value_or(0), side.value_or(0)}))
      return std::nullopt;
    if (!label) return TrialLabel::kNone;
    const std::string_view word = words[*label];
    if (label_is_bit)
      return IsBit(word) ? std::optional(word == "1" ? TrialLabel::kTarget : TrialLabel::kNontarget) : std::nullopt;
    const TrialLabel named = ParseTrialLabel(word);
    return named == TrialLabel::kNone ? std::nullopt : std::optional(named);
  }
};

class TrialCollector {
 public:
  TrialCollector(TrialList& list, Layout layout) : list_(list), layout_(layout) {}

  // False if the line does not fit the layout.
  bool Add(const std::vector<std::string_view>& words) {
    const std::optional<TrialLabel> label = layout_.LabelIn(words);
    if (!label) return false;
    if (layout_.side) RequireOneSide(words[layout_.test], Lowercase(words[*layout_.side]));
    list_.trials.push_back({list_.enroll_keys.Add(words[layout_.enroll]), 0, *label});
    test_keys_[num_pending_++] = words[layout_.test];
    if (num_pending_ == test_keys_.size()) IndexPendingKeys();
    return true;
  }

  void IndexPendingKeys() {
    for (const int32_t number : list_.test_keys.AddAll(std::span(test_keys_).first(num_pending_)))
      list_.trials[list_.trials.size() - num_pending_--].test = number;
  }

 private:
  void RequireOneSide(std::string_view segment, const std::string& side) {
    if (sides_.try_emplace(std::string(segment), side).first->second != side)
      throw Error("{}: the segment {} is tested on two sides. Give each side a key of its own", list_.name,
                  Quote(segment));
  }

  TrialList& list_;
  Layout layout_;
  std::array<std::string, 64> test_keys_;  // The latest trials' test keys, which are indexed in one batch.
  size_t num_pending_ = 0;
  std::unordered_map<std::string, std::string> sides_;
};

bool FitsTwoLayouts(const std::vector<std::string_view>& words) {
  return words.size() == 3 && IsBit(words[0]) && IsBit(words[2]);
}

[[noreturn]] void ThrowNotATrial(const LineReader& lines) {
  throw Error(
      R"({}: {} is not a trial. Write "a b target", "a b nontarget", "1 a b" or "a b 0", with spaces or tabs, and no header but NIST's)",
      lines.Where(), Quote(lines.Line()));
}

}  // namespace

size_t KeyIndex::FindSlot(std::string_view key, uint32_t hash) const {
  for (size_t place = hash;; ++place) {
    place &= slots_.size() - 1;
    const Slot& slot = slots_[place];
    if (slot.number < 0 || (slot.hash == hash && keys_[slot.number] == key)) return place;
  }
}

int32_t KeyIndex::Add(std::string_view key) {
  if (2 * keys_.size() >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.number >= 0) slots_[FindSlot(keys_[slot.number], slot.hash)] = slot;
    }
  }
  const uint32_t hash = std::hash<std::string_view>()(key);
  Slot& slot = slots_[FindSlot(key, hash)];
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
  return slots_[FindSlot(key, std::hash<std::string_view>()(key))].number;
}

TrialLabel ParseTrialLabel(std::string_view word) {
  if (word == "target" || word == "tgt") return TrialLabel::kTarget;
  if (word == "nontarget" || word == "non-target" || word == "imp") return TrialLabel::kNontarget;
  const std::string lowercase = Lowercase(word);
  return lowercase == word ? TrialLabel::kNone : ParseTrialLabel(lowercase);
}

TrialList TrialList::Read(const std::string& rxfilename) {
  LineReader lines(rxfilename);
  TrialList list{.name = lines.Name()};
  std::vector<std::string> undecided;
  bool more = lines.Next();
  for (; more && FitsTwoLayouts(Split(lines.Line())); more = lines.Next()) undecided.emplace_back(lines.Line());
  if (!more && undecided.empty()) throw Error("{} is empty: it holds no trials", Quote(list.name));
  const std::vector<std::string_view> first = Split(more ? lines.Line() : undecided[0]);
  const std::optional<Layout> header = Layout::OfHeader(first);
  const std::optional<Layout> layout = header ? header : Layout::Of(first);
  if (!layout) ThrowNotATrial(lines);

  TrialCollector collector(list, *layout);
  const auto add = [&](std::string_view line) {
    if (collector.Add(Split(line))) return;
    if (!header && !Layout::Of(Split(line))) ThrowNotATrial(lines);
    throw Error("{}: {} is laid out differently from the first line. Use one layout, and no header but NIST's",
                lines.Where(), Quote(lines.Line()));
  };
  for (const std::string& line : undecided) add(line);
  for (more = header ? lines.Next() : more; more; more = lines.Next()) add(lines.Line());
  collector.IndexPendingKeys();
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
