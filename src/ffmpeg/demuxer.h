#pragma once

#include "audio/source.h"
#include "ffmpeg/library.h"

namespace timbre::ffmpeg {

// The packets of one file. `bytes` and `complaints` must outlive it.
class Demuxer {
 public:
  Demuxer(const SourceBytes& bytes, Complaints& complaints);

  // Whether the bytes, and not only their file's name, clearly show a format.
  bool IsClearlyKnown() const { return format_ != nullptr && probe_score_ > AVPROBE_SCORE_RETRY; }
  // Reads the header. Throws if that fails.
  void Open();
  bool HasAudio() const;

  // The next packet of any audio track, valid until the next call; null at the end. Throws if the file is damaged.
  AVPacket* Next();
  // After the last packet. Throws if neither the packets' times nor `decoded_seconds` reach what the header declares.
  void RequireDeclaredLength(double decoded_seconds) const;

  AVStream& StreamOf(const AVPacket& packet) const { return *context_->streams[packet.stream_index]; }
  // From 0, among the audio tracks.
  int TrackNumber(const AVStream& stream) const;
  // False for a bare run of frames, whose times FFmpeg only computes, and wrongly if their rate changes.
  bool HasTimestamps() const { return (format_->flags & AVFMT_NOTIMESTAMPS) == 0 && !IsOneOf({"aac", "mp3"}); }
  // True for broadcast formats, whose parts each have their own clock. A player goes straight on at such a jump.
  bool ClockMayJump() const { return (format_->flags & AVFMT_TS_DISCONT) != 0 && !IsOneOf({"ogg"}); }
  // How long after the start of the earliest track, be it audio or video, this one starts.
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
  Complaints& complaints_;
  int64_t position_ = 0;
  Owned<AVIOContext, FreeReader> reader_;
  const AVInputFormat* format_ = nullptr;
  int probe_score_ = 0;
  Owned<AVFormatContext, avformat_close_input> context_;
  Owned<AVPacket, av_packet_free> packet_{Allocated(av_packet_alloc())};
  double declared_seconds_ = 0;  // Less what a header may be off by; 0 if there is no such header.
  double read_seconds_ = 0;
};

}  // namespace timbre::ffmpeg
