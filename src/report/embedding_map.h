#pragma once

#include <string>

#include "backend/vectors/embeddings.h"

namespace timbre {

// A figure of some speakers' utterances, placed by t-SNE (van der Maaten and Hinton 2008) on their cosines.
std::string DrawEmbeddingMap(const Embeddings& table, const Groups& speakers);

}  // namespace timbre
