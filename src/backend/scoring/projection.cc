#include "backend/scoring/projection.h"

#include <algorithm>
#include <cmath>

#include "backend/vectors/cosine.h"
#include "backend/vectors/products.h"

namespace timbre {

namespace {

// A Projection with its matrix packed, for embeddings of one dimension.
class Projector {
 public:
  Projector(const Projection& projection, int64_t dim, const std::string& name)
      : projection_(projection),
        dim_(dim),
        matrix_(BasicMatrix<double>(projection.matrix.Rows(), projection.matrix.Cols(),
                                    {projection.matrix.Values().begin(), projection.matrix.Values().end()})) {
    SameDimension dimension;
    if (!projection.mean.empty()) dimension.Check("the mean", std::ssize(projection.mean));
    dimension.Check(Quote(name), dim);
    if (const int64_t cols = projection.matrix.Cols(); cols > 0 && cols != dim && cols != dim + 1)
      throw Error("{} has dimension {}, but the transform has {} columns. Use one model for both", Quote(name), dim,
                  cols);
  }

  int64_t Dim() const { return projection_.matrix.Rows() > 0 ? projection_.matrix.Rows() : dim_; }

  // With no matrix, `to` may be `from`.
  void CenterAndTransform(const float* from, int64_t count, float* to) const {
    const int64_t width = std::max(dim_, projection_.matrix.Cols());
    std::vector<double> centred(count * width, 1);
    for (int64_t row = 0; row < count; ++row) {
      std::copy_n(from + row * dim_, dim_, &centred[row * width]);
      for (size_t i = 0; i < projection_.mean.size(); ++i) centred[row * width + i] -= projection_.mean[i];
    }
    if (projection_.matrix.Rows() > 0) {
      std::vector<double> products(count * Dim());
      matrix_.AddProducts(centred.data(), count, products.data());
      centred = std::move(products);
    }
    std::ranges::copy(centred, to);
  }

  void Scale(std::span<float> row) const {
    if (projection_.length != Length::kKeep) ScaleTo(row, projection_.length == Length::kOne ? 1 : std::sqrt(Dim()));
  }

 private:
  const Projection& projection_;
  int64_t dim_;
  PackedRows<double> matrix_;
};

}  // namespace

Matrix Projection::Apply(Matrix rows, std::span<const std::string> names, int num_threads) const {
  if (rows.Rows() == 0) return rows;
  const Projector projector(*this, rows.Cols(), names[0]);
  Matrix transformed(matrix.Rows() > 0 ? rows.Rows() : 0, projector.Dim());
  Matrix& result = matrix.Rows() > 0 ? transformed : rows;
  ForEachBlock(rows.Rows(), 192, num_threads, [&](int64_t first, int64_t count) {
    if (!mean.empty() || matrix.Rows() > 0)
      projector.CenterAndTransform(rows.Row(first).data(), count, result.Row(first).data());
    for (int64_t row = first; row < first + count; ++row) {
      try {
        projector.Scale(result.Row(row));
      } catch (const Error& error) {
        throw InsufficientDataError("{}{}: {}", Quote(names[row]), mean.empty() ? "" : " without the mean",
                                    error.what());
      }
    }
  });
  return std::move(result);
}

void ProjectionOptions::Register(Options& options) {
  options.Add("mean", &mean, "Vector to subtract from every embedding first");
  options.Add("transform", &transform, "Matrix to apply then, as from train-lda");
}

Projection ProjectionOptions::Read(Length length) const {
  Projection projection{.length = length};
  if (!mean.empty()) projection.mean = WithContext("--mean", [&] { return ReadObject<Vector>(mean); });
  if (transform.empty()) return projection;
  projection.matrix = WithContext("--transform", [&] { return ReadObject<Matrix>(transform); });
  if (projection.matrix.Rows() == 0) throw Error("--transform: {} is an empty matrix", Quote(transform));
  return projection;
}

void ProjectTable(const Projection& projection, const std::string& rspecifier, const std::string& wspecifier,
                  const JobOptions& options) {
  std::optional<Projector> projector;
  SameDimension dimension;
  TableReader<Vector> reader(rspecifier);
  TableWriter writer(wspecifier);
  const auto project = [&](const std::string& key, const Vector& vector) {
    if (!projector) projector.emplace(projection, std::ssize(vector), key);
    dimension.Check(Quote(key), std::ssize(vector));
    Vector result(projector->Dim());
    projector->CenterAndTransform(vector.data(), 1, result.data());
    projector->Scale(result);
    return result;
  };
  ForEachItem(reader, options, project, [&](const std::string& key, const Vector& row) { writer.Write(key, row); });
  std::optional<Origin> origin = reader.KnownOrigin();
  if (origin) origin->extraction["transformed"] = "true";
  writer.Commit(origin);
}

}  // namespace timbre
