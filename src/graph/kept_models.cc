#include "graph/kept_models.h"

#include <filesystem>

#include "base/line_reader.h"
#include "base/log.h"
#include "base/text.h"

namespace timbre {

std::vector<std::string> KeptModels(const std::string& exp_dir, const std::string& list, int64_t count) {
  const std::filesystem::path dir = exp_dir;
  const char* advice = list == kBestModelsList ? "--valid-data and --keep-best" : "--keep-last";
  std::vector<std::string> paths;
  for (LineReader lines(dir / list); std::ssize(paths) < count && lines.Next();) paths.push_back(dir / lines.Line());
  if (paths.empty()) throw Error("{} names no model. Train with {}", (dir / list).string(), advice);
  if (std::ssize(paths) < count) Warn("{} names only {} models; see {}", (dir / list).string(), paths.size(), advice);
  Log("taking {}", Join(paths));
  return paths;
}

}  // namespace timbre
