#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "audio/channels.h"
#include "audio/source.h"
#include "audio/wave.h"

namespace timbre {

// The first sample of an excerpt, and the one after its last. Throws if the recording is too short for it.
std::pair<int64_t, int64_t> SpanOf(const Excerpt& excerpt, int64_t length, int rate);

// Decodes a source's excerpt as one channel, in whole or in part.
class Decoder {
 public:
  Decoder(const AudioSource& source, const ChannelOptions& options);

  int Rate() const { return reader_->Rate(); }
  int64_t NumSamples() const { return audio_.num_samples; }

  // Positions count from the start of the excerpt.
  Wave Read(int64_t first, int64_t count);
  Wave ReadAll() { return Read(0, NumSamples()); }
  // Valid while this decoder lives.
  AudioView View();

 private:
  std::string name_;
  std::shared_ptr<AudioReader> reader_;
  AudioView audio_;
};

}  // namespace timbre
