#include "table/origin.h"

#include <filesystem>

#include "base/input.h"
#include "base/json.h"
#include "base/output.h"
#include "base/random.h"
#include "base/text.h"

namespace timbre {

namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kVersionKey = "timbre_origin_version";
constexpr const char* kSuffix = ".origin";
constexpr size_t kMostHashedBytes = 16384;

std::string HashOf(std::string_view bytes) { return Format("{:016x}", StableHash(bytes)); }

}  // namespace

std::string Origin::DescribeMismatch(const Origin& other) const {
  if (IsStudentOf(other) || other.IsStudentOf(*this)) return {};
  if (weights != other.weights) return Format("their fingerprints are {} and {}", weights, other.weights);
  if (graph.empty() || other.graph.empty() || graph == other.graph) return {};
  return "they have the same weights, but another graph or --position";
}

void Origin::RequireSameNetwork(const std::string& name, const Origin& other, const std::string& other_name) const {
  if (const std::string mismatch = DescribeMismatch(other); !mismatch.empty())
    throw Error("{} and {} are of different networks: {}. Extract the embeddings with one model", name, other_name,
                mismatch);
}

std::optional<Origin> Origin::ReadBeside(const std::string& archive) {
  const std::string path = archive + kSuffix;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  std::optional<Origin> origin;
  const auto use = [&](const json::value& root) {
    const size_t count = std::min(root.at("hashed_bytes").to_number<size_t>(), kMostHashedBytes);
    if (root.at("hash").as_string() != HashOf(Input::OpenFile(archive).Peek(count))) return;
    const auto text = [&](const char* key) { return json::value_to<std::string>(root.at(key)); };
    origin = {text("fingerprint"), text("graph"), text("teacher"), json::value_to<Settings>(root.at("extraction"))};
  };
  try {
    ReadVersionedJson(Input::OpenFile(path).ReadRest(), kVersionKey, kFormatVersion, "a record", use);
  } catch (const Error& error) {
    throw Error("{}: {}. Delete it, or extract the embeddings again", Quote(path), error.what());
  }
  return origin;
}

void Origin::WriteBeside(const std::string& archive) const {
  Input input = Input::OpenFile(archive);
  const std::string_view start = input.Peek(kMostHashedBytes);
  const json::object root = {{kVersionKey, kFormatVersion},
                             {"fingerprint", weights},
                             {"graph", graph},
                             {"teacher", teacher},
                             {"extraction", json::value_from(extraction)},
                             {"hashed_bytes", start.size()},
                             {"hash", HashOf(start)}};
  WriteWholeFile(archive + kSuffix, json::serialize(root) + "\n");
}

void TableOrigin::Add(std::string_view source) {
  if (const size_t colon = source.find_last_not_of("0123456789"); colon < source.size() && source[colon] == ':')
    source = source.substr(0, colon);
  if (archives_.contains(source)) return;
  const std::string& archive = *archives_.emplace(source).first;
  const std::optional<Origin> origin = archive.empty() ? std::nullopt : Origin::ReadBeside(archive);
  is_all_speech_ &= origin && origin->extraction.contains("detect-speech");
  if (origin && !origin_) {
    origin_ = origin;
    first_archive_ = archive;
  }
  if (origin_ && !is_all_speech_) origin_->extraction.erase("detect-speech");
  if (!origin) return;
  if (origin->extraction.contains("transformed")) origin_->extraction["transformed"] = "true";
  origin_->RequireSameNetwork(Quote(first_archive_), *origin, Quote(archive));
}

}  // namespace timbre
