// Clears a step's old outputs before it reruns. Models and files that no step made are renamed, never deleted.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "recipe/step_record.h"

namespace timbre::recipe {

class EarlierOutputs {
 public:
  // `record` describes the step's last run. Both arguments must outlive this object.
  EarlierOutputs(const WorkDir& work, const std::optional<StepRecord>& record) : work_(work), record_(record) {}

  // Moves `dir` to DIR.old-N, and copies back the declared `inputs` that were in it.
  void SetAsideFolder(const std::string& dir, const std::vector<FileState>& inputs) const;
  // Clears the declared `outputs`. Of the last run's other outputs, backs up the models and the edited files.
  void Clear(const std::vector<std::string>& outputs);
  // Call after the command. Deletes the set-aside files that the command has written again unchanged.
  void Finish() const;

 private:
  void ClearDeclared(const std::string& output, const std::set<std::string>& own);
  // Whether each file that was set aside as `old` now has an identical copy at `name`.
  bool IsRedundant(const std::string& old, const std::string& name) const;

  const WorkDir& work_;
  const std::optional<StepRecord>& record_;
  std::map<std::string, std::string> old_names_;
};

}  // namespace timbre::recipe
