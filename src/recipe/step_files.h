// Finds out which files a step's command has read and written.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "recipe/step_record.h"

namespace timbre::recipe {

// A script as "NAME=CHECKSUM", wherever it lies. A compiled program only by name, so that an upgrade redoes no work.
std::string DescribeProgram(const WorkDir& work, const std::string& program);

class StepFiles {
 public:
  // Made before the command runs. `outputs` and `resume_dir` are as declared, by their names in the record.
  StepFiles(const WorkDir& work, const std::vector<std::string>& command, std::vector<std::string> outputs,
            std::string resume_dir);

  // After it has run. Sets the record's inputs and outputs, from the tools' reports and the files that words name.
  void Fill(const fs::path& reports_dir, const std::optional<StepRecord>& last, StepRecord& record) const;

 private:
  bool IsOwnFile(const std::string& name) const;

  const WorkDir& work_;
  std::vector<std::string> outputs_;
  std::string resume_dir_;
  std::map<std::string, std::string> stamps_;  // Of each path that a word may stand for.
};

}  // namespace timbre::recipe
