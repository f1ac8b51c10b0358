#include "ffmpeg/demuxer.h"

#include <span>

#include "base/error.h"

namespace timbre::ffmpeg {

namespace {

bool IsAudio(const AVStream* stream) { return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO; }

std::span<AVStream*> StreamsOf(const AVFormatContext& context) { return {context.streams, context.nb_streams}; }

double Seconds(const AVStream& stream, int64_t ticks) { return static_cast<double>(ticks) * av_q2d(stream.time_base); }

}  // namespace

Demuxer::Demuxer(const SourceBytes& bytes, ErrorLog& errors) : bytes_(bytes), errors_(errors) {
  constexpr int kBufferBytes = 1 << 16;
  auto* buffer = static_cast<uint8_t*>(Allocated(av_malloc(kBufferBytes)));
  reader_.reset(Allocated(avio_alloc_context(buffer, kBufferBytes, 0, this, Read, nullptr, Seek)));
  probe_score_ = av_probe_input_buffer2(reader_.get(), &format_, bytes.Name().c_str(), nullptr, 0, 0);
}

void Demuxer::FreeReader(AVIOContext** reader) {
  av_free((*reader)->buffer);
  avio_context_free(reader);
}

int Demuxer::Read(void* self, uint8_t* destination, int count) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  if (demuxer.position_ >= demuxer.bytes_.Size()) return AVERROR_EOF;
  const int64_t got = demuxer.bytes_.Read(demuxer.position_, count, reinterpret_cast<char*>(destination));
  demuxer.position_ += got;
  return got > 0 ? static_cast<int>(got) : AVERROR(EIO);
}

int64_t Demuxer::Seek(void* self, int64_t offset, int whence) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  if (whence == AVSEEK_SIZE) return demuxer.bytes_.Size();
  return whence == SEEK_SET && offset >= 0 ? demuxer.position_ = offset : AVERROR(EINVAL);
}

void Demuxer::Open() {
  if (format_ == nullptr) throw Error("it is not audio in any format that libsndfile or FFmpeg knows");
  if (IsOneOf({"hls", "dash", "concat"})) throw Error("it is a playlist. Give the recordings that it names");
  AVFormatContext* context = Allocated(avformat_alloc_context());
  context->pb = reader_.get();
  // Other formats can also refer to files and URLs, which FFmpeg must not open.
  context->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); };
  av_opt_set(context, "protocol_whitelist", "none", 0);
  if (const int status = avformat_open_input(&context, "", format_, nullptr); status < 0)
    throw Error("it is damaged, cut short or not audio. FFmpeg says {}", errors_.Cause(status));
  context_.reset(context);
  // Only headerless formats have this option. If such a format has no standard rate, FFmpeg assumes 44.1 kHz.
  if (int64_t rate = 0; format_->priv_class != nullptr &&
                        av_opt_get_int(context->priv_data, "sample_rate", 0, &rate) == 0 && rate == 44100)
    throw Error("it has no header to give its rate. List it as a command, such as \"sox -r 8000 FILE -t wav - |\"");
  NoteDeclaredLength();

  errors_.Clear();
  // This call reads packets ahead, so damage in a short file shows here.
  const int status = avformat_find_stream_info(context, nullptr);
  if (HasAudio() && (status < 0 || errors_.IsAbout(context)))
    throw Error("it is damaged or cut short. FFmpeg says {}. Copy it again", errors_.Cause(status));
}

bool Demuxer::HasAudio() const { return std::ranges::any_of(StreamsOf(*context_), IsAudio); }

// Must run before avformat_find_stream_info, which adds estimates to the durations that the header declares.
void Demuxer::NoteDeclaredLength() {
  constexpr double kSlackSeconds = 0.15;
  if (IsOneOf({"avi", "wav"})) return;  // Their byte sizes were checked, and their sample counts are often off.
  for (const AVStream* stream : StreamsOf(*context_)) {
    if (IsAudio(stream) && stream->duration > 0)
      declared_seconds_ = std::max(declared_seconds_, Seconds(*stream, stream->duration) - kSlackSeconds);
  }
  if (declared_seconds_ > 0) {
    // The audio's own duration is known, so the video packets need not be read.
    for (AVStream* stream : StreamsOf(*context_)) {
      if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && stream->start_time != AV_NOPTS_VALUE)
        stream->discard = AVDISCARD_ALL;
    }
  } else if (context_->duration > 0) {
    // The container's duration often comes from the recorder's clock, which runs on after the last packet.
    const double seconds = static_cast<double>(context_->duration) / AV_TIME_BASE;
    declared_seconds_ = seconds - std::max(1.0, 0.02 * seconds);
  }
}

void Demuxer::RequireDeclaredLength(double decoded_seconds) const {
  if (const double end = std::max(read_seconds_, decoded_seconds); end < declared_seconds_)
    throw Error(
        "it is cut short or damaged: its header declares over {:.2f} s, but the data end at {:.2f} s. Copy it again",
        declared_seconds_, end);
}

AVPacket* Demuxer::Next() {
  while (true) {
    av_packet_unref(packet_.get());
    errors_.Clear();
    const int status = av_read_frame(context_.get(), packet_.get());
    if (errors_.IsAbout(context_.get()) || (status < 0 && status != AVERROR_EOF) || reader_->error < 0)
      throw Error("it is damaged or cut short. FFmpeg says {}. Copy it again", errors_.Cause(status));
    if (status == AVERROR_EOF) return nullptr;
    const AVStream& stream = StreamOf(*packet_);
    if (packet_->pts != AV_NOPTS_VALUE) {
      const double start = stream.start_time == AV_NOPTS_VALUE ? 0 : std::min(Seconds(stream, stream.start_time), 0.0);
      read_seconds_ =
          std::max(read_seconds_, Seconds(stream, packet_->pts) + Seconds(stream, packet_->duration) - start);
    }
    if (IsAudio(&stream)) return packet_.get();
  }
}

int Demuxer::TrackNumber(const AVStream& stream) const {
  return static_cast<int>(std::ranges::count_if(StreamsOf(*context_).first(stream.index), IsAudio));
}

double Demuxer::DelaySeconds(const AVStream& stream) const {
  if (stream.start_time == AV_NOPTS_VALUE || context_->start_time == AV_NOPTS_VALUE) return 0;
  return Seconds(stream, stream.start_time) - static_cast<double>(context_->start_time) / AV_TIME_BASE;
}

}  // namespace timbre::ffmpeg
