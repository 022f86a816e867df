#include "etcd/json.h"

#include <stdexcept>

#include "core/model.h"

namespace entrypoint {

using nlohmann::json;

json parse_shallow(std::string_view text) {
  constexpr int deepest = 32;
  return json::parse(text, [](int depth, json::parse_event_t, json&) {
    if (depth > deepest) throw std::runtime_error("nested too deeply");
    return true;
  });
}

std::uint64_t number_at(const json& object, const char* key) {
  const json value = object.value(key, json(0U));
  return value.is_number_unsigned() ? value.get<std::uint64_t>() : parse_number(value.get<std::string>()).value();
}

}  // namespace entrypoint
