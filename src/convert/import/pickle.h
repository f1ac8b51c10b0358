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
    std::string text;  // Of a global: "module.name".
    // A sequence's members; a call's function and arguments; what a persistent object is known by.
    std::vector<const Object*> items;
    // Of a dict, or of a call that made one.
    std::vector<std::pair<const Object*, const Object*>> entries;

    // The value under a key that is text; null if there is none.
    const Object* Find(std::string_view key) const;
    // These throw if the object is of another kind, or too short.
    const Object& At(size_t index) const;
    int64_t Integer() const;
    // The global that a call calls; empty for anything else.
    std::string_view Function() const;
  };

  // Protocols 2 to 5. Objects may refer to one another in circles.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const Object& Root() const { return *root_; }

 private:
  std::deque<Object> objects_;
  const Object* root_ = nullptr;
};

}  // namespace timbre
