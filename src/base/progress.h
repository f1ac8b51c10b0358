#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace timbre {

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Draws a progress bar on standard error if that is a terminal, and is otherwise silent.
class Progress {
 public:
  // A `total` of 0 means unknown: only the count is shown.
  explicit Progress(int64_t total = 0, int64_t already_done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Update(int64_t done, std::string_view note = {});

 private:
  int64_t total_;
  int64_t already_done_;
  bool on_terminal_;
  Stopwatch clock_;
  double drawn_at_seconds_ = 0;
};

}  // namespace timbre
