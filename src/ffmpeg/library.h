// FFmpeg's C headers, with smart pointers for its objects and a way to capture the errors that it logs.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
}

#include <algorithm>
#include <memory>
#include <new>
#include <string>
#include <vector>

namespace timbre::ffmpeg {

template <auto Free>
struct Deleter {
  template <class T>
  void operator()(T* object) const {
    Free(&object);
  }
};

template <class T, auto Free>
using Owned = std::unique_ptr<T, Deleter<Free>>;

template <class T>
T* Allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

// Captures the errors that FFmpeg logs on this thread during its lifetime. Only the log gives the cause of a failure.
class ErrorLog {
 public:
  ErrorLog();
  ErrorLog(const ErrorLog&) = delete;
  ErrorLog& operator=(const ErrorLog&) = delete;
  ~ErrorLog();

  // The first error that was logged since Clear, or else the text of `status`.
  std::string Cause(int status) const;
  // Whether one of those errors was about `object`.
  bool IsAbout(const void* object) const { return std::ranges::find(objects_, object) != objects_.end(); }
  void Clear();

 private:
  static void LogCallback(void* object, int level, const char* format, va_list arguments);

  std::string first_;
  std::vector<const void*> objects_;
};

}  // namespace timbre::ffmpeg
