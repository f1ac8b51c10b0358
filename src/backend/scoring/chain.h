#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <optional>

#include "backend/scoring/calibration.h"
#include "backend/scoring/cohort.h"

namespace timbre {

// By the highest frequency in the speech. Telephone speech is narrow, with what a resampler may leak above 4 kHz.
enum Band : size_t { kMuffled, kNarrow, kMedium, kWide, kNumBands };
inline constexpr std::array<const char*, kNumBands> kBandNames = {"muffled", "narrow", "medium", "wide"};
inline constexpr std::array<double, kNumBands> kBandTopsHz = {2500, 4500, 6500, INFINITY};
Band BandOf(double bandwidth_hz);

// One side of some trials, with all that their scores need.
struct PreparedEmbeddings {
  Points points;
  std::vector<CohortScores> cohort_scores;  // Empty with no cohort.
  std::vector<Qualities> qualities;
  std::vector<Band> bands;
  std::vector<bool> is_measured;                    // Whether each band is from the audio, and not estimated.
  std::shared_ptr<const PreparedEmbeddings> guard;  // For the chain's guard, if it has one.

  // Of the embeddings as they came.
  double MeanLength() const;
};

// From embeddings to a decision. Each part after the scorer may be absent.
struct ScoringChain {
  Scorer scorer;
  Matrix cohort;  // Projected.
  int64_t cohort_top = 0;
  std::optional<Calibration> calibration;
  std::optional<double> threshold;  // The lowest score that is accepted.
  double usual_length = 0;          // Of the embeddings that it was fitted on; 0 if that is unknown.
  std::optional<Origin> origin;     // Of those embeddings.
  // Subtracted from the score of a trial in each band, so that one threshold serves all. A band that the threshold
  // does not hold for has none.
  std::array<std::optional<double>, kNumBands> margins = {0, 0, 0, 0};
  // For embeddings whose audio is not at hand: a weight for each number of a unit-length embedding, then a bias.
  // A positive sum means wideband. Others are taken for telephone speech.
  Vector wideband_detector;
  // Scores by minus half the squared distance between projected embeddings, in place of their dot product.
  bool by_distance = false;
  // A second chain, whose threshold a trial must pass too.
  std::shared_ptr<const ScoringChain> guard;

  static ScoringChain Cosine() { return {{{.length = Length::kOne}}}; }

  // Whether this chain or a guard has a calibration that goes by `quality`.
  bool Uses(Quality quality) const;

  // `speakers` makes a point of each group's mean, and `counts` says of how many utterances each row is already the
  // mean. `seconds` and `bandwidths_hz` are those of the rows, and a bandwidth of 0 is unknown. All may be empty.
  struct Extras {
    const Groups* speakers = nullptr;
    std::vector<double> counts;
    std::vector<double> seconds;
    std::vector<double> bandwidths_hz;
  };
  PreparedEmbeddings Prepare(Matrix embeddings, std::span<const std::string> names, const Extras& extras,
                             int num_threads = 1) const;

  // For embeddings from elsewhere. To a chain that subtracts a mean, those on another scale would all seem one speaker.
  void RequireUsualLength(double length) const;

  // Two recordings have a high cosine for the frequencies that both lack, so the wider band counts. Their distance is
  // short if either lacks some, so for that the narrower band counts.
  Band BandOfTrial(const PreparedEmbeddings& enrolled, int64_t enroll, const PreparedEmbeddings& tested,
                   int64_t test) const;
  // False in a band with no margin, unless the band is only an estimate on both sides.
  bool ThresholdHolds(const PreparedEmbeddings& enrolled, int64_t enroll, const PreparedEmbeddings& tested,
                      int64_t test) const;
  double Score(const PreparedEmbeddings& enrolled, int64_t enroll, const PreparedEmbeddings& tested,
               int64_t test) const;
};

// For decisions on the stored embeddings `name`, whose record is `found`. Throws if they were transformed, had other
// voice activity than is `expected`, or are not known to be of detected speech where that is expected.
void RequireSameFrames(const Origin& expected, const std::optional<Origin>& found, const std::string& name,
                       bool allow_whole_audio);

}  // namespace timbre
