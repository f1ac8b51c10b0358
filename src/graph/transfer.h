// Transfer learning: initialises a new model with tensors copied from trained models.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "graph/model.h"

namespace timbre {

// The tensors to copy from one source model.
struct TransferSource {
  std::string model;
  std::vector<std::string> copy;  // Patterns of the source's tensor names, or "backbone". Empty means all.
  std::vector<std::string> skip;
  std::vector<std::pair<std::string, std::string>> renames;  // Old and new name prefixes. The first match is used.
};

// Adds --from, and --copy, --skip and --rename, which belong to the --from before them.
void AddTransferOptions(Options& options, std::vector<TransferSource>* sources);

// Copies tensors into `model`, later sources over earlier ones, and merges classifier rows by label. Logs what was
// copied, skipped and left fresh. Throws if a pattern or a source gives nothing, or a shape differs.
void Transfer(const std::vector<TransferSource>& sources, Model& model, const ModelReader& read = Model::Read);

}  // namespace timbre
