#pragma once

#include <string>

#include "backend/vectors/embeddings.h"

namespace timbre {

// An HTML scatter plot of some speakers' embeddings, by t-SNE (van der Maaten and Hinton 2008) on cosine distances.
std::string DrawEmbeddingMap(const Embeddings& table, const Groups& speakers);

}  // namespace timbre
