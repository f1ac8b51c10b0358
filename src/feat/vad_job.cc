#include "feat/vad_job.h"

#include <algorithm>

#include "base/log.h"
#include "table/random_access_reader.h"

namespace timbre {

void DetectVoiceInTable(const VadOptions& options, bool omit_unvoiced, const JobOptions& job,
                        const std::string& feats_rspecifier, const std::string& vad_wspecifier,
                        const std::string& counts_wspecifier) {
  TableReader<Matrix> reader(feats_rspecifier);
  TableWriter writer(vad_wspecifier);
  OptionalTableWriter counts(counts_wspecifier);
  bool any_speech = false;
  ForEachItem(
      reader, job, [&](const std::string&, const Matrix& features) { return DetectVoice(features, options); },
      [&](const std::string& key, const Vector& voiced) {
        const bool has_speech = std::ranges::find(voiced, 1.0F) != voiced.end();
        if (!has_speech) Warn("{}: no speech: no frame is voiced", Quote(key));
        if (has_speech || !omit_unvoiced) writer.Write(key, voiced);
        counts.Write(key, static_cast<int32_t>(std::ranges::count(voiced, 1.0F)));
        any_speech |= has_speech;
      });
  if (!any_speech)
    throw Error("no speech in any utterance. The features' first column must be log energy, as in MFCCs");
  writer.Commit();
  counts.Commit();
}

void SelectVoicedFramesInTable(JobOptions options, const std::string& feats_rspecifier,
                               const std::string& vad_rspecifier, const std::string& feats_wspecifier) {
  TableReader<Matrix> reader(feats_rspecifier);
  RandomAccessReader<Vector> decisions(vad_rspecifier);
  TableWriter writer(feats_wspecifier);
  options.skip_bad |= decisions.Permissive();
  TableJob job(options, reader.Specifier(), CountItems(reader.Specifier()));
  while (auto item = reader.Next()) {
    job.Add(item->key, item->where,
            [&, key = item->key, features = std::move(item->load), voiced = decisions.Loader(item->key)] {
              return [&, key, selected = SelectVoicedFrames(features(), voiced())] { writer.Write(key, selected); };
            });
  }
  job.Finish();
  decisions.Close();
  writer.Commit();
}

}  // namespace timbre
