#include "decide/gallery.h"

#include <cmath>

#include "base/json.h"
#include "base/log.h"

namespace timbre {

namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kVersionKey = "timbre_gallery_version";

Gallery FromFile(Safetensors file) {
  Gallery gallery;
  const Tensor& embeddings = file.tensors["embeddings"];
  const Vector& seconds = file.tensors["seconds"].values;
  ReadVersionedJson(file.metadata["gallery"], kVersionKey, kFormatVersion, "a gallery", [&](const json::value& root) {
    gallery.identity = root.at("fingerprint").as_string();
    gallery.extraction = json::value_to<Settings>(root.at("extraction"));
    const json::array& entries = root.at("utterances").as_array();
    if (embeddings.shape.size() != 2 || embeddings.shape[0] != std::ssize(entries) || seconds.size() != entries.size())
      throw Error("it is damaged: its embeddings do not fit its names");
    const Matrix rows(embeddings.shape[0], embeddings.shape[1], embeddings.values);
    for (int64_t row = 0; row < rows.Rows(); ++row) {
      const auto [speaker, key] = json::value_to<std::pair<std::string, std::string>>(entries[row]);
      gallery.speakers[speaker][key] = {{rows.Row(row).begin(), rows.Row(row).end()}, seconds[row]};
    }
  });
  return gallery;
}

}  // namespace

Gallery Gallery::Read(const std::string& rxfilename) {
  Input input(rxfilename);
  return WithContext(input.Name(), [&] {
    if (!SafetensorsHeader::IsNext(input)) throw Error("it is not a gallery. enroll-speakers makes one");
    return FromFile(Safetensors::Read(input));
  });
}

void Gallery::Write(const std::string& wxfilename) const {
  json::array entries;
  Voiceprints all;
  for (const auto& [speaker, prints] : speakers) {
    for (const auto& [key, print] : prints) {
      entries.emplace_back(json::array{speaker, key});
      all.Add(key, print);
    }
  }
  const json::object root = {{kVersionKey, kFormatVersion},
                             {"fingerprint", identity},
                             {"extraction", json::value_from(extraction)},
                             {"utterances", entries}};
  Safetensors{{{"gallery", json::serialize(root)}},
              {{"embeddings", {{all.Size(), all.Rows().Cols()}, all.values}},
               {"seconds", {{all.Size()}, {all.seconds.begin(), all.seconds.end()}}}}}
      .Write(wxfilename);
}

void Gallery::RequireModel(const Model& model, const Judge& judge, bool of_windows) const {
  Settings own = of_windows ? Settings{{"position", judge.Extraction().at("position")}} : judge.Extraction();
  if (const std::string given = IdentityOf(model); given != identity) {
    if (model.teacher != identity) {
      throw Error(
          "it was enrolled with the model {}, and this one is {}, not a declared student of it. Use that model, or "
          "enrol again",
          identity, given);
    }
    own.erase("position");
  }
  if (const auto differences = Differences(extraction, own); !differences.empty())
    throw Error("it was enrolled with other options ({}). Use the same", Join(differences, "; "));
  for (const auto& [speaker, prints] : speakers) {
    if (const int64_t dim = std::ssize(prints.begin()->second.embedding); dim != judge.Network().Dim())
      throw Error("its embeddings have {} dimensions, and the model's {}. Check --position", dim,
                  judge.Network().Dim());
  }
}

Identifier::Identifier(const Judge& judge, const Model& model, const std::string& gallery_rxfilename,
                       std::optional<double> threshold, int num_threads, bool of_windows)
    : judge_(judge), threshold_(threshold.value_or(-INFINITY)) {
  const Gallery gallery = Gallery::Read(gallery_rxfilename);
  WithContext(gallery_rxfilename, [&] { gallery.RequireModel(model, judge, of_windows); });
  if (gallery.speakers.empty()) throw Error("{} is empty: it holds no speakers", Quote(gallery_rxfilename));
  Voiceprints all;
  for (const auto& [speaker, prints] : gallery.speakers) {
    for (const auto& [key, print] : prints) {
      speakers_.Add(speaker, all.Size());
      all.Add(key, print);
    }
  }
  enrolled_ =
      judge.Chain().Prepare(all.Rows(), all.keys, {.speakers = &speakers_, .seconds = all.seconds}, num_threads);
  if (threshold) return;
  if (judge.HasChain()) {
    // A stranger gets a try at each speaker, so each needs that many times the odds.
    threshold_ = *judge.Chain().threshold + std::log(static_cast<double>(speakers_.Size()));
  } else {
    Warn(
        "the model has no threshold, so nobody is unknown: strangers get the nearest name. Use deploy.mdl, or give a "
        "threshold");
  }
}

std::vector<double> Identifier::Scores(const std::string& key, const Voiceprint& print) const {
  Voiceprints one;
  one.Add(key, print);
  const Side tested = judge_.Prepare(one);
  std::vector<double> scores;
  for (int64_t speaker = 0; speaker < speakers_.Size(); ++speaker)
    scores.push_back(judge_.Chain().Score(enrolled_, speaker, tested, 0));
  return scores;
}

}  // namespace timbre
