#include "recipe/verdict.h"

#include <algorithm>

#include "base/file_report.h"
#include "base/text.h"

namespace timbre::recipe {

namespace {

// Returns a text such as "--margin=0.2 is now --margin=0.3; --seed=1 is new".
std::string DescribeChange(std::vector<std::string> before, const std::vector<std::string>& after) {
  std::vector<std::string> added;
  for (const std::string& word : after) {
    const auto same = std::ranges::find(before, word);
    same == before.end() ? added.push_back(word) : void(before.erase(same));
  }
  std::vector<std::string> changes;
  for (const std::string& word : added) {
    const std::string option = word.substr(0, word.rfind('=') + 1);
    const auto earlier = std::ranges::find_if(
        before, [&](const std::string& old) { return !option.empty() && old.starts_with(option); });
    changes.push_back(earlier == before.end() ? word + " is new" : Format("{} is now {}", *earlier, word));
    if (earlier != before.end()) before.erase(earlier);
  }
  for (const std::string& word : before) changes.push_back(word + " is gone");
  return changes.empty() ? "its words are in another order" : Join(changes, "; ");
}

// Describes the first file that has changed; empty if none has.
std::string FirstChange(const WorkDir& work, std::vector<FileState>& files, bool outside_may_be_missing) {
  for (FileState& file : files) {
    if (work.IsUnchanged(file)) continue;
    if (work.Stamp(file.path) != kAbsentStamp) return file.path + (file.stamp == kAbsentStamp ? " is new" : " changed");
    if (!outside_may_be_missing || WorkDir::IsInside(file.path)) return file.path + " is missing";
  }
  return {};
}

}  // namespace

Verdict Verdict::Of(const WorkDir& work, StepRecord& record, const std::vector<std::string>& words, bool earlier) {
  const std::string declared = FirstChange(work, record.declared, earlier);
  if (record.words != words) return {kStale, "stale: " + DescribeChange(record.words, words), !declared.empty()};
  if (!declared.empty()) return {kStale, "stale: " + declared, true};
  if (!record.status) return {kUnfinished, "it has not finished"};
  if (const std::string why = FirstChange(work, record.inputs, earlier); !why.empty()) return {kStale, "stale: " + why};
  if (const std::string why = FirstChange(work, record.outputs, false); !why.empty()) return {kLostOutput, why};
  if (!record.opaque_command.empty() && !earlier)
    return {kStale, Format("the command {} names no file by which a change would show", Quote(record.opaque_command))};
  return {};
}

}  // namespace timbre::recipe
