#include "audio/recording.h"

#include <algorithm>
#include <set>

#include "audio/ffmpeg.h"
#include "audio/recording_cache.h"
#include "audio/sndfile_reader.h"
#include "audio/timeline.h"
#include "base/error.h"

namespace timbre {

namespace {

// Returns false if libsndfile fails part of the way through, in which case FFmpeg may still succeed.
bool DecodeWithSndfile(SndfileReader& reader, Timeline& timeline) {
  while (true) {
    Matrix samples;
    try {
      samples = reader.ReadNext();
    } catch (const Error&) {
      return false;
    }
    if (samples.Cols() == 0) return true;
    timeline.Add(0, samples, reader.Rate());
  }
}

// Returns false if decoding must start again, because another stream was added to `offsets_for_ffmpeg`.
bool DecodeStreams(AudioSource rest, ContainerStream stream, std::set<int64_t>& offsets_for_ffmpeg,
                   Timeline& timeline) {
  while (true) {
    if (!stream.is_tag) {
      const bool needs_ffmpeg = stream.needs_ffmpeg || offsets_for_ffmpeg.contains(rest.offset);
      const auto reader = needs_ffmpeg ? nullptr : SndfileReader::Open(stream.BytesIn(rest));
      if (!reader) {
        Ffmpeg::Load().Decode(stream.BytesIn(rest), timeline);
      } else if (!DecodeWithSndfile(*reader, timeline)) {
        offsets_for_ffmpeg.insert(rest.offset);
        return false;
      }
    }
    timeline.EndStream();
    rest.offset += stream.size;
    rest.size -= stream.size;
    if (rest.size == 0) return true;
    stream = ContainerStream::FirstIn(SourceBytes(rest));
  }
}

std::shared_ptr<AudioReader> DecodeWhole(const AudioSource& source, const ContainerStream& first) {
  Timeline::Layout layout;
  for (std::set<int64_t> offsets_for_ffmpeg;;) {
    Timeline timeline(layout);
    if (!DecodeStreams(source, first, offsets_for_ffmpeg, timeline)) continue;
    if (!timeline.WiderLayout()) return timeline.Finish();
    layout = *timeline.WiderLayout();
  }
}

}  // namespace

std::shared_ptr<AudioReader> Recording::MakeReader(const AudioSource& source) {
  if (decoded_) return decoded_;
  if (!failure_.empty()) throw Error("{}", failure_);
  SourceBytes bytes(source);
  try {
    if (!first_stream_) first_stream_ = ContainerStream::FirstIn(bytes);
    if (first_stream_->size == source.size && !first_stream_->needs_ffmpeg) {
      bytes.Patch(first_stream_->patch_position, first_stream_->patch);
      std::shared_ptr reader = SndfileReader::Open(std::move(bytes));
      if (reader && reader->CanSeek()) return reader;
    }
    return decoded_ = DecodeWhole(source, *first_stream_);
  } catch (const Error& error) {
    failure_ = error.what();
    throw;
  }
}

std::pair<std::shared_ptr<Recording>, std::shared_ptr<AudioReader>> Recording::Open(const AudioSource& source) {
  if (source.size == 0) throw Error("it is empty");
  // A long file is cached even without segments, since training draws many chunks from it.
  constexpr int64_t kLongBytes = 1 << 20;
  const bool is_segment = source.excerpt != Excerpt();
  const bool is_cached = is_segment || source.size > kLongBytes;
  RecordingCache& cache = RecordingCache::OfProcess();
  const std::shared_ptr<Recording> recording = is_cached ? cache.Find(source) : std::make_shared<Recording>();

  const std::scoped_lock lock(recording->mutex_);
  const bool was_decoded = recording->decoded_ != nullptr;
  const std::shared_ptr<AudioReader> reader = recording->MakeReader(source);
  if (recording->decoded_ && !was_decoded) {
    if (is_segment) {
      cache.SetSize(source, reader->NumSamples() * reader->NumChannels() * int64_t{sizeof(float)});
    } else {
      recording->decoded_.reset();
    }
  }
  return {recording, reader};
}

Vector Recording::ChannelWeights(int rule, const std::function<Vector()>& choose) {
  const std::scoped_lock lock(mutex_);
  if (!weights_.contains(rule)) weights_.emplace(rule, choose());
  return weights_.at(rule);
}

bool IsRecording(const std::string& path) {
  Input input = Input::OpenFile(path);
  const AudioSource source{.name = path, .path = path, .size = input.Size()};
  // Text is rejected early, since a corpus may have millions of transcripts and labels beside its audio.
  const auto is_text = [](unsigned char byte) { return byte >= ' ' || std::isspace(byte) != 0; };
  const std::string_view start = input.Peek(2048);
  if (std::ranges::all_of(start, is_text)) return false;
  // libsndfile would open MATLAB's data, and FFmpeg would find the frames of a recording inside a zip or tar file.
  constexpr size_t kTarMarkAt = 257;
  if (start.starts_with("MATLAB") || start.starts_with("PK\3\4") || start.find("ustar", kTarMarkAt) == kTarMarkAt)
    return false;
  return SndfileReader::Open(SourceBytes(source)) || Ffmpeg::Load().MayHoldAudio(SourceBytes(source));
}

}  // namespace timbre
