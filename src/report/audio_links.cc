#include "report/audio_links.h"

#include "base/file.h"
#include "base/format.h"
#include "corpus/segments.h"

namespace timbre {

std::string UrlFrom(const std::string& page, const std::string& file) {
  std::string url;
  for (const unsigned char byte : fs::proximate(file, fs::absolute(page).parent_path()).string())
    url += std::isalnum(byte) != 0 || byte == '/' || byte == '.' ? std::string(1, static_cast<char>(byte))
                                                                 : Format("%{:02X}", byte);
  return url;
}

UtterancePlayers::UtterancePlayers(std::string page, const std::string& wav_scp, const std::string& segments)
    : page_(std::move(page)) {
  if (!wav_scp.empty()) recordings_.emplace(wav_scp);
  if (!segments.empty()) segments_.emplace(segments);
}

std::string UtterancePlayers::Of(const std::string& key) const {
  Segment segment{.recording = key};
  if (const ScriptLine* line = segments_ ? segments_->Find(key) : nullptr) segment = Segment::Parse(line->value);
  const ScriptLine* recording = recordings_ ? recordings_->Find(segment.recording) : nullptr;
  if (std::error_code absent; recording == nullptr || !fs::is_regular_file(recording->value, absent)) return {};
  std::string url = UrlFrom(page_, std::string(recording->value));
  // Browsers play only the span that a media fragment names.
  if (segments_) url += Format("#t={:.3f}", segment.excerpt.start_seconds);
  if (segment.excerpt.end_seconds > 0) url += Format(",{:.3f}", segment.excerpt.end_seconds);
  return Format("<audio controls preload=none src='{}'></audio>", url);
}

}  // namespace timbre
