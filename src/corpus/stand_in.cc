#include "corpus/stand_in.h"

#include <vector>

#include "audio/synthetic_voice.h"
#include "base/format.h"
#include "table/writer.h"

namespace timbre {

namespace {

struct Clip {
  int speaker;
  int video;
  std::string name;
};

std::vector<Clip> WriteSpeakers(const fs::path& root, int first_speaker, int num_speakers) {
  constexpr int kVideos = 3;
  constexpr int kClipsPerVideo = 3;
  std::vector<Clip> clips;
  for (int speaker = first_speaker; speaker < first_speaker + num_speakers; ++speaker) {
    for (int video = 0; video < kVideos; ++video) {
      for (int take = 1; take <= kClipsPerVideo; ++take) {
        clips.push_back({speaker, video, Format("id{:05}/video{}/{:05}.wav", speaker, video, take)});
        const fs::path path = root / clips.back().name;
        MakeDirectories(path.parent_path());
        WriteObject(path, SynthesizeVoice(speaker, video, take, 2 + 0.3 * ((speaker + video + take) % 5)), true);
      }
    }
  }
  return clips;
}

// Writes every `stride`-th pair of clips, if they come from different videos.
void WriteTrials(const fs::path& path, const std::vector<Clip>& clips, int stride) {
  std::string text;
  for (size_t i = 0; i < clips.size(); ++i) {
    for (size_t j = i + 1; j < clips.size(); j += stride) {
      if (clips[i].video != clips[j].video)
        text += Format("{:d} {} {}\n", clips[i].speaker == clips[j].speaker, clips[i].name, clips[j].name);
    }
  }
  WriteWholeFile(path, text, {"a list of trials of the stand-in corpus", R"([01] id\d+/video\d/)"});
}

}  // namespace

void WriteStandInCorpus(const std::string& dir) {
  const fs::path root = dir;
  WriteSpeakers(root / "voxceleb2/dev/wav", 1, 40);
  std::vector<Clip> clips = WriteSpeakers(root / "voxceleb1/test/wav", 10270, 10);
  WriteTrials(root / "voxceleb1/veri_test2.txt", clips, 1);
  for (Clip& clip : WriteSpeakers(root / "voxceleb1/dev/wav", 10001, 6)) clips.push_back(std::move(clip));
  WriteTrials(root / "voxceleb1/list_test_all2.txt", clips, 1);
  WriteTrials(root / "voxceleb1/list_test_hard2.txt", clips, 2);
}

}  // namespace timbre
