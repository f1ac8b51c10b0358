#include "table/npy_writer.h"

#include "base/text.h"

namespace timbre {

NpyWriter::NpyWriter(const std::string& specifier) {
  const std::vector<std::string_view> names = Split(std::string_view(specifier).substr(specifier.find(':') + 1), ",");
  if (names.size() == 2) {
    name_ = names[0];
    array_ = std::make_unique<Output>(name_, FileKind{"a NumPy array", R"([\s\S]NUMPY)"});
    keys_ = std::make_unique<Output>(std::string(names[1]), FileKind{"a list of keys", R"([^\x00- ]+\n([^\x00- ]|$))"});
  }
  if (!array_ || !array_->IsFile() || !keys_->IsFile())
    throw UsageError("{} must name two files, as in npy:vectors.npy,keys.txt", Quote(specifier));
}

void NpyWriter::Write(const std::string& key, const Vector& row) {
  written_.Add(key);
  if (array_->Tell() == 0) {
    // Version 1.0: 8 bytes of magic and 2 of length, and then text that pads the header to a multiple of 64.
    constexpr uint16_t kTextBytes = 128 - 10;
    array_->Write({"\x93NUMPY\1\0", 8});
    array_->WriteValue(kTextBytes);
    const std::string text =
        Format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows_, row.size());
    array_->Write(Format("{:{}}\n", text, kTextBytes - 1));
  }
  array_->WriteValues(row.data(), row.size());
  keys_->Write(key + "\n");
}

}  // namespace timbre
