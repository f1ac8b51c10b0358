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

// Hands `use` an object whose `version_key` is at most `latest`. Whatever is missing in it, or of the wrong type,
// becomes an Error that says that the text is not `what`.
void ReadVersionedJson(std::string_view text, std::string_view version_key, int latest, std::string_view what,
                       const std::function<void(const json::value&)>& use);

}  // namespace timbre
