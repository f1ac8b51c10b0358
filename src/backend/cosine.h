#pragma once

#include <span>
#include <string>
#include <vector>

#include "corpus/trials.h"
#include "table/job.h"
#include "table/matrix.h"

namespace timbre {

// Subtracts `mean`, unless that is empty, and scales to length 1. Throws if nothing is left to scale.
Vector CentreAndScale(Vector embedding, const Vector& mean = {});

// Summed in double precision.
double Dot(std::span<const float> a, std::span<const float> b);

// The cosine of each trial. Holds only the embeddings that the trials name; throws if one is missing.
std::vector<double> ScoreCosine(const TrialList& list, const std::string& enroll_rspecifier,
                                const std::string& test_rspecifier, const Vector& mean);

Vector MeanOfTable(const std::string& rspecifier, const JobOptions& options);

}  // namespace timbre
