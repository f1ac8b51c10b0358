#pragma once

#include <string>

#include "backend/vectors/embeddings.h"
#include "base/options.h"

namespace timbre {

enum class Length { kKeep, kOne, kRootOfDim };

// The steps applied to an embedding before scoring: mean subtraction, a matrix such as LDA, and length normalisation.
struct Projection {
  Vector mean;
  Matrix matrix;  // As in Kaldi, a column beyond the embedding's dimension is an offset.
  Length length = Length::kKeep;

  // `names` name the rows in messages. An empty member is skipped. The bits of a result depend only on its own row.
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
