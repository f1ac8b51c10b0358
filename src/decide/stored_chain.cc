#include "decide/stored_chain.h"

#include "base/json.h"
#include "base/log.h"

namespace timbre {

namespace {

constexpr int kChainVersion = 2;
constexpr const char* kChainVersionKey = "timbre_chain_version";

template <class Real>
Tensor TensorOf(const BasicMatrix<Real>& matrix) {
  return {{matrix.Rows(), matrix.Cols()}, {matrix.Values().begin(), matrix.Values().end()}};
}

template <class Real>
Tensor TensorOf(const std::vector<Real>& values) {
  return {{std::ssize(values)}, {values.begin(), values.end()}};
}

// Returns an empty vector if the tensor is absent.
template <class Real>
std::vector<Real> ValuesIn(const TensorMap& tensors, const std::string& name) {
  if (!tensors.contains(name)) return {};
  return {tensors.at(name).values.begin(), tensors.at(name).values.end()};
}

template <class Real>
BasicMatrix<Real> MatrixIn(const TensorMap& tensors, const std::string& name) {
  if (!tensors.contains(name)) return {};
  const std::vector<int64_t>& shape = tensors.at(name).shape;
  if (shape.size() != 2) throw Error("it is damaged: its {} is no matrix", name);
  return {shape[0], shape[1], ValuesIn<Real>(tensors, name)};
}

// The names of the chain's tensors start with `prefix`.
ScoringChain ReadChain(const json::value& root, int version, const TensorMap& tensors, const std::string& prefix) {
  ScoringChain chain;
  chain.scorer.projection = {ValuesIn<float>(tensors, prefix + "mean"), MatrixIn<float>(tensors, prefix + "transform"),
                             Length::kOne};
  if (root.at("scoring").as_string() == "plda") {
    chain.scorer.projection.length = Length::kRootOfDim;
    chain.scorer.plda = {ValuesIn<double>(tensors, prefix + "plda.mean"),
                         MatrixIn<double>(tensors, prefix + "plda.transform"),
                         ValuesIn<double>(tensors, prefix + "plda.psi")};
    chain.scorer.plda->Validate();
  }
  chain.cohort = MatrixIn<float>(tensors, prefix + "cohort");
  chain.cohort_top = root.at("cohort_top").to_number<uint32_t>();
  chain.calibration = Calibration::FromJson(json::serialize(root.at("calibration")));
  if (chain.calibration->weights.size() != 1) throw Error("it is damaged: its calibration is not of one system");
  chain.threshold = root.at("threshold").to_number<double>();
  if (version == 1) return chain;
  const std::string scoring(root.at("scoring").as_string());
  if (scoring != "cosine" && scoring != "plda" && scoring != "distance")
    throw Error("its scoring {} is unknown. It may be of a later release", Quote(scoring));
  chain.by_distance = scoring == "distance";
  if (chain.by_distance) chain.scorer.projection.length = Length::kKeep;
  chain.wideband_detector = ValuesIn<float>(tensors, prefix + "wideband");
  chain.margins = {};
  for (size_t band = 0; band < kNumBands; ++band) {
    if (const json::value* margin = root.at("margins").as_object().if_contains(kBandNames.at(band)))
      chain.margins.at(band) = margin->to_number<double>();
  }
  if (const json::value* guard = root.as_object().if_contains("guard"))
    chain.guard = std::make_shared<const ScoringChain>(ReadChain(*guard, version, tensors, prefix + "guard."));
  return chain;
}

json::object WriteChain(const ScoringChain& chain, TensorMap& tensors, const std::string& prefix) {
  const auto& [projection, plda, unused] = chain.scorer;
  tensors.insert({{prefix + "mean", TensorOf(projection.mean)},
                  {prefix + "transform", TensorOf(projection.matrix)},
                  {prefix + "cohort", TensorOf(chain.cohort)},
                  {prefix + "wideband", TensorOf(chain.wideband_detector)}});
  if (plda) {
    tensors.insert({{prefix + "plda.mean", TensorOf(plda->mean)},
                    {prefix + "plda.transform", TensorOf(plda->transform)},
                    {prefix + "plda.psi", TensorOf(plda->psi)}});
  }
  json::object margins;
  for (size_t band = 0; band < kNumBands; ++band) {
    if (const std::optional<double>& margin = chain.margins.at(band)) margins[kBandNames.at(band)] = *margin;
  }
  const char* scoring = chain.by_distance ? "distance" : "cosine";
  json::object root = {{"scoring", plda ? "plda" : scoring},
                       {"cohort_top", chain.cohort_top},
                       {"calibration", ParseJson(chain.calibration->ToJson())},
                       {"threshold", *chain.threshold},
                       {"margins", margins}};
  if (chain.guard) root["guard"] = WriteChain(*chain.guard, tensors, prefix + "guard.");
  return root;
}

}  // namespace

ScoringChain ChainOf(const ListedModel& listed) {
  const json::value root = ParseJson(listed.chain);
  return ReadChain(root, root.at(kChainVersionKey).to_number<int>(), listed.chain_tensors, "");
}

std::optional<StoredChain> StoredChain::Of(const Model& model) {
  if (model.chain.empty()) return std::nullopt;
  StoredChain stored;
  const auto use = [&](const json::value& root) {
    const std::string identity = IdentityOf(model);
    if (root.at("fingerprint").as_string() != identity)
      throw Error("it was fitted to other weights, or another front end. Run nnet-deploy again");
    ScoringChain& chain = stored.chain;
    const int version = root.at(kChainVersionKey).to_number<int>();
    chain = ReadChain(root, version, model.chain_tensors, "");
    chain.usual_length = root.at("usual_length").to_number<double>();
    const auto extraction = json::value_to<Settings>(root.at("extraction"));
    if (!extraction.contains("position")) throw Error("it is damaged: it names no position");
    chain.origin = {identity, IdentityOf(model.graph, extraction.at("position")), model.teacher, extraction};
    stored.false_accept_rate = root.at("false_accept_rate").to_number<double>();
    if (const json::value* count = root.as_object().if_contains("training_speakers"))
      stored.training_speakers = count->to_number<int64_t>();
    if (const json::value* matched = root.as_object().if_contains("matched_audio"))
      stored.matched_audio = matched->as_bool();
    if (version > 1) return;
    stored.matched_audio = true;
    // A version 1 chain was fitted without degraded copies, so it is valid only for its front end's full bandwidth.
    if (model.front_end.features.sample_frequency > 8000) chain.margins[kNarrow].reset();
    chain.margins[kMuffled].reset();
    if (FirstMention("chain 1"))
      Warn(
          "the model's threshold is of an earlier release, and holds only for audio like its calibration. Run "
          "nnet-deploy again");
  };
  WithContext("the model's scoring chain",
              [&] { ReadVersionedJson(model.chain, kChainVersionKey, kChainVersion, "a chain", use); });
  return stored;
}

void StoredChain::AttachTo(Model& model) const {
  model.chain_tensors.clear();
  json::object root = {{kChainVersionKey, kChainVersion},
                       {"fingerprint", IdentityOf(model)},
                       {"extraction", json::value_from(chain.origin->extraction)},
                       {"usual_length", chain.usual_length},
                       {"false_accept_rate", false_accept_rate},
                       {"training_speakers", training_speakers},
                       {"matched_audio", matched_audio}};
  for (const auto& entry : WriteChain(chain, model.chain_tensors, "")) root.insert(entry);
  model.chain = json::serialize(root);
  std::erase_if(model.chain_tensors, [](const auto& entry) { return entry.second.values.empty(); });
}

}  // namespace timbre
