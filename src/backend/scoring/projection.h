#pragma once

#include <string>

#include "backend/vectors/embeddings.h"
#include "base/options.h"

namespace timbre {

enum class Length { kKeep, kOne, kRootOfDim };

// What is done to an embedding before it is scored, in this order. An empty part is left out.
struct Projection {
  Vector mean;
  Matrix matrix;  // As Kaldi's: with one column more than an embedding has numbers, the last is added.
  Length length = Length::kKeep;

  // `names` are those of the rows, for messages. The bits of a row depend on that row alone.
  Matrix Apply(Matrix rows, std::span<const std::string> names, int num_threads = 1) const;
};

struct ProjectionOptions {
  std::string mean;
  std::string transform;

  void Register(Options& options);
  Projection Read(Length length) const;
};

void ProjectTable(const Projection& projection, const std::string& rspecifier, const std::string& wspecifier,
                  const JobOptions& options);

}  // namespace timbre
