#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "audio/source.h"
#include "audio/wave.h"
#include "base/options.h"

namespace timbre {

struct ChannelOptions {
  int channel = -1;
  bool mix = false;

  void Register(Options& options);
};

// The first sample of an excerpt, and the one after its last. Throws if the recording is too short for it.
std::pair<int64_t, int64_t> SpanOf(const Excerpt& excerpt, int64_t length, int rate);

// Both throw if not.
void RequireUsableRate(double rate);
void RequireSaneSamples(const Vector& samples);

// Hold it while libsndfile opens a file, since that library keeps the cause of a failure in a global.
std::mutex& SndfileOpenMutex();

// Decodes one channel of a source's excerpt, in whole or in part.
class Decoder {
 public:
  Decoder(const AudioSource& source, const ChannelOptions& options);
  ~Decoder();

  int Rate() const { return rate_; }
  int64_t NumSamples() const { return end_ - begin_; }

  // Positions count from the start of the excerpt.
  Wave Read(int64_t first, int64_t count);
  Wave ReadAll() { return Read(0, NumSamples()); }

 private:
  class File;

  void ChooseChannel(int excerpt_channel, const ChannelOptions& options);
  int64_t MeasureByDecoding();
  Vector ReadInOrder(int64_t first, int64_t count);

  std::string name_;
  AudioSource source_;
  std::unique_ptr<File> file_;
  int rate_ = 0;
  int channel_ = 0;  // -1: the mean of all.
  int64_t begin_ = 0;
  int64_t end_ = 0;
  Vector decoded_;         // The whole recording, for formats that do not tell their length.
  bool in_order_ = false;  // Of such a format and too long to hold, so it is decoded again, without seeking.
};

}  // namespace timbre
