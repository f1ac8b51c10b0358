#pragma once

#include <variant>

#include "audio/source.h"
#include "table/objects.h"

namespace timbre {

// A table's item that is either audio or features. The reader tells which from the content.
using Speech = std::variant<AudioSource, Matrix>;

template <>
struct Codec<Speech> {
  static Speech Read(Input& input) {
    if (AtMatrixOrVector(input)) return Codec<Matrix>::Read(input);
    return Codec<AudioSource>::Read(input);
  }

  static Speech Finish(Speech speech, std::string_view range) {
    return std::visit([&]<class T>(T& item) -> Speech { return Codec<T>::Finish(std::move(item), range); }, speech);
  }
};

}  // namespace timbre
