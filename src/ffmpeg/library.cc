#include "ffmpeg/library.h"

#include <array>
#include <cstdio>
#include <mutex>

#include "base/text.h"

namespace timbre::ffmpeg {

namespace {

thread_local ErrorLog* active_log = nullptr;

}  // namespace

ErrorLog::ErrorLog() {
  static std::once_flag once;
  std::call_once(once, av_log_set_callback, LogCallback);
  active_log = this;
}

ErrorLog::~ErrorLog() { active_log = nullptr; }

void ErrorLog::LogCallback(void* object, int level, const char* format, va_list arguments) {
  // The program that links Timbre may use FFmpeg too.
  if (active_log == nullptr) return av_log_default_callback(object, level, format, arguments);
  if (level > AV_LOG_ERROR) return;
  if (!active_log->IsAbout(object)) active_log->objects_.push_back(object);
  if (!active_log->first_.empty()) return;
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  active_log->first_ = Trim(text.data());
}

std::string ErrorLog::Cause(int status) const {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return Quote(first_.empty() ? text.data() : first_);
}

void ErrorLog::Clear() {
  first_.clear();
  objects_.clear();
}

}  // namespace timbre::ffmpeg
