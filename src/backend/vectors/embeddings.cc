#include "backend/vectors/embeddings.h"

#include <algorithm>
#include <filesystem>

#include "base/log.h"

namespace timbre {

namespace {

void ReportAbsent(const Script& spk2utt, const std::vector<std::string>& absent, size_t found,
                  const JobOptions& options) {
  if (absent.empty()) return;
  const std::string what =
      Format("{}: there is no vector for {}", spk2utt.Name(), CountAndFirst(absent, "its utterances"));
  if (!options.skip_bad) throw Error("{}. Extract them, or remove them from it", what);
  if (found == 0 || absent.size() > options.max_bad_fraction * (absent.size() + found))
    throw Error("{}, more than --max-bad-fraction={} allows", what, options.max_bad_fraction);
  Warn("{}. Going on without them", what);
}

// Calls `use(speaker, utterance)` for each utterance.
template <class Use>
void ForEachListed(const Script& spk2utt, Use use) {
  KeyIndex seen;
  if (spk2utt.Lines().empty()) throw Error("{} is empty: it holds no speakers", Quote(spk2utt.Name()));
  for (const ScriptLine& line : spk2utt.Lines()) {
    for (const std::string_view utterance : Split(line.value)) {
      if (const int64_t before = seen.Size(); seen.Add(utterance) < before) {
        throw Error("{}: the utterance {} stands twice. A line is a speaker, then its utterances, as in spk2utt",
                    spk2utt.Where(line), Quote(utterance));
      }
      use(line.key, utterance);
    }
  }
}

}  // namespace

void VectorSum::Add(std::span<const float> values) {
  sums.resize(values.size());
  std::ranges::transform(sums, values, sums.begin(), std::plus());
  ++count;
}

Vector VectorSum::Mean() const {
  Vector mean(sums.size());
  std::ranges::transform(sums, mean.begin(), [&](double sum) { return static_cast<float>(sum / count); });
  return mean;
}

void SameDimension::Check(const std::string& name, int64_t dim) {
  if (dim == 0) throw Error("{} is an empty vector", name);
  if (first_name_.empty()) {
    first_name_ = name;
    dim_ = dim;
  }
  if (dim != dim_)
    throw Error("{} has dimension {}, but {} has {}. Use one model for both", name, dim, first_name_, dim_);
}

void RequireSameDimension(const std::string& name, int64_t dim, const std::string& other_name, int64_t other_dim) {
  SameDimension dimension;
  dimension.Check(name, dim);
  dimension.Check(other_name, other_dim);
}

std::string CountAndFirst(const std::vector<std::string>& keys, std::string_view what) {
  std::vector<std::string> first(std::min<size_t>(keys.size(), 5));
  std::transform(keys.begin(), keys.begin() + std::ssize(first), first.begin(), Quote);
  return Format("{} of {}, first {}", keys.size(), what, Join(first));
}

Embeddings Embeddings::Read(const std::string& rspecifier, const JobOptions& options) {
  JobOptions in_order = options;
  in_order.num_threads = 1;
  SameDimension dimension;
  KeyIndex keys;
  Vector values;
  // The archive's size bounds the number of floats, and reserved memory costs nothing until it is used.
  std::error_code not_a_file;
  const uintmax_t bytes = std::filesystem::file_size(Rspecifier::Parse(rspecifier).rxfilename, not_a_file);
  if (!not_a_file) values.reserve(bytes / sizeof(float));
  std::optional<Origin> origin =
      ReadTable<Vector>(rspecifier, in_order, [&](const std::string& key, const Vector& vector) {
        dimension.Check(Quote(key), std::ssize(vector));
        if (const int64_t before = keys.Size(); keys.Add(key) < before)
          throw Error("{}: the key {} stands twice. Remove one of them", rspecifier, Quote(key));
        values.insert(values.end(), vector.begin(), vector.end());
      });
  const int64_t count = keys.Size();
  const int64_t dim = std::ssize(values) / count;
  return {std::move(keys), {count, dim, std::move(values)}, std::move(origin)};
}

Embeddings Embeddings::ReadWanted(const std::string& rspecifier, KeyIndex wanted, std::string_view whose) {
  Embeddings table{std::move(wanted)};
  std::vector<bool> found(table.keys.Size());
  SameDimension dimension;
  TableReader<Vector> reader(rspecifier);
  while (const auto item = reader.Next()) {
    const int32_t row = table.keys.Find(item->key);
    if (row < 0) continue;
    try {
      if (found[row]) throw Error("the key stands twice. Remove one of them");
      found[row] = true;
      const Vector vector = item->load();
      if (vector.empty() || std::ssize(vector) != table.rows.Cols()) {
        dimension.Check(Quote(item->key), std::ssize(vector));
        table.rows = Matrix(table.keys.Size(), std::ssize(vector));
      }
      std::ranges::copy(vector, table.rows.Row(row).begin());
    } catch (const Error& error) {
      throw Error("{}: {}: {}", item->where, Quote(item->key), error.what());
    }
  }
  table.origin = reader.KnownOrigin();
  std::vector<std::string> missing;
  for (size_t row = 0; row < found.size(); ++row) {
    if (!found[row]) missing.push_back(table.keys.Keys()[row]);
  }
  if (missing.empty()) return table;
  throw Error("{} has no embedding for {}. Extract them, or remove their lines", Quote(rspecifier),
              CountAndFirst(missing, whose));
}

Script ReadList(const std::string& name) {
  return Script(IsSpecifier(name) ? Rspecifier::Parse(name).rxfilename : name);
}

double NumberOf(const Script& list, std::string_view key) {
  const ScriptLine* line = list.Find(key);
  if (line == nullptr) throw Error("{} has no line for {}. Add one", Quote(list.Name()), Quote(key));
  return WithContext(list.Where(*line), [&] { return ParseNumber<double>(line->value); });
}

void Groups::Add(std::string_view name, int64_t row) {
  const int32_t group = names.Add(name);
  members.resize(names.Size());
  members[group].push_back(row);
}

Groups Groups::FromUtt2Spk(const Script& utt2spk, const KeyIndex& keys) {
  Groups groups;
  std::vector<std::string> unlabelled;
  for (int64_t row = 0; row < keys.Size(); ++row) {
    const ScriptLine* line = utt2spk.Find(keys.Keys()[row]);
    if (line == nullptr) {
      unlabelled.push_back(keys.Keys()[row]);
    } else if (line->value.find_first_of(kWhitespace) != std::string_view::npos) {
      throw Error("{}: a line is an utterance and one word, as in utt2spk", utt2spk.Where(*line));
    } else {
      groups.Add(line->value, row);
    }
  }
  if (unlabelled.empty()) return groups;
  throw Error("{} has no line for {}. Add them", Quote(utt2spk.Name()), CountAndFirst(unlabelled, "the utterances"));
}

Groups Groups::FromSpk2Utt(const Script& spk2utt, const KeyIndex& keys, const JobOptions& options) {
  Groups groups;
  std::vector<std::string> absent;
  size_t found = 0;
  ForEachListed(spk2utt, [&](std::string_view speaker, std::string_view utterance) {
    const int32_t row = keys.Find(utterance);
    row < 0 ? absent.push_back(std::string(utterance)) : groups.Add(speaker, row);
    found += row < 0 ? 0 : 1;
  });
  ReportAbsent(spk2utt, absent, found, options);
  return groups;
}

Matrix GroupMeans(const Matrix& rows, const Groups& groups) {
  Matrix means(groups.Size(), rows.Cols());
  for (int64_t group = 0; group < groups.Size(); ++group) {
    VectorSum sum;
    for (const int64_t row : groups.members[group]) sum.Add(rows.Row(row));
    std::ranges::copy(sum.Mean(), means.Row(group).begin());
  }
  return means;
}

Vector MeanOfRows(const Matrix& rows) {
  VectorSum sum;
  for (int64_t row = 0; row < rows.Rows(); ++row) sum.Add(rows.Row(row));
  return sum.Mean();
}

Vector MeanOfTable(const std::string& rspecifier, const JobOptions& options) {
  SameDimension dimension;
  VectorSum sum;
  ReadTable<Vector>(rspecifier, options, [&](const std::string& key, const Vector& vector) {
    dimension.Check(Quote(key), std::ssize(vector));
    sum.Add(vector);
  });
  return sum.Mean();
}

void WriteSpeakerMeans(const Script& spk2utt, const std::string& rspecifier, const std::string& wspecifier,
                       const std::string& counts_wspecifier, const JobOptions& options) {
  KeyIndex speakers;
  KeyIndex utterances;
  std::vector<int32_t> speaker_of;  // By utterance; -1 once the utterance's vector has been added.
  ForEachListed(spk2utt, [&](std::string_view speaker, std::string_view utterance) {
    utterances.Add(utterance);
    speaker_of.push_back(speakers.Add(speaker));
  });
  SameDimension dimension;
  std::vector<VectorSum> sums(speakers.Size());
  const std::optional<Origin> origin =
      ReadTable<Vector>(rspecifier, options, [&](const std::string& key, const Vector& vector) {
        const int32_t number = utterances.Find(key);
        if (number < 0) return;
        if (speaker_of[number] < 0)
          throw Error("{}: the key {} stands twice. Remove one of them", rspecifier, Quote(key));
        dimension.Check(Quote(key), std::ssize(vector));
        sums[std::exchange(speaker_of[number], -1)].Add(vector);
      });
  std::vector<std::string> absent;
  for (size_t i = 0; i < speaker_of.size(); ++i) {
    if (speaker_of[i] >= 0) absent.push_back(utterances.Keys()[i]);
  }
  ReportAbsent(spk2utt, absent, speaker_of.size() - absent.size(), options);

  TableWriter means(wspecifier);
  OptionalTableWriter counts(counts_wspecifier);
  for (size_t i = 0; i < sums.size(); ++i) {
    if (sums[i].count == 0) continue;
    means.Write(speakers.Keys()[i], sums[i].Mean());
    counts.Write(speakers.Keys()[i], sums[i].count);
  }
  means.Commit(origin);
  counts.Commit();
}

}  // namespace timbre
