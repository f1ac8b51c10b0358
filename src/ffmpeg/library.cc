#include "ffmpeg/library.h"

#include <array>
#include <cstdio>
#include <mutex>

#include "base/text.h"

namespace timbre::ffmpeg {

namespace {

thread_local Complaints* listener = nullptr;

}  // namespace

Complaints::Complaints() {
  static std::once_flag once;
  std::call_once(once, av_log_set_callback, Take);
  listener = this;
}

Complaints::~Complaints() { listener = nullptr; }

void Complaints::Take(void* object, int level, const char* format, va_list arguments) {
  // The program that links us may use FFmpeg too.
  if (listener == nullptr) return av_log_default_callback(object, level, format, arguments);
  if (level > AV_LOG_ERROR) return;
  if (!listener->IsAbout(object)) listener->objects_.push_back(object);
  if (!listener->first_.empty()) return;
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  listener->first_ = Trim(text.data());
}

std::string Complaints::Cause(int status) const {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return Quote(first_.empty() ? text.data() : first_);
}

void Complaints::Clear() {
  first_.clear();
  objects_.clear();
}

}  // namespace timbre::ffmpeg
