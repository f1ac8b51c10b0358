#pragma once

#include "audio/source.h"
#include "ffmpeg/library.h"

namespace timbre::ffmpeg {

// Reads the audio packets of one file with libavformat. `bytes` and `errors` must outlive the demuxer.
class Demuxer {
 public:
  Demuxer(const SourceBytes& bytes, ErrorLog& errors);

  // Whether the probe recognised a format confidently from the contents, and not only from the file name.
  bool IsFormatRecognized() const { return format_ != nullptr && probe_score_ > AVPROBE_SCORE_RETRY; }
  // Reads the header. Throws if that fails.
  void Open();
  bool HasAudio() const;

  // The next packet of any audio track, valid until the next call; null at the end. Throws if the file is damaged.
  AVPacket* Next();
  // Call this after the last packet. Throws if neither the timestamps nor `decoded_seconds` reach the declared length.
  void RequireDeclaredLength(double decoded_seconds) const;

  AVStream& StreamOf(const AVPacket& packet) const { return *context_->streams[packet.stream_index]; }
  // The stream's index among the audio tracks, from 0.
  int TrackNumber(const AVStream& stream) const;
  // False for a raw stream of frames, whose times FFmpeg only computes, and wrongly if the sample rate changes.
  bool HasTimestamps() const { return (format_->flags & AVFMT_NOTIMESTAMPS) == 0 && !IsOneOf({"aac", "mp3"}); }
  // True for broadcast formats, whose parts each have their own clock. A player inserts no silence at such a jump.
  bool ClockMayJump() const { return (format_->flags & AVFMT_TS_DISCONT) != 0 && !IsOneOf({"ogg"}); }
  // The time by which `stream` starts later than the earliest track, audio or video.
  double DelaySeconds(const AVStream& stream) const;

 private:
  static void FreeReader(AVIOContext** reader);
  static int Read(void* self, uint8_t* destination, int count);
  static int64_t Seek(void* self, int64_t offset, int whence);
  bool IsOneOf(std::initializer_list<std::string_view> formats) const {
    return std::ranges::count(formats, format_->name) > 0;
  }
  void NoteDeclaredLength();

  const SourceBytes& bytes_;
  ErrorLog& errors_;
  int64_t position_ = 0;
  Owned<AVIOContext, FreeReader> reader_;
  const AVInputFormat* format_ = nullptr;
  int probe_score_ = 0;
  Owned<AVFormatContext, avformat_close_input> context_;
  Owned<AVPacket, av_packet_free> packet_{Allocated(av_packet_alloc())};
  double declared_seconds_ = 0;  // The header's duration minus a tolerance; 0 if the header declares none.
  double read_seconds_ = 0;
};

}  // namespace timbre::ffmpeg
