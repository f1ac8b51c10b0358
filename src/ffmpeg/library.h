// FFmpeg's C interface, with owners for its objects and a way to hear its complaints.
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
struct Freeing {
  template <class T>
  void operator()(T* object) const {
    Free(&object);
  }
};

template <class T, auto Free>
using Owned = std::unique_ptr<T, Freeing<Free>>;

template <class T>
T* Allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

// While one lives, it takes what FFmpeg logs on this thread. FFmpeg gives the cause of a failure only there.
class Complaints {
 public:
  Complaints();
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;
  ~Complaints();

  // The first error that was logged since Clear, or else the text of `status`.
  std::string Cause(int status) const;
  // Whether one of those errors was about `object`.
  bool IsAbout(const void* object) const { return std::ranges::find(objects_, object) != objects_.end(); }
  void Clear();

 private:
  static void Take(void* object, int level, const char* format, va_list arguments);

  std::string first_;
  std::vector<const void*> objects_;
};

}  // namespace timbre::ffmpeg
