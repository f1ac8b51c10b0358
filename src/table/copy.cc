#include "table/copy.h"

#include "table/foreign_features.h"

namespace timbre {

namespace {

// Calls `convert(key, object, write)` for each object of a table, or once with an empty key for a single object.
template <class T, class Convert>
void Copy(const CopyOptions& options, const std::string& from, const std::string& to, Convert convert) {
  if (!IsSpecifier(from) && !IsSpecifier(to)) {
    return convert("", WithContext(from, [&] { return ReadObject<T>(from); }),
                   [&](const auto& object) { WriteObject(to, object, options.binary); });
  }
  TableWriter writer(to);
  const std::optional<Origin> origin = ReadTable<T>(from, options.job, [&](const std::string& key, T&& object) {
    convert(key, std::move(object), [&](const auto& result) { writer.Write(key, result); });
  });
  writer.Commit(origin);
}

template <class T>
void CopyMatrices(const CopyFeaturesOptions& options, const std::string& from, const std::string& to) {
  OptionalTableWriter lengths(IsSpecifier(from) ? options.num_frames : "");
  Copy<T>(options.copy, from, to, [&](const std::string& key, const T& object, const auto& write) {
    const auto& matrix = [&]() -> const auto& {
      if constexpr (requires { object.matrix; }) {
        return object.matrix;
      } else {
        return object;
      }
    }();
    lengths.Write(key, static_cast<int32_t>(matrix.Rows()));
    if constexpr (std::is_same_v<decltype(matrix), const Matrix&>) {
      if (options.compress)
        return write(CompressedMatrix{matrix, static_cast<Compression>(options.compression_method)});
    }
    write(matrix);
  });
  lengths.Commit();
}

template <class Real>
void CopyVectorsOf(const CopyVectorsOptions& options, const std::string& from, const std::string& to) {
  Copy<std::vector<Real>>(options.copy, from, to, [&](const std::string&, std::vector<Real> vector, const auto& write) {
    if (options.change_dim >= 0) vector.resize(options.change_dim);
    for (Real& value : vector) value *= static_cast<Real>(options.scale);
    write(vector);
  });
}

}  // namespace

void CopyOptions::Register(Options& options) {
  options.Add("binary", &binary, "Write a single object in binary; for a table, the wspecifier decides");
  options.Add("double", &double_precision, "Read and write 64-bit values");
  job.Register(options);
}

void CopyFeaturesOptions::Register(Options& options) {
  options.Add("compress", &compress, "Write compressed matrices");
  options.Add("compression-method", &compression_method,
              "1 by size; 2 a byte, by column; 3 two bytes; 4 int16; 5 a byte; 6 uint8; 7 a byte for 0 to 1", {1, 7});
  options.Add("htk-in", &htk_in, "Read HTK features");
  options.Add("sphinx-in", &sphinx_in, "Read Sphinx features");
  options.Add("write-num-frames", &num_frames, "Wspecifier for each item's number of frames");
  copy.Register(options);
}

void CopyVectorsOptions::Register(Options& options) {
  options.Add("change-dim", &change_dim, "Cut each vector, or pad it with zeros, to this size; -1 leaves it", {-1});
  options.Add("scale", &scale, "Multiply each vector by this");
  copy.Register(options);
}

void CopyFeatures(const CopyFeaturesOptions& options, const std::string& from, const std::string& to) {
  if (options.copy.double_precision) {
    if (options.compress || options.htk_in || options.sphinx_in)
      throw UsageError("--double does not go with --compress, --htk-in or --sphinx-in");
    return CopyMatrices<BasicMatrix<double>>(options, from, to);
  }
  if (options.htk_in) return CopyMatrices<HtkFeatures>(options, from, to);
  if (options.sphinx_in) return CopyMatrices<SphinxFeatures>(options, from, to);
  CopyMatrices<Matrix>(options, from, to);
}

void CopyVectors(const CopyVectorsOptions& options, const std::string& from, const std::string& to) {
  if (options.copy.double_precision) return CopyVectorsOf<double>(options, from, to);
  CopyVectorsOf<float>(options, from, to);
}

}  // namespace timbre
