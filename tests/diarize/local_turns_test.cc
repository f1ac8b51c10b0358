#include "diarize/clustering/local_turns.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "extract/speaker_tracker.h"

namespace timbre {
namespace {

std::string Describe(const std::vector<Turn>& turns) {
  std::string text;
  for (const auto& [time, speaker] : turns) text += Format("{} {}-{} ", speaker, time.start, time.end);
  return text;
}

TEST(LocalTurns, TakeTheirWindowsClustersAndPeopleWhoTalkAtOnceStayApart) {
  // The third turn is all overlap, and the last has no window.
  const std::vector<Turn> local = {{{0, 4}, "x"}, {{3, 10}, "y"}, {{8, 9}, "z"}, {{11, 11.25}, "x"}};
  EXPECT_EQ(Describe(SoloParts(local)), "x 0-3 y 4-8 y 9-10 x 11-11.25 ");
  const std::vector<Turn> turns = LabelLocalTurns(local, {{0, 3}, {4, 8}, {9, 10}}, {0, 1, 1}, {"ann", "bo"});
  EXPECT_EQ(Describe(turns), "ann 0-4 bo 3-10 ann 8-9 ann 11-11.25 ");
  EXPECT_EQ(Describe(WithoutOverlaps(turns)), "ann 0-4 bo 4-10 ann 11-11.25 ");
}

// A second for each character, in which the speaker of that digit talks.
Matrix Activity(std::string_view seconds) {
  Matrix activity(std::ssize(seconds), 5);
  for (int64_t row = 0; row < activity.Rows(); ++row) {
    if (seconds[row] != '.') activity(row, seconds[row] - '0') = activity(row, 3) = 1;
  }
  return activity;
}

TEST(SpeakerTracker, FollowsSpeakersWhoseNumbersChangeBetweenChunks) {
  SpeakerTracker tracker({.first_seconds = 0.5, .shift_seconds = 1});
  tracker.Add(0, Activity("00.11100"));
  tracker.Add(4, Activity("22112.00"));
  std::vector<Turn> turns;
  for (const auto& [time, track] : tracker.Turns(0)) turns.push_back({time, track < 2 ? std::to_string(track) : "new"});
  EXPECT_EQ(Describe(turns), "0 0-2 1 3-6 0 6-8 1 8-9 new 10-12 ");
}

}  // namespace
}  // namespace timbre
