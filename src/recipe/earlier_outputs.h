// Makes room for a step's new outputs. Models, and whatever no step made, are set aside and never removed.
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
  // `record` is that of the step's last run. Both must outlive this.
  EarlierOutputs(const WorkDir& work, const std::optional<StepRecord>& record) : work_(work), record_(record) {}

  // Moves `dir` to DIR.old-N. The declared `inputs` that lie in it stay.
  void SetAsideFolder(const std::string& dir, const std::vector<FileState>& inputs) const;
  // Clears the declared `outputs`, and protects what else the last run wrote.
  void Clear(const std::vector<std::string>& outputs);
  // After the command. Drops the files that were set aside and have been written again unchanged.
  void Finish() const;

 private:
  void ClearDeclared(const std::string& output, const std::set<std::string>& own);
  // Whether each file that was set aside as `old` is at `name` again.
  bool IsRedundant(const std::string& old, const std::string& name) const;

  const WorkDir& work_;
  const std::optional<StepRecord>& record_;
  std::map<std::string, std::string> old_names_;
};

}  // namespace timbre::recipe
