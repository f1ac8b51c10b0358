#include <sndfile.h>

#include "audio/decoder.h"
#include "audio/resample.h"
#include "base/file.h"
#include "base/output.h"
#include "base/tool.h"
#include "corpus/data_dir.h"
#include "table/reader.h"

using namespace timbre;

constexpr std::string_view kUsage = R"(
Make telephone calls from a data directory: 8 kHz mu-law stereo, with a speaker on each channel. They take turns.
<calls-dir>/list.csv lists the turns. It has no session column, since the corpus may have no sessions.

Usage: make-calls <data-dir> <calls-dir>
)";

namespace {

constexpr int kRate = 8000;
constexpr size_t kTurnsEach = 5;

// Returns its rows of the list.
std::string WriteCall(const DataDir& data, const std::vector<const Utterance*>& turns, const std::string& dir) {
  const std::string name = turns[0]->key + ".wav";
  Vector stereo;
  std::string rows;
  for (const Utterance* turn : turns) {
    const int channel = turn->speaker == turns[0]->speaker ? 0 : 1;
    const double start = stereo.size() / (2.0 * kRate);
    for (const float sample : Resample(Decoder(ReadObject<AudioSource>(turn->location), {}).ReadAll(), kRate).samples) {
      stereo.resize(stereo.size() + 2);
      stereo[stereo.size() - 2 + channel] = std::clamp(sample / kFullScale, -1.0F, 1.0F);
    }
    rows +=
        Format("{},{},{},{},{}\n", name, data.speakers[turn->speaker], channel, start, stereo.size() / (2.0 * kRate));
  }
  SF_INFO info{.samplerate = kRate, .channels = 2, .format = SF_FORMAT_WAV | SF_FORMAT_ULAW};
  SNDFILE* file = sf_open(Format("{}/{}", dir, name).c_str(), SFM_WRITE, &info);
  if (file == nullptr) throw Error("{}: {}", name, sf_strerror(nullptr));
  sf_write_float(file, stereo.data(), std::ssize(stereo));
  sf_close(file);
  return rows;
}

}  // namespace

int main(int argc, char** argv) {
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    const auto [data_dir, dir] = line.Parse<2>();
    const DataDir data = DataDir::Read(data_dir, InputKind::kAudio);
    std::vector<std::vector<const Utterance*>> said(data.speakers.size());
    for (const Utterance& utterance : data.utterances) said[utterance.speaker].push_back(&utterance);
    MakeDirectories(dir);
    std::string list = "path,speaker,channel,start,end\n";
    for (size_t left = 0; left + 1 < said.size(); left += 2) {
      const size_t count = std::min(said[left].size(), said[left + 1].size());
      for (size_t first = 0; first < count; first += kTurnsEach) {
        std::vector<const Utterance*> turns;
        for (size_t i = first; i < std::min(first + kTurnsEach, count); ++i)
          turns.insert(turns.end(), {said[left][i], said[left + 1][i]});
        list += WriteCall(data, turns, dir);
      }
    }
    WriteWholeFile(dir + "/list.csv", list);
  });
}
