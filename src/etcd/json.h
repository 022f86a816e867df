// For the parsers of JSON that comes from outside.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

namespace entrypoint {

// Throws on broken JSON, and on nesting so deep that copying it would overflow the stack.
nlohmann::json parse_shallow(std::string_view text);

// A bare number, or v3's decimal string; zero if left out, as v3 does with zeros. Throws on anything else.
std::uint64_t number_at(const nlohmann::json& object, const char* key);

// What `read` makes of the text, or nothing if the text is no JSON or `read` throws.
template <typename Read>
auto read_json(std::string_view text, Read read) -> std::optional<decltype(read(nlohmann::json()))> {
  try {
    return read(parse_shallow(text));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace entrypoint
