#pragma once

// Data for tests, and ways to compare it.
#include <map>
#include <span>
#include <string>
#include <vector>

#include "audio/wave.h"
#include "table/matrix.h"

namespace timbre {

Matrix RandomMatrix(int64_t rows, int64_t cols, uint64_t seed = 0);
Wave Tone(double hz, double seconds, double rate = 16000, double amplitude = 10000);

// `format` is libsndfile's. The samples of several channels are interleaved.
void WriteAudio(const std::string& path, const Wave& wave, int format, int channels = 1);
void WriteWav(const std::string& path, const Wave& wave);

// A data directory of synthetic voices with the keys "s0-0", "s0-1" and so on, each a little longer than the last.
void WriteVoices(const std::string& dir, int speakers, int utterances_each, int first_speaker = 0);

// Options of write-nnet-config for a network that trains in a moment.
inline constexpr const char* kTinyNetwork =
    "--arch=resnet34 --set=channels=4 --set=blocks=1,1 --set=stem-stride-time=2 --set=stem-stride-freq=2 "
    "--set=embedding-dim=16 --set=num-mel-bins=24";
void WriteFreshModel(const std::string& path, const std::string& network = kTinyNetwork);

std::map<std::string, Matrix> ReadMatrices(const std::string& rspecifier);
std::map<std::string, Vector> ReadVectors(const std::string& rspecifier);

// Infinite if the sizes differ or are 0.
double MaxDifference(std::span<const float> a, std::span<const float> b);
double Cosine(std::span<const float> a, std::span<const float> b);
// Over two tables of vectors, which must have the same keys.
double LowestCosine(const std::string& rspecifier, const std::string& other_rspecifier);

}  // namespace timbre
