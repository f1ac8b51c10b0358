// Implements audio/ffmpeg.h: decodes each audio track of a file with libavcodec, and adds its samples to a Timeline.
#include <array>
#include <map>

#include "audio/ffmpeg.h"
#include "base/log.h"
#include "base/text.h"
#include "ffmpeg/demuxer.h"

namespace timbre {

namespace ffmpeg {

namespace {

template <class Sample>
Matrix Scaled(const AVFrame& frame, double full_scale, double zero = 0) {
  const bool is_planar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  Matrix samples(frame.ch_layout.nb_channels, frame.nb_samples);
  const int64_t step = is_planar ? 1 : samples.Rows();
  const double gain = kFullScale / full_scale;
  for (int64_t channel = 0; channel < samples.Rows(); ++channel) {
    const Sample* first =
        reinterpret_cast<const Sample*>(frame.extended_data[is_planar ? channel : 0]) + (is_planar ? 0 : channel);
    const std::span<float> row = samples.Row(channel);
    for (int64_t i = 0; i < samples.Cols(); ++i) row[i] = static_cast<float>((first[i * step] - zero) * gain);
  }
  return samples;
}

Matrix SamplesOf(const AVFrame& frame) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8: return Scaled<uint8_t>(frame, 0x1p7, 0x1p7);
    case AV_SAMPLE_FMT_S16: return Scaled<int16_t>(frame, 0x1p15);
    case AV_SAMPLE_FMT_S32: return Scaled<int32_t>(frame, 0x1p31);
    case AV_SAMPLE_FMT_S64: return Scaled<int64_t>(frame, 0x1p63);
    case AV_SAMPLE_FMT_FLT: return Scaled<float>(frame, 1);
    case AV_SAMPLE_FMT_DBL: return Scaled<double>(frame, 1);
    default: throw Error("FFmpeg decodes it to samples of an unknown type");
  }
}

class TrackDecoder {
 public:
  TrackDecoder(const Demuxer& demuxer, const AVStream& stream, ErrorLog& errors, Timeline& timeline)
      : demuxer_(demuxer), stream_(stream), errors_(errors), timeline_(timeline) {
    const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
    if (codec == nullptr) return;
    context_.reset(Allocated(avcodec_alloc_context3(codec)));
    int status = avcodec_parameters_to_context(context_.get(), stream.codecpar);
    context_->pkt_timebase = stream.time_base;
    context_->thread_count = 1;
    if (status >= 0) status = avcodec_open2(context_.get(), codec, nullptr);
    if (status < 0) throw Error("FFmpeg cannot decode its {} audio, and says {}", codec->name, errors.Cause(status));
  }

  bool HasCodec() const { return context_ != nullptr; }

  double DecodedSeconds() const { return decoded_seconds_; }

  void Decode(const AVPacket& packet) {
    if (!HasCodec()) return;
    if (IsAmr()) return DecodeAmr(packet);
    DecodeOrIgnore(packet);
  }

  void Finish() {
    constexpr int64_t kMostStrayBytes = 1 << 14;
    if (!HasCodec()) return;
    Send(nullptr);
    // Tags, padding or part of a frame often follow the last frame of an MP3.
    if (!IsMpeg() || (num_ignored_ == 0 && failed_bytes_ > kMostStrayBytes)) RequireNoFailure();
  }

 private:
  static constexpr int kMaxIgnored = 8;  // The limit on consecutive ignored packets.

  bool IsMpeg() const { return context_->codec_id == AV_CODEC_ID_MP3 || context_->codec_id == AV_CODEC_ID_MP2; }
  bool IsAmr() const {
    return (context_->codec_id == AV_CODEC_ID_AMR_NB || context_->codec_id == AV_CODEC_ID_AMR_WB) &&
           context_->ch_layout.nb_channels == 1;
  }

  void DecodeOrIgnore(const AVPacket& packet) {
    // A file that was joined from several has tags between them, and a capture of a stream starts within a frame.
    const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
    const bool may_fail = decoded_seconds_ == 0 ||
                          (IsMpeg() && (bytes.starts_with("TAG") || bytes.find("ID3") != std::string_view::npos ||
                                        bytes.find("APETAGEX") != std::string_view::npos));
    const int status = Send(&packet);
    if (status >= 0 || (may_fail && ++num_ignored_ <= kMaxIgnored)) return;
    if (failure_.empty()) failure_ = errors_.Cause(status);
    failed_bytes_ += packet.size - std::ranges::count(bytes, '\0');
  }

  // In a pause a phone sends frames of comfort noise or of no data (RFC 4867, 3.1), which FFmpeg's decoders refuse.
  void DecodeAmr(const AVPacket& packet) {
    constexpr std::array kNarrowBytes = {13, 14, 16, 18, 20, 21, 27, 32, 6, 0, 0, 0, 0, 0, 0, 1};
    constexpr std::array kWideBytes = {18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 0, 0, 0, 0, 1, 1};
    constexpr int kMostPauseBytes = 6;
    constexpr int kFramesPerSecond = 50;
    const auto& sizes = context_->codec_id == AV_CODEC_ID_AMR_NB ? kNarrowBytes : kWideBytes;
    const Owned<AVPacket, av_packet_free> frame(Allocated(av_packet_clone(&packet)));
    for (int left = packet.size; left > 0; frame->pts = AV_NOPTS_VALUE) {
      const int size = sizes[frame->data[0] >> 3 & 15];
      frame->size = size == 0 ? left : std::min(size, left);
      if (frame->size == size && size <= kMostPauseBytes) {
        Add(Matrix(1, context_->sample_rate / kFramesPerSecond), context_->sample_rate, frame->pts);
      } else {
        DecodeOrIgnore(*frame);
      }
      frame->data += frame->size;
      left -= frame->size;
    }
  }

  void RequireNoFailure() const {
    if (!failure_.empty()) throw Error("it is damaged or cut short. FFmpeg says {}. Copy it again", failure_);
  }

  // Converts a timestamp to seconds, counting from the first decoded frame, since some decoders drop samples before it.
  std::optional<double> SecondsOf(int64_t pts) {
    constexpr double kLongestDropoutSeconds = 10;  // As in FFmpeg's own program.
    if (pts == AV_NOPTS_VALUE || !demuxer_.HasTimestamps()) return std::nullopt;
    const double seconds = static_cast<double>(pts) * av_q2d(stream_.time_base);
    if (!origin_seconds_) {
      origin_seconds_ = seconds - demuxer_.DelaySeconds(stream_);
    } else if (demuxer_.ClockMayJump() && seconds - *origin_seconds_ - end_seconds_ > kLongestDropoutSeconds) {
      origin_seconds_ = seconds - end_seconds_;
    }
    return seconds - *origin_seconds_;
  }

  void Add(const Matrix& samples, int rate, int64_t pts) {
    RequireNoFailure();
    if (samples.Cols() == 0) return;
    const std::optional<double> start = SecondsOf(pts);
    timeline_.Add(demuxer_.TrackNumber(stream_), samples, rate, start);
    const double seconds = static_cast<double>(samples.Cols()) / rate;
    decoded_seconds_ += seconds;
    end_seconds_ = start.value_or(end_seconds_) + seconds;
    num_ignored_ = 0;
  }

  int Send(const AVPacket* packet) {
    int status = avcodec_send_packet(context_.get(), packet);
    while (status >= 0 && (status = avcodec_receive_frame(context_.get(), frame_.get())) >= 0)
      Add(SamplesOf(*frame_), frame_->sample_rate, frame_->pts);
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
  }

  const Demuxer& demuxer_;
  const AVStream& stream_;
  ErrorLog& errors_;
  Timeline& timeline_;
  Owned<AVCodecContext, avcodec_free_context> context_;
  Owned<AVFrame, av_frame_free> frame_{Allocated(av_frame_alloc())};
  std::optional<double> origin_seconds_;
  double end_seconds_ = 0;
  double decoded_seconds_ = 0;
  // These three describe the packets that failed since the last decoded samples.
  int num_ignored_ = 0;
  std::string failure_;
  int64_t failed_bytes_ = 0;
};

class FfmpegImpl : public Ffmpeg {
 public:
  void Decode(const SourceBytes& bytes, Timeline& timeline) const override {
    ErrorLog errors;
    Demuxer demuxer(bytes, errors);
    demuxer.Open();
    if (!demuxer.HasAudio()) throw Error("it has no audio track");
    std::map<int, TrackDecoder> tracks;
    while (const AVPacket* packet = demuxer.Next())
      tracks.try_emplace(packet->stream_index, demuxer, demuxer.StreamOf(*packet), errors, timeline)
          .first->second.Decode(*packet);
    size_t unknown = 0;
    double longest_seconds = 0;
    for (auto& [index, track] : tracks) {
      track.Finish();
      unknown += track.HasCodec() ? 0 : 1;
      longest_seconds = std::max(longest_seconds, track.DecodedSeconds());
    }
    demuxer.RequireDeclaredLength(longest_seconds);
    if (unknown == 0) return;
    if (unknown == tracks.size())
      throw Error("FFmpeg has no decoder for its audio. Convert it with the program that made it");
    // Phones add a spatial copy of the sound in such a track.
    if (FirstMention("unknown codec"))
      Warn("{} has an audio track that FFmpeg has no decoder for. Reading the other tracks of this and any like it",
           Quote(bytes.Name()));
  }

  bool MayHoldAudio(const SourceBytes& bytes) const override {
    ErrorLog errors;
    Demuxer demuxer(bytes, errors);
    if (!demuxer.IsFormatRecognized()) return false;
    try {
      demuxer.Open();
      return demuxer.HasAudio();
    } catch (const Error&) {
      return true;
    }
  }
};

}  // namespace

}  // namespace ffmpeg

const Ffmpeg* TimbreFfmpeg() {
  static const ffmpeg::FfmpegImpl instance;
  return &instance;
}

}  // namespace timbre
