#include "base/config_file.h"

#include <set>

#include "base/input.h"
#include "base/remote.h"

namespace timbre {

namespace {

constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxFiles = 256;

class ConfigReader {
 public:
  explicit ConfigReader(std::function<std::string(const std::string&)> expand) : expand_(std::move(expand)) {}

  void Read(const std::string& name, const std::string& default_file) {
    const Resource resource = Resource::Of(name, default_file);
    const std::string path = resource.IsRemote() ? resource.Require() : name;
    std::error_code failure;
    const fs::path real = fs::canonical(path, failure);
    const std::string identity = failure ? path : real.string();
    if (std::ranges::count(include_stack_, identity) > 0) throw Error("{} includes itself", Quote(name));
    if (!visited_.insert(identity).second) return;
    if (include_stack_.size() >= kMaxDepth || visited_.size() > kMaxFiles)
      throw Error("configs may include at most {} files, {} deep", kMaxFiles, kMaxDepth);

    std::vector<Assignment> lines = ReadAssignments(path);
    include_stack_.push_back(identity);
    for (Assignment& line : lines) {
      if (resource.IsRemote()) line.where = name + line.where.substr(line.where.rfind(':'));
      if (resource.IsRemote() && line.value && line.value->find('|') != std::string::npos)
        throw Error("{}: a fetched config may not hold a command. Copy it, and read it first", line.where);
      if (expand_ && line.value) line.value = expand_(*line.value);
      if (line.name == "include") WithContext(line.where, [&] { Include(resource, line.value.value_or("")); });
    }
    include_stack_.pop_back();
    std::ranges::remove_copy(lines, std::back_inserter(assignments_), "include", &Assignment::name);
  }

  const std::vector<Assignment>& Assignments() const { return assignments_; }

 private:
  void Include(const Resource& from, const std::string& name) {
    if (name.empty()) throw Error("include needs a file");
    const std::string target = from.Resolve(name);
    if (!IsRemoteName(target) && !fs::is_regular_file(target))
      throw Error("there is no file {} to include", Quote(target));
    if (!IsRemoteName(target) && !IsPath(target)) throw Error("only files can be included");
    Read(target, {});
  }

  std::function<std::string(const std::string&)> expand_;
  std::vector<std::string> include_stack_;
  std::set<std::string> visited_;
  std::vector<Assignment> assignments_;
};

}  // namespace

std::vector<Assignment> ReadConfigFile(const std::string& name, const std::string& default_file,
                                       const std::function<std::string(const std::string&)>& expand) {
  ConfigReader reader(expand);
  reader.Read(name, default_file);
  return reader.Assignments();
}

}  // namespace timbre
