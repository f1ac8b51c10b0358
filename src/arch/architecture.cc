#include "arch/architecture.h"

#include <array>

namespace timbre {

namespace {

struct NamedArchitecture {
  const char* name;
  std::unique_ptr<Architecture> (*make)();
};

constexpr auto kArchitectures = std::to_array<NamedArchitecture>({
    {"xvector", MakeXvector},
    {"ecapa-c512", MakeEcapa},
    {"resnet34", MakeResNet},
    {"campplus", MakeCamPlusPlus},
});

}  // namespace

std::vector<std::string> ArchitectureNames() {
  std::vector<std::string> names(kArchitectures.size());
  std::ranges::transform(kArchitectures, names.begin(), &NamedArchitecture::name);
  return names;
}

std::unique_ptr<Architecture> MakeArchitecture(const std::string& name) {
  for (const NamedArchitecture& known : kArchitectures) {
    if (Lowercase(name) == known.name) return known.make();
  }
  throw UsageError("there is no architecture {}. Choose from {}", Quote(name), Join(ArchitectureNames()));
}

}  // namespace timbre
