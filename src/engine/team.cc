#include "engine/team.h"

#include <algorithm>
#include <atomic>
#include <boost/scope/scope_exit.hpp>
#include <future>
#include <thread>

namespace timbre::engine {

namespace {

// Each stage's frames are split into a part for each thread. A thread takes its own part, whose input is mostly in its
// cache, and then any that no one has begun. So a thread that starts late or loses its core holds up little.
class Team {
 public:
  Team(const Program& program, int64_t size)
      : program_(program), size_(size), taken_(program.Stages().size() * size), done_(program.Stages().size()) {}

  void Work(int64_t member, Workspace& space) {
    for (size_t stage = 0; stage < done_.size(); ++stage) {
      const int64_t frames = space.views[program_.Stages()[stage].output].frames;
      const int64_t unit = program_.SplitUnit(stage) > 0 ? program_.SplitUnit(stage) : frames;
      const auto start_of = [&](int64_t part) {
        return std::min(DivideUp(DivideUp(frames, unit) * part, size_) * unit, frames);
      };
      for (int64_t turn = 0; turn < size_; ++turn) {
        const int64_t part = (member + turn) % size_;
        if (taken_[stage * size_ + part].test_and_set()) continue;
        const boost::scope::scope_exit count([&] { ++done_[stage]; });
        if (start_of(part) < start_of(part + 1)) program_.RunStage(stage, space, start_of(part), start_of(part + 1));
      }
      // A stage may take only microseconds, which is less than a sleeping thread takes to wake.
      while (done_[stage] < size_) std::this_thread::yield();
    }
  }

 private:
  const Program& program_;
  int64_t size_;
  std::vector<std::atomic_flag> taken_;
  std::vector<std::atomic<int64_t>> done_;
};

}  // namespace

int UsefulThreads(const Program& program, const Workspace& space) {
  constexpr int64_t kLeastFrames = 24;
  constexpr int64_t kMostThreads = 16;
  std::vector<int64_t> frames = {1};
  for (size_t i = 0; i < program.Stages().size(); ++i) {
    const Stage& stage = program.Stages()[i];
    if (program.SplitUnit(i) > 0 && program.Network().ShapeOf(stage.output).has_time)
      frames.push_back(space.views[stage.output].frames);
  }
  std::ranges::sort(frames);
  return static_cast<int>(std::clamp<int64_t>(frames[frames.size() / 2] / kLeastFrames, 1, kMostThreads));
}

void RunInTeam(const Program& program, std::span<Workspace* const> spaces) {
  Team team(program, std::ssize(spaces));
  std::vector<std::future<void>> helpers;
  for (int64_t member = 1; member < std::ssize(spaces); ++member) {
    spaces[member]->views = spaces[0]->views;
    helpers.push_back(std::async(std::launch::async, &Team::Work, &team, member, std::ref(*spaces[member])));
  }
  team.Work(0, *spaces[0]);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace timbre::engine
