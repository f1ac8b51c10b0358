#include "extract/torch_module.h"

#include <dlfcn.h>

#include <filesystem>

namespace timbre {

std::unique_ptr<Executor> LoadTorchExecutor(const Model& model, Value output, const ComputeOptions& options) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&LoadTorchExecutor), &library);
  const std::string path = std::filesystem::path(library.dli_fname).replace_filename("libtimbre-torch.so");
  // Never closed: LibTorch cannot be unloaded safely.
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  void* entry = module != nullptr ? dlsym(module, "TimbreNewTorchExecutor") : nullptr;
  if (entry == nullptr)
    throw Error("cannot load the LibTorch executor: {}. Run make again, and see INSTALL", dlerror());
  return std::unique_ptr<Executor>(reinterpret_cast<decltype(&TimbreNewTorchExecutor)>(entry)(model, output, options));
}

}  // namespace timbre
