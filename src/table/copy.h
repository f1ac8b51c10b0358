// The work of copy-feats and copy-vector. Each copies a table to a table, or a single object to a file.
#pragma once

#include <string>

#include "table/job.h"

namespace timbre {

struct CopyOptions {
  JobOptions job;
  bool binary = true;
  bool double_precision = false;

  void Register(Options& options);
};

struct CopyFeaturesOptions {
  CopyOptions copy;
  bool compress = false;
  int compression_method = 1;
  bool htk_in = false;
  bool sphinx_in = false;
  std::string num_frames;

  void Register(Options& options);
};

struct CopyVectorsOptions {
  CopyOptions copy;
  int change_dim = -1;
  double scale = 1;

  void Register(Options& options);
};

void CopyFeatures(const CopyFeaturesOptions& options, const std::string& from, const std::string& to);
void CopyVectors(const CopyVectorsOptions& options, const std::string& from, const std::string& to);

}  // namespace timbre
