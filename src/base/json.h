// JSON parsing with Boost.JSON, and the reading of Timbre's versioned JSON files.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <functional>

namespace timbre {

namespace json = boost::json;

// Parses with correctly rounded numbers, so that what was written reads back bit for bit.
json::value ParseJson(std::string_view text);

// Parses `text`, checks that its `version_key` is at most `latest`, and calls `use` on the root. A missing or mistyped
// field becomes an Error that says that the text is not `what`.
void ReadVersionedJson(std::string_view text, std::string_view version_key, int latest, std::string_view what,
                       const std::function<void(const json::value&)>& use);

}  // namespace timbre
