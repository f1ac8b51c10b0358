#include "base/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "base/log.h"

namespace timbre {

Progress::Progress(int64_t total, int64_t already_done)
    : total_(total), already_done_(already_done), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() { SetStatusLine({}); }

void Progress::Update(int64_t done, std::string_view note) {
  constexpr double kRedrawSeconds = 0.2;
  constexpr int64_t kBarWidth = 20;
  if (!on_terminal_) return;
  const double seconds = clock_.Seconds();
  if (seconds - drawn_at_seconds_ < kRedrawSeconds) return;
  drawn_at_seconds_ = seconds;

  const double rate = std::max<int64_t>(done - already_done_, 1) / seconds;
  std::string line = Format("{} done, {:.0f}/s {}", done, rate, note);
  if (total_ >= done && total_ > 0) {
    const auto left = static_cast<int64_t>((total_ - done) / rate);
    line = Format("[{:<{}}] {}/{}, {}:{:02} left {}", std::string(kBarWidth * done / total_, '#'), kBarWidth, done,
                  total_, left / 60, left % 60, note);
  }
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) line = line.substr(0, size.ws_col - 1);
  SetStatusLine(line);
}

}  // namespace timbre
