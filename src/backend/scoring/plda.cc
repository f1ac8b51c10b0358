#include "backend/scoring/plda.h"

#include <algorithm>

#include "backend/vectors/products.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "table/objects.h"

namespace timbre {

namespace {

constexpr std::string_view kBinaryMark("\0B", 2);

void Expect(Input& input, std::string_view token) {
  while (!input.AtEnd() && kWhitespace.find(input.Peek(1)) != std::string_view::npos) input.Skip(1);
  if (input.Peek(token.size()) != token)
    throw Error("it is not a whole PLDA model: {} is expected. train-plda makes one", token);
  input.Skip(token.size());
  if (input.Peek(1) == " ") input.Skip(1);
}

template <class T>
T ReadPart(Input& input, bool binary) {
  return Codec<T>::Finish(Codec<T>::ReadBody(input, binary), {});
}

}  // namespace

void Plda::Validate() const {
  if (Dim() == 0 || transform.Rows() != Dim() || transform.Cols() != Dim() || std::ssize(psi) != Dim())
    throw Error("the PLDA model is damaged: its parts differ in dimension");
  if (std::ranges::min(psi) < 0) throw Error("the PLDA model is damaged: it has a negative variance");
}

void Plda::Diagonalize(Matrix& rows, int num_threads) const {
  if (rows.Cols() != Dim()) {
    throw Error("the vectors have dimension {}, but the PLDA model has {}. Transform them as its training vectors were",
                rows.Cols(), Dim());
  }
  const PackedRows<double> packed(transform);
  ForEachBlock(rows.Rows(), 192, num_threads, [&](int64_t first, int64_t count) {
    std::vector<double> centred(count * Dim());
    std::vector<double> products(centred.size());
    for (int64_t i = 0; i < count; ++i)
      std::ranges::transform(rows.Row(first + i), mean, &centred[i * Dim()], std::minus());
    packed.AddProducts(centred.data(), count, products.data());
    std::ranges::copy(products, rows.Row(first).data());
  });
}

Plda Plda::Read(const std::string& rxfilename) {
  Input input(rxfilename);
  return WithContext(input.Name(), [&] {
    SkipByteOrderMark(input);
    const bool binary = input.Peek(2) == kBinaryMark;
    input.Skip(binary ? 2 : 0);
    Expect(input, "<Plda>");
    const Plda plda{ReadPart<std::vector<double>>(input, binary), ReadPart<BasicMatrix<double>>(input, binary),
                    ReadPart<std::vector<double>>(input, binary)};
    Expect(input, "</Plda>");
    input.Close();
    plda.Validate();
    return plda;
  });
}

void Plda::Write(const std::string& wxfilename, bool binary) const {
  Output output(wxfilename, {"a PLDA model", R"((\x00B)?<Plda>)"});
  if (binary) output.Write(kBinaryMark);
  output.Write("<Plda> ");
  Codec<std::vector<double>>::WriteBody(output, mean, binary);
  Codec<BasicMatrix<double>>::WriteBody(output, transform, binary);
  Codec<std::vector<double>>::WriteBody(output, psi, binary);
  output.Write("</Plda> ");
  output.Commit();
}

}  // namespace timbre
