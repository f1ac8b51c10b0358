#include "decide/gallery.h"

#include <cmath>

#include "base/json.h"
#include "base/log.h"

namespace timbre {

namespace {

constexpr int kGalleryVersion = 2;
constexpr const char* kGalleryVersionKey = "timbre_gallery_version";

Gallery FromFile(Safetensors file) {
  Gallery gallery;
  const Tensor& embeddings = file.tensors["embeddings"];
  const Vector& seconds = file.tensors["seconds"].values;
  Vector& bandwidths = file.tensors["bandwidths"].values;
  const auto use = [&](const json::value& root) {
    gallery.origin.weights = root.at("fingerprint").as_string();
    gallery.origin.extraction = json::value_to<Settings>(root.at("extraction"));
    const json::array& entries = root.at("utterances").as_array();
    if (root.at(kGalleryVersionKey) == 1) {
      bandwidths.resize(entries.size());
    } else {
      gallery.origin.graph = root.at("graph").as_string();
    }
    if (embeddings.shape.size() != 2 || embeddings.shape[0] != std::ssize(entries) ||
        seconds.size() != entries.size() || bandwidths.size() != entries.size())
      throw Error("it is damaged: its embeddings do not fit its names");
    const Matrix rows(embeddings.shape[0], embeddings.shape[1], embeddings.values);
    for (int64_t row = 0; row < rows.Rows(); ++row) {
      const auto [speaker, key] = json::value_to<std::pair<std::string, std::string>>(entries[row]);
      gallery.speakers[speaker][key] = {{rows.Row(row).begin(), rows.Row(row).end()}, seconds[row], bandwidths[row]};
    }
  };
  ReadVersionedJson(file.metadata["gallery"], kGalleryVersionKey, kGalleryVersion, "a gallery", use);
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
  const json::object root = {{kGalleryVersionKey, kGalleryVersion},
                             {"fingerprint", origin.weights},
                             {"graph", origin.graph},
                             {"extraction", json::value_from(origin.extraction)},
                             {"utterances", entries}};
  Safetensors{{{"gallery", json::serialize(root)}},
              {{"embeddings", {{all.Size(), all.Rows().Cols()}, all.values}},
               {"seconds", {{all.Size()}, {all.seconds.begin(), all.seconds.end()}}},
               {"bandwidths", {{all.Size()}, {all.bandwidths_hz.begin(), all.bandwidths_hz.end()}}}}}
      .Write(wxfilename, {}, Output::Readers::kOwner);
}

void Gallery::RequireModel(const Verifier& verifier, bool of_windows) const {
  const Origin& given = verifier.EmbeddingOrigin();
  Settings own = of_windows ? Settings{{"position", given.extraction.at("position")}} : given.extraction;
  if (given.IsStudentOf(origin)) {
    own.erase("position");
  } else if (given.weights != origin.weights) {
    throw Error(
        "it was enrolled with the model {}, and this one is {}, not a declared student of it. Use that model, or "
        "enrol again",
        origin.weights, given.weights);
  }
  if (const auto differences = Differences(origin.extraction, own); !differences.empty())
    throw Error("it was enrolled with other options ({}). Use the same", Join(differences, "; "));
  if (!given.DescribeMismatch(origin).empty())
    throw Error("it was enrolled with a model of the same weights but another graph. Use that model, or enrol again");
  for (const auto& [speaker, prints] : speakers) {
    if (const int64_t dim = std::ssize(prints.begin()->second.embedding); dim != verifier.Network().Dim())
      throw Error("its embeddings have {} dimensions, and the model's {}. Check --position", dim,
                  verifier.Network().Dim());
  }
}

SpeakerIdentifier::SpeakerIdentifier(const Verifier& verifier, const std::string& gallery_rxfilename,
                                     std::optional<double> threshold, int num_threads, bool of_windows)
    : verifier_(verifier), threshold_(threshold.value_or(INFINITY)), threshold_is_given_(threshold.has_value()) {
  const Gallery gallery = Gallery::Read(gallery_rxfilename);
  WithContext(gallery_rxfilename, [&] { gallery.RequireModel(verifier, of_windows); });
  if (gallery.speakers.empty()) throw Error("{} is empty: it holds no speakers", Quote(gallery_rxfilename));
  if (verifier.HasChain() && !gallery.origin.extraction.contains("detect-speech"))
    Warn("{} holds whole recordings, whose silence or noise raises false accepts. Enrol into a new gallery",
         Quote(gallery_rxfilename));
  Voiceprints all;
  for (const auto& [speaker, prints] : gallery.speakers) {
    for (const auto& [key, print] : prints) {
      speakers_.Add(speaker, all.Size());
      all.Add(key, print);
    }
  }
  enrolled_ = all.PrepareFor(verifier.Chain(), &speakers_, num_threads);
  if (threshold) return;
  if (verifier.HasChain()) {
    // An impostor is compared with all N speakers, so a match needs N times the likelihood ratio.
    threshold_ = *verifier.Chain().threshold + std::log(static_cast<double>(speakers_.Size()));
  } else {
    Warn("the model has no threshold, so nobody gets a name. Use a model from nnet-deploy, or give a threshold");
  }
}

std::vector<SpeakerIdentifier::Match> SpeakerIdentifier::Matches(const std::string& key,
                                                                 const Voiceprint& print) const {
  const ScoringChain& chain = verifier_.Chain();
  Voiceprints one;
  one.Add(key, print);
  const PreparedEmbeddings tested = one.PrepareFor(chain);
  std::vector<Match> matches;
  std::optional<Band> uncovered;
  for (int64_t speaker = 0; speaker < speakers_.Size(); ++speaker) {
    const double score = chain.Score(enrolled_, speaker, tested, 0);
    const bool holds = threshold_is_given_ || chain.ThresholdHolds(enrolled_, speaker, tested, 0);
    if (!holds && score >= threshold_) uncovered = chain.BandOfTrial(enrolled_, speaker, tested, 0);
    matches.push_back({score, holds && score >= threshold_});
  }
  if (uncovered)
    Warn("{} is not named after a speaker that it matches: {}", Quote(key), DescribeUncalibratedBand(*uncovered));
  return matches;
}

}  // namespace timbre
