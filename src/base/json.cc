#include "base/json.h"

// Boost.JSON is compiled here, so that Boost is needed only as headers.
#include <boost/json/src.hpp>

#include "base/error.h"

namespace timbre {

json::value ParseJson(std::string_view text) {
  json::parse_options options;
  options.numbers = json::number_precision::precise;
  options.allow_invalid_utf8 = true;  // Speaker names are bytes, in whatever encoding their list had.
  return json::parse(text, {}, options);
}

void ReadVersionedJson(std::string_view text, std::string_view version_key, int latest, std::string_view what,
                       const std::function<void(const json::value&)>& use) {
  try {
    const json::value root = ParseJson(text);
    RequireKnownVersion(root.at(version_key).to_number<int>(), latest);
    use(root);
  } catch (const boost::system::system_error& error) {
    throw Error("it is not {} of Timbre's, or it is damaged ({})", what, error.code().message());
  }
}

}  // namespace timbre
