#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

namespace timbre {

namespace json = boost::json;

// Parses with correctly rounded numbers, so that what was written reads back bit for bit.
json::value ParseJson(std::string_view text);

}  // namespace timbre
