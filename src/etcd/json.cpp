#include "etcd/json.h"

#include "core/model.h"

namespace entrypoint {

using nlohmann::json;

namespace {

bool deeper_than(const json& value, int levels) {
  const auto too_deep = [&](const json& part) { return levels == 0 || deeper_than(part, levels - 1); };
  return value.is_structured() && std::any_of(value.begin(), value.end(), too_deep);
}

}  // namespace

// Checked afterwards: parsing and freeing do not recurse, and a parser callback takes quadratic time on wide input.
json parse_shallow(std::string_view text) {
  constexpr int deepest = 32;
  json document = json::parse(text);
  if (deeper_than(document, deepest)) throw std::runtime_error("nested too deeply");
  return document;
}

std::uint64_t number_at(const json& object, const char* key) {
  const json value = object.value(key, json(0U));
  return value.is_number_unsigned() ? value.get<std::uint64_t>() : parse_number(value.get<std::string>()).value();
}

}  // namespace entrypoint
