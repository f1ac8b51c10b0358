// The diarization jobs, which write RTTM: Diarize starts from audio, and ClusterWindows from stored embeddings.
#pragma once

#include <optional>
#include <string>

#include "audio/speech_detection.h"
#include "decide/verifier.h"
#include "diarize/clustering/clustering.h"
#include "diarize/clustering/windows.h"

namespace timbre {

// Options for clustering the embedded windows, and for naming the speakers.
struct TurnOptions {
  ClusteringOptions clustering;
  std::string gallery;
  std::optional<double> name_threshold;
  int num_threads = 1;

  void Register(Options& options);
};

struct DiarizationOptions {
  std::string segments;
  std::string speech_rttm;
  SpeechOptions speech;
  WindowOptions windows;
  TurnOptions turns;
  VerifierOptions verifier;
  JobOptions job;

  void Register(Options& options);
};

// `audio` is a table, or one recording.
void Diarize(const Model& model, const DiarizationOptions& options, const std::string& audio,
             const std::string& wxfilename);

struct WindowClusteringOptions {
  TurnOptions turns;
  std::string speech;
  std::string model;
  std::string position;

  void Register(Options& options);
};

void ClusterWindows(const WindowClusteringOptions& options, const std::string& windows_rxfilename,
                    const std::string& rspecifier, const std::string& wxfilename);

}  // namespace timbre
