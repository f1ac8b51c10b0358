// Python's pickle format, read as data. Nothing that it names is looked up or called.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace timbre {

class Pickle {
 public:
  struct Object {
    enum class Kind { kNone, kBool, kInteger, kReal, kText, kSequence, kDict, kGlobal, kCall, kPersistent };

    Kind kind = Kind::kNone;
    int64_t integer = 0;
    double real = 0;
    std::string text;  // A string, or a global's "module.name".
    // A sequence's members, a call's function and arguments, or a persistent object's ID.
    std::vector<const Object*> items;
    // The keys and values of a dict, or of a call that made a dict.
    std::vector<std::pair<const Object*, const Object*>> entries;

    // The value under a string key; null if there is none.
    const Object* Find(std::string_view key) const;
    // At and Integer throw if the object is too short or of another kind.
    const Object& At(size_t index) const;
    int64_t Integer() const;
    // The global that a call calls; empty for anything else.
    std::string_view Function() const;
  };

  // Reads protocols 2 to 5. References between objects may form cycles.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const Object& Root() const { return *root_; }

 private:
  std::deque<Object> objects_;
  const Object* root_ = nullptr;
};

}  // namespace timbre
