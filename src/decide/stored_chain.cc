#include "decide/stored_chain.h"

#include "base/json.h"
#include "base/log.h"

namespace timbre {

namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kVersionKey = "timbre_chain_version";

template <class Real>
Tensor TensorOf(const BasicMatrix<Real>& matrix) {
  return {{matrix.Rows(), matrix.Cols()}, {matrix.Values().begin(), matrix.Values().end()}};
}

template <class Real>
Tensor TensorOf(const std::vector<Real>& values) {
  return {{std::ssize(values)}, {values.begin(), values.end()}};
}

// Empty if it is absent.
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

}  // namespace

std::optional<StoredChain> StoredChain::Of(const Model& model) {
  if (model.chain.empty()) return std::nullopt;
  StoredChain stored;
  const TensorMap& tensors = model.chain_tensors;
  const auto use = [&](const json::value& root) {
    if (root.at("fingerprint").as_string() != IdentityOf(model))
      throw Error("it was fitted to other weights, or another front end. Run nnet-deploy again");
    ScoringChain& chain = stored.chain;
    chain.scorer.projection = {ValuesIn<float>(tensors, "mean"), MatrixIn<float>(tensors, "transform"), Length::kOne};
    if (root.at("scoring").as_string() == "plda") {
      chain.scorer.projection.length = Length::kRootOfDim;
      chain.scorer.plda = {ValuesIn<double>(tensors, "plda.mean"), MatrixIn<double>(tensors, "plda.transform"),
                           ValuesIn<double>(tensors, "plda.psi")};
      chain.scorer.plda->Validate();
    }
    chain.cohort = MatrixIn<float>(tensors, "cohort");
    chain.cohort_top = root.at("cohort_top").to_number<uint32_t>();
    chain.calibration = Calibration::FromJson(json::serialize(root.at("calibration")));
    if (chain.calibration->weights.size() != 1) throw Error("it is damaged: its calibration is not of one system");
    chain.threshold = root.at("threshold").to_number<double>();
    chain.usual_length = root.at("usual_length").to_number<double>();
    stored.extraction = json::value_to<Settings>(root.at("extraction"));
    stored.false_accept_rate = root.at("false_accept_rate").to_number<double>();
  };
  WithContext("the model's scoring chain",
              [&] { ReadVersionedJson(model.chain, kVersionKey, kFormatVersion, "a chain", use); });
  return stored;
}

void StoredChain::WarnOfVoiceActivity() const {
  if (!extraction.contains("vad") || extraction.at("vad") != "true") return;
  std::string flags;
  for (const auto& [name, value] : extraction) flags += Format(" --{}={}", name, value);
  Warn("the chain holds only for embeddings that were extracted with{}", flags);
}

void StoredChain::AttachTo(Model& model) const {
  const auto& [projection, plda, unused] = chain.scorer;
  model.chain = json::serialize(json::object{{kVersionKey, kFormatVersion},
                                             {"fingerprint", IdentityOf(model)},
                                             {"extraction", json::value_from(extraction)},
                                             {"scoring", plda ? "plda" : "cosine"},
                                             {"cohort_top", chain.cohort_top},
                                             {"calibration", ParseJson(chain.calibration->ToJson())},
                                             {"threshold", *chain.threshold},
                                             {"usual_length", chain.usual_length},
                                             {"false_accept_rate", false_accept_rate}});
  model.chain_tensors = {{"mean", TensorOf(projection.mean)},
                         {"transform", TensorOf(projection.matrix)},
                         {"cohort", TensorOf(chain.cohort)}};
  if (plda) {
    model.chain_tensors.insert({{"plda.mean", TensorOf(plda->mean)},
                                {"plda.transform", TensorOf(plda->transform)},
                                {"plda.psi", TensorOf(plda->psi)}});
  }
  std::erase_if(model.chain_tensors, [](const auto& entry) { return entry.second.values.empty(); });
}

}  // namespace timbre
