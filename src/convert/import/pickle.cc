#include "convert/import/pickle.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "base/error.h"

namespace timbre {

namespace {

using Object = Pickle::Object;
using Kind = Object::Kind;

// A checkpoint of the deepest published network, with its optimiser, takes a tenth of this.
constexpr int64_t kMaxSteps = 2'000'000;

[[noreturn]] void ThrowDamaged() { throw Error("its list of tensors is damaged. Copy the file again"); }

// Pickle's stack machine. The comments give the opcodes' names in Python's pickletools.
class Unpickler {
 public:
  Unpickler(std::string_view bytes, std::deque<Object>& objects) : bytes_(bytes), objects_(objects) {}

  const Object* Run() {
    for (int64_t step = 0; step < kMaxSteps; ++step) {
      const auto code = static_cast<unsigned char>(Take(1)[0]);
      if (code == '.') return Pop();
      if (!Scalar(code) && !Container(code) && !Reference(code) && !StackOrMemo(code))
        throw Error("its list of tensors has the pickle code {:#x}, which PyTorch does not write", code);
    }
    throw Error("its list of tensors is longer than the limit of {} steps", kMaxSteps);
  }

 private:
  bool Scalar(unsigned char code) {
    switch (code) {
      case 'N': Push({}); break;
      case 0x88:                                                                       // NEWTRUE
      case 0x89: Push({.kind = Kind::kBool, .integer = code == 0x88 ? 1 : 0}); break;  // NEWFALSE
      case 'K': PushInteger(Unsigned(1)); break;
      case 'M': PushInteger(Unsigned(2)); break;
      case 'J': PushInteger(static_cast<int32_t>(Unsigned(4))); break;
      case 0x8a: PushLong(Unsigned(1)); break;
      case 'G': Push({.kind = Kind::kReal, .real = std::bit_cast<double>(__builtin_bswap64(Unsigned(8)))}); break;
      case 'U':
      case 'C':
      case 0x8c: PushText(Take(Unsigned(1))); break;  // SHORT_BINUNICODE
      case 'T':
      case 'B':
      case 'X': PushText(Take(Unsigned(4))); break;
      default: return false;
    }
    return true;
  }

  bool Container(unsigned char code) {
    switch (code) {
      case ')':
      case ']':
      case 0x8f: Push({.kind = Kind::kSequence}); break;  // EMPTY_SET
      case '}': Push({.kind = Kind::kDict}); break;
      case 't':
      case 0x91: Push({.kind = Kind::kSequence, .items = PopToMark()}); break;  // FROZENSET
      case 0x85:
      case 0x86:
      case 0x87: Push({.kind = Kind::kSequence, .items = PopSome(code - 0x84)}); break;  // TUPLE1 to TUPLE3
      case 'a': Append(PopSome(1)); break;
      case 'e':
      case 0x90: Append(PopToMark()); break;  // ADDITEMS
      case 's': SetItems(PopSome(2)); break;
      case 'u': SetItems(PopToMark()); break;
      default: return false;
    }
    return true;
  }

  bool Reference(unsigned char code) {
    switch (code) {
      case 'c': {
        const std::string module(Line());
        Push({.kind = Kind::kGlobal, .text = Format("{}.{}", module, Line())});
        break;
      }
      case 0x93: {  // STACK_GLOBAL
        constexpr size_t kLongestName = 200;
        const std::vector<const Object*> names = PopSome(2);
        Push({.kind = Kind::kGlobal,
              .text = names[0]->text.substr(0, kLongestName) + "." + names[1]->text.substr(0, kLongestName)});
        break;
      }
      case 'R':
      case 0x81: Push({.kind = Kind::kCall, .items = PopSome(2)}); break;  // NEWOBJ
      case 0x92: Push({.kind = Kind::kCall, .items = PopSome(3)}); break;  // NEWOBJ_EX
      case 'Q': Push({.kind = Kind::kPersistent, .items = PopSome(1)}); break;
      default: return false;
    }
    return true;
  }

  bool StackOrMemo(unsigned char code) {
    switch (code) {
      case 0x80: Take(1); break;  // PROTO
      case 0x95: Take(8); break;  // FRAME
      case '(': marks_.push_back(stack_.size()); break;
      case '0':
      case 'b': Pop(); break;  // BUILD: an object's attributes, of which none matters.
      case 'q': memo_[Unsigned(1)] = Top(); break;
      case 'r': memo_[Unsigned(4)] = Top(); break;
      case 0x94: memo_.emplace(memo_.size(), Top()); break;  // MEMOIZE
      case 'h':
      case 'j': {
        const auto found = memo_.find(Unsigned(code == 'h' ? 1 : 4));
        if (found == memo_.end()) ThrowDamaged();
        stack_.push_back(found->second);
        break;
      }
      default: return false;
    }
    return true;
  }

  std::string_view Take(size_t count) {
    if (count > bytes_.size()) ThrowDamaged();
    return std::exchange(bytes_, bytes_.substr(count)).substr(0, count);
  }

  std::string_view Line() {
    const std::string_view line = Take(bytes_.find('\n'));
    Take(1);
    return line;
  }

  uint64_t Unsigned(size_t size) {
    uint64_t value = 0;
    std::ranges::copy(Take(size), reinterpret_cast<char*>(&value));
    return value;
  }

  void Push(Object object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }
  void PushInteger(int64_t value) { Push({.kind = Kind::kInteger, .integer = value}); }
  void PushText(std::string_view text) { Push({.kind = Kind::kText, .text = std::string(text)}); }

  // An integer too long for 64 bits, such as a random generator's state, reads as None.
  void PushLong(size_t size) {
    if (size > sizeof(int64_t)) {
      Take(size);
      return Push({});
    }
    const size_t spare_bits = (64 - 8 * size) % 64;
    PushInteger(static_cast<int64_t>(Unsigned(size) << spare_bits) >> spare_bits);
  }

  Object* Top() const {
    if (stack_.empty()) ThrowDamaged();
    return stack_.back();
  }

  std::vector<const Object*> PopSome(size_t count) {
    if (count > stack_.size()) ThrowDamaged();
    std::vector<const Object*> items(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  const Object* Pop() { return PopSome(1)[0]; }

  std::vector<const Object*> PopToMark() {
    if (marks_.empty()) ThrowDamaged();
    const size_t mark = marks_.back();
    marks_.pop_back();
    return PopSome(stack_.size() - mark);
  }

  void Append(const std::vector<const Object*>& items) { std::ranges::copy(items, std::back_inserter(Top()->items)); }

  void SetItems(const std::vector<const Object*>& items) {
    if (items.size() % 2 != 0) ThrowDamaged();
    for (size_t i = 0; i < items.size(); i += 2) Top()->entries.emplace_back(items[i], items[i + 1]);
  }

  std::string_view bytes_;
  std::deque<Object>& objects_;
  std::vector<Object*> stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, Object*> memo_;
};

}  // namespace

const Object* Object::Find(std::string_view key) const {
  for (const auto& [name, value] : entries) {
    if (name->kind == Kind::kText && name->text == key) return value;
  }
  return nullptr;
}

const Object& Object::At(size_t index) const {
  if (index >= items.size()) ThrowDamaged();
  return *items[index];
}

int64_t Object::Integer() const {
  if (kind != Kind::kInteger) ThrowDamaged();
  return integer;
}

std::string_view Object::Function() const {
  return kind == Kind::kCall && items[0]->kind == Kind::kGlobal ? std::string_view(items[0]->text) : "";
}

Pickle::Pickle(std::string_view bytes) : root_(Unpickler(bytes, objects_).Run()) {}

}  // namespace timbre
