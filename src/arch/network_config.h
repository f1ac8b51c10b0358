#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "arch/architecture.h"
#include "graph/model.h"

namespace timbre {

// An architecture, its settings and its front end, as a text file of "key = value" lines.
class NetworkConfig {
 public:
  // With the architecture's defaults.
  explicit NetworkConfig(const std::string& architecture);
  NetworkConfig(const NetworkConfig&) = delete;
  NetworkConfig& operator=(const NetworkConfig&) = delete;

  // Unknown and repeated keys are errors.
  static std::unique_ptr<NetworkConfig> Read(const std::string& rxfilename);

  void Set(const Assignment& assignment) { options_.Set(assignment); }

  // Every key, with what it means. Throws if the settings make no network.
  std::string Text() const;

  Graph BuildGraph() const;
  // With fresh weights.
  Model BuildModel(uint64_t seed) const;

 private:
  std::string name_;
  std::unique_ptr<Architecture> architecture_;
  int num_targets_ = 0;
  std::string position_;
  FrontEndOptions front_end_;
  Options options_;
  size_t first_front_end_option_ = 0;
};

}  // namespace timbre
