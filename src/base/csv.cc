#include "base/csv.h"

#include <boost/algorithm/string/replace.hpp>
#include <boost/spirit/home/x3.hpp>

#include "base/text.h"

namespace timbre {
namespace {

// Splits one line as RFC 4180 says. Returns false for a malformed quoted field.
bool SplitRow(std::string_view line, char separator, std::vector<std::string>& fields) {
  namespace x3 = boost::spirit::x3;
  const auto spaces = x3::omit[*x3::lit(' ')];
  const auto quoted = x3::rule<class Quoted, std::string>() =
      spaces >> '"' >> *(~x3::char_('"') | ('"' >> x3::char_('"'))) >> '"' >> spaces;
  const auto bare = x3::rule<class Bare, std::string>() = !(spaces >> '"') >> *~x3::char_(separator);
  const auto whole = x3::rule<class Whole, std::string>() = (&quoted >> quoted) | bare;
  fields.clear();
  return x3::parse(line.begin(), line.end(), (whole % separator) >> x3::eoi, fields);
}

}  // namespace

bool CsvReader::Next() {
  while (lines_.Next()) {
    const std::string_view line = lines_.Untrimmed();
    if (line.find_first_not_of(",; \t\"") == std::string_view::npos) continue;
    // Excel's way to name the separator.
    if (separator_ == 0 && line.size() == 5 && line.starts_with("sep=")) {
      separator_ = declared_separator_ = line.back();
      continue;
    }
    for (const char candidate : {'\t', ';', ','}) {
      if (separator_ == 0 && (candidate == ',' || (SplitRow(line, candidate, fields_) && fields_.size() > 1)))
        separator_ = candidate;
    }
    if (!SplitRow(line, separator_, fields_))
      throw Error("{}: a quoted field does not end where it should. Remove any line break from it", lines_.Where());
    for (std::string& field : fields_) field = std::string(Trim(field));
    return true;
  }
  return false;
}

const std::vector<std::string>& CsvReader::ReadHeader() {
  if (Next()) std::ranges::transform(fields_, std::back_inserter(header_), Lowercase);
  return header_;
}

std::string CsvReader::Field(std::string_view name) const {
  const size_t column = std::ranges::find(header_, name) - header_.begin();
  return column < std::min(header_.size(), fields_.size()) ? fields_[column] : "";
}

std::string CsvRow(const std::vector<std::string>& fields) {
  std::vector<std::string> written;
  for (std::string field : fields) {
    const bool is_number = field.find_first_not_of("0123456789.", 1) == std::string::npos;
    if (field.find_first_of("=@") == 0 || (field.find_first_of("+-") == 0 && !is_number)) field.insert(0, "'");
    if (field.find_first_of(",;\t\"\r\n") != std::string::npos)
      field = '"' + boost::replace_all_copy(field, "\"", "\"\"") + '"';
    written.push_back(std::move(field));
  }
  return Join(written, ",") + "\n";
}

}  // namespace timbre
