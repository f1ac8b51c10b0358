#include <numeric>

#include "base/random.h"
#include "diarize/clustering/assignment.h"
#include "diarize/clustering/clustering.h"
#include "diarize/clustering/windows.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

TEST(Assignment, IsTheBestOfAllPairings) {
  Random random("gains");
  for (int round = 0; round < 200; ++round) {
    BasicMatrix<double> gains(random.Below(6), random.Below(6));
    for (double& gain : gains.Values()) gain = static_cast<double>(random.Below(8));
    const auto total = [&](const std::vector<int64_t>& columns) {
      double sum = 0;
      for (int64_t row = 0; row < gains.Rows(); ++row)
        sum += columns[row] >= 0 && columns[row] < gains.Cols() ? gains(row, columns[row]) : 0;
      return sum;
    };
    std::vector<int64_t> order = {0, 1, 2, 3, 4};
    double best = total(order);
    while (std::ranges::next_permutation(order).found) best = std::max(best, total(order));
    std::vector<int64_t> got = BestAssignment(gains);
    EXPECT_EQ(total(got), best);
    std::erase(got, -1);
    EXPECT_EQ(std::ssize(std::set(got.begin(), got.end())), std::min(gains.Rows(), gains.Cols()));
  }
}

TEST(Turns, ChangeInTheMiddleOfAnOverlapAndCoverAllSpeech) {
  const std::vector<TimeSpan> speech = {{1, 3.25}, {3.5, 3.6}, {8, 9}};
  const std::vector<TimeSpan> windows = MakeWindows(speech, {1.5, 0.5});
  EXPECT_EQ(windows, (std::vector<TimeSpan>{{1, 2.5}, {1.5, 3}, {1.75, 3.25}, {8, 9}}));
  std::string text;
  for (const Turn& turn : MakeTurns(speech, windows, {0, 1, 1, 0}, {"a", "b"}))
    text += Format("{} {} {}, ", turn.speaker, turn.time.start, turn.time.end);
  EXPECT_EQ(text, "a 1 2, b 2 3.25, b 3.5 3.6, a 8 9, ");
}

// Turns of 12 windows that do not overlap. A speaker is a direction, with as much noise again.
Windows Conversation(int speakers, int count, std::vector<int>& truth) {
  Windows windows{{}, Matrix(count, 48)};
  Random noise("noise", speakers);
  for (int row = 0; row < count; ++row) {
    truth.push_back(row / 12 % speakers);
    windows.times.push_back({1.5 * row, 1.5 * row + 1.5});
    Random voice("voice", truth.back());
    for (float& value : windows.embeddings.Row(row))
      value = static_cast<float>(voice.Gaussian() + 0.8 * noise.Gaussian());
  }
  return windows;
}

TEST(Clustering, EachMethodFindsTheSpeakersAndKeepsToAGivenCount) {
  for (const auto method : {ClusteringMethod::kVbx, ClusteringMethod::kAgglomerative, ClusteringMethod::kSpectral}) {
    for (const int speakers : {1, 2, 5}) {
      std::vector<int> truth;
      const Windows windows = Conversation(speakers, 120, truth);
      EXPECT_EQ(Clusterer({method}, 1).Cluster("r", windows), truth) << static_cast<int>(method) << " " << speakers;
      for (const int given : {1, 3, 7})
        EXPECT_EQ(std::ranges::max(Clusterer({method, given}, 1).Cluster("r", windows)) + 1, given);
    }
  }
}

TEST(Clustering, ALongRecordingGoesByASampleAndInventsNobody) {
  std::vector<int> truth;
  const Windows windows = Conversation(3, 6000, truth);
  EXPECT_EQ(Clusterer({}, 2).Cluster("r", windows), truth);
}

TEST(Clustering, FewOrEqualWindowsAreOneSpeaker) {
  for (const auto method : {ClusteringMethod::kVbx, ClusteringMethod::kAgglomerative, ClusteringMethod::kSpectral}) {
    for (const int count : {0, 1, 2, 3, 40}) {
      std::vector<int> truth;
      Windows windows = Conversation(1, count, truth);
      EXPECT_EQ(Clusterer({method}, 1).Cluster("r", windows), truth) << static_cast<int>(method) << " " << count;
      std::ranges::fill(windows.embeddings.Values(), 1);
      EXPECT_EQ(Clusterer({method}, 1).Cluster("r", windows), truth);
    }
  }
}

}  // namespace
}  // namespace timbre
