#include "base/json.h"

// Boost.JSON is compiled here, so that Boost is needed only as headers.
#include <boost/json/src.hpp>

namespace timbre {

json::value ParseJson(std::string_view text) {
  json::parse_options options;
  options.numbers = json::number_precision::precise;
  options.allow_invalid_utf8 = true;  // Speaker names are bytes, in whatever encoding their list had.
  return json::parse(text, {}, options);
}

}  // namespace timbre
