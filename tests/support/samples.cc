#include "support/samples.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "audio/synthetic_voice.h"
#include "base/file.h"
#include "base/random.h"
#include "support/sandbox.h"
#include "table/reader.h"

namespace timbre {
namespace {

template <class T>
std::map<std::string, T> ReadAll(const std::string& rspecifier) {
  std::map<std::string, T> items;
  TableReader<T> reader(rspecifier);
  while (const auto item = reader.Next()) items[item->key] = item->load();
  return items;
}

}  // namespace

Matrix RandomMatrix(int64_t rows, int64_t cols, uint64_t seed) {
  Random random(seed, rows, cols);
  Matrix matrix(rows, cols);
  for (float& value : matrix.Values()) value = static_cast<float>(random.Gaussian());
  return matrix;
}

Wave Tone(double hz, double seconds, double rate, double amplitude) {
  Wave wave{Vector(std::lround(seconds * rate)), rate};
  for (size_t i = 0; i < wave.samples.size(); ++i) {
    wave.samples[i] = static_cast<float>(std::round(amplitude * std::sin(2 * std::numbers::pi * hz * i / rate)));
  }
  return wave;
}

void WriteAudio(const std::string& path, const Wave& wave, int format, int channels) {
  SF_INFO info{.samplerate = static_cast<int>(wave.rate), .channels = channels, .format = format};
  SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
  ASSERT_NE(file, nullptr) << sf_strerror(nullptr);
  Vector samples = wave.samples;
  for (float& sample : samples) sample /= kFullScale;
  sf_write_float(file, samples.data(), std::ssize(samples));
  sf_close(file);
}

void WriteWav(const std::string& path, const Wave& wave) { WriteAudio(path, wave, SF_FORMAT_WAV | SF_FORMAT_PCM_16); }

void WriteVoices(const std::string& dir, int speakers, int utterances_each, int first_speaker) {
  MakeDirectories(dir);
  std::string wav_scp;
  std::string utt2spk;
  for (int speaker = first_speaker; speaker < first_speaker + speakers; ++speaker) {
    for (int take = 0; take < utterances_each; ++take) {
      const std::string key = Format("s{}-{}", speaker, take);
      WriteWav(Format("{}/{}.wav", dir, key), SynthesizeVoice(speaker, take, take, 1.1 + 0.07 * take + 0.01 * speaker));
      wav_scp += Format("{0} {1}/{0}.wav\n", key, dir);
      utt2spk += Format("{} s{}\n", key, speaker);
    }
  }
  Put(dir + "/wav.scp", wav_scp);
  Put(dir + "/utt2spk", utt2spk);
}

void WriteFreshModel(const std::string& path, const std::string& network) {
  Ok(Format("write-nnet-config {} - | nnet-init - {}", network, path));
}

std::map<std::string, Matrix> ReadMatrices(const std::string& rspecifier) { return ReadAll<Matrix>(rspecifier); }
std::map<std::string, Vector> ReadVectors(const std::string& rspecifier) { return ReadAll<Vector>(rspecifier); }

double MaxDifference(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size() || a.empty() || !AllFinite(a) || !AllFinite(b)) return HUGE_VAL;
  double most = 0;
  for (size_t i = 0; i < a.size(); ++i) most = std::max<double>(most, std::abs(a[i] - b[i]));
  return most;
}

double Cosine(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size()) return -1;
  double ab = 0;
  double aa = 0;
  double bb = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    ab += double{a[i]} * b[i];
    aa += double{a[i]} * a[i];
    bb += double{b[i]} * b[i];
  }
  return aa * bb > 0 ? ab / std::sqrt(aa * bb) : -1;
}

double LowestCosine(const std::string& rspecifier, const std::string& other_rspecifier) {
  const auto vectors = ReadVectors(rspecifier);
  const auto others = ReadVectors(other_rspecifier);
  if (vectors.empty() || vectors.size() != others.size()) return -1;
  double lowest = 1;
  for (const auto& [key, vector] : vectors) lowest = std::min(lowest, Cosine(vector, others.at(key)));
  return lowest;
}

}  // namespace timbre
