#include "base/line_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

void SkipByteOrderMark(Input& input) {
  const std::string_view start = input.Peek(3);
  if (start == "\xef\xbb\xbf") return input.Skip(3);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    throw Error("{} is saved as UTF-16. Save it as UTF-8", Quote(input.Name()));
  }
}

void LineReader::ReadLine() {
  constexpr size_t kMaxLineBytes = size_t{1} << 24;
  constexpr size_t kMaxListBytes = size_t{1} << 30;
  ++number_;
  text_.clear();
  while (!input_.AtEnd()) {
    const std::string_view bytes = input_.PeekSome();
    const auto* end = std::ranges::find_if(bytes, [](char byte) { return byte == '\n' || byte == '\r' || byte == 0; });
    text_.append(bytes.begin(), end);
    input_.Skip(end - bytes.begin());
    // A line of spk2utt grows with the corpus, so a line may be longer if its words stay as short as keys.
    if (text_.size() > kMaxLineBytes &&
        (text_.size() > kMaxListBytes || text_.find(' ', text_.size() - kMaxKeyBytes - 1) == std::string::npos))
      throw Error("{}: the line is longer than the limit of 16 MiB, or of 1 GiB for a list of keys", Where());
    if (end == bytes.end()) continue;
    if (*end == 0) throw Error("{}: this is binary data or UTF-16, where a UTF-8 text file is expected", Where());
    return input_.Skip(*end == '\r' && input_.Peek(2) == "\r\n" ? 2 : 1);
  }
}

bool LineReader::Next() {
  while (!input_.AtEnd()) {
    SkipByteOrderMark(input_);  // Any line may have a mark, since lists get joined with cat.
    ReadLine();
    line_ = Trim(text_);
    if (!line_.empty()) return true;
  }
  return false;
}

std::string_view LineReader::Key() const { return line_.substr(0, line_.find_first_of(kWhitespace)); }
std::string_view LineReader::Rest() const { return Trim(line_.substr(Key().size())); }
std::string LineReader::Where() const { return Format("{}:{}", input_.Name(), number_); }

}  // namespace timbre
