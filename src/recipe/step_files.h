// Finds out which files a step's command has read and written.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "recipe/step_record.h"

namespace timbre::recipe {

// Identifies a script as "NAME=CHECKSUM", and a compiled program by name only, so that an upgrade redoes no work.
std::string DescribeProgram(const WorkDir& work, const std::string& program);

class StepFiles {
 public:
  // Construct before the command runs. `outputs` and `resume_dir` are the declared ones, as WorkDir::NameOf gives them.
  StepFiles(const WorkDir& work, const std::vector<std::string>& command, std::vector<std::string> outputs,
            std::string resume_dir);

  // Call after the command. Sets the record's inputs and outputs from the tools' reports and the command's words.
  void Fill(const fs::path& reports_dir, const std::optional<StepRecord>& last, StepRecord& record) const;

 private:
  bool IsOwnFile(const std::string& name) const;

  const WorkDir& work_;
  std::vector<std::string> outputs_;
  std::string resume_dir_;
  std::map<std::string, std::string> stamps_;  // The stamp, before the run, of each path that the command names.
};

}  // namespace timbre::recipe
