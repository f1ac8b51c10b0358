#include "diarize/output/readable_json.h"

#include "base/text.h"

namespace timbre {

std::string ReadableJson(const json::value& value) {
  std::vector<std::string> parts;
  if (const json::object* object = value.if_object()) {
    for (const auto& [key, member] : *object)
      parts.push_back(Format("{}: {}", json::serialize(key), ReadableJson(member)));
    return Format("{{{}}}", Join(parts));
  }
  if (const json::array* array = value.if_array()) {
    for (const json::value& element : *array)
      parts.push_back((element.is_object() ? "\n" : "") + ReadableJson(element));
    return Format("[{}]", Join(parts, ","));
  }
  return value.is_double() && std::isfinite(value.get_double()) ? Format("{}", value.get_double())
                                                                : json::serialize(value);
}

}  // namespace timbre
