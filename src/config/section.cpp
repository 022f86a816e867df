#include "config/section.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "os/files.h"
#include "os/text.h"

namespace entrypoint {
namespace {

using nlohmann::json;

bool is_our_key(const std::string& key) { return key == "etcd" || key == "namespace" || key == "cluster_domain"; }

// Throws at the depth limit, or at one of our keys that stands twice in an object. It is a pass of its own, since
// a parser callback takes quadratic time on wide input.
class Guard : public nlohmann::detail::json_sax_acceptor<json> {
 public:
  explicit Guard(std::string file) : file_(std::move(file)) {}

  bool start_object(std::size_t /*size*/) { return enter(); }
  bool start_array(std::size_t /*size*/) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool key(std::string& key) {
    if (keys_.size() == 1) ours_ = is_our_key(key);
    if (ours_ && !keys_.back().insert(key).second)
      throw BadInput(fmt::format("{}: {}: given twice; keep one", file_, key));
    return true;
  }

 private:
  bool enter() {
    if (keys_.size() == settings_depth_limit)
      throw BadInput(fmt::format("{}: nested deeper than the limit of {} levels", file_, settings_depth_limit));
    keys_.emplace_back();
    return true;
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string file_;
  std::vector<std::set<std::string>> keys_;  // of each object and list that is open
  bool ours_ = false;
};

json parse_file(const SettingsFile& file) {
  if (file.text.find('\0') != std::string::npos)
    throw BadInput(file.name + ": holds NUL bytes, as UTF-16 does; expected JSON saved as UTF-8");
  try {
    Guard guard(file.name);
    json::sax_parse(file.text, &guard, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    json document = json::parse(file.text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (!document.is_object()) throw BadInput(file.name + ": expected a JSON object");
    return document;
  } catch (const json::exception& error) {
    // Without the library's own prefix, and without its quotation from the file.
    std::string_view text = error.what();
    text.remove_prefix(text.find("] ") + 2);
    throw BadInput(fmt::format("{}: not valid JSON: {}", file.name, text.substr(0, text.find("; last read"))));
  }
}

void note_origins(const json& object, const std::string& prefix, const std::string& file, Settings& settings) {
  constexpr std::size_t longest = 128;  // no section's path is longer, and it is copied for each key below it
  if (prefix.size() > longest) return;
  for (const auto& [key, value] : object.items()) {
    if (prefix.empty() && !is_our_key(key)) continue;
    settings.origins[prefix + key] = file;
    if (value.is_object()) note_origins(value, prefix + key + ".", file, settings);
  }
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char typed : from) {
    const auto letter = static_cast<unsigned char>(typed);
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (std::tolower(letter) == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

bool is_text(const json& value) {
  return value.is_string() && value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

// Tools that know only floats write 5000 as 5000.0 or 5e3.
std::string text_of(const json& value) {
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

json merge_files(const std::vector<SettingsFile>& files, Settings& settings) {
  json merged = json::object();
  for (const SettingsFile& file : files) {
    const json document = parse_file(file);
    note_origins(document, "", file.name, settings);
    settings.files += (settings.files.empty() ? "" : ", ") + file.name;
    merged.merge_patch(document);
  }
  return merged;
}

Section::Section(const json* object, std::string path, Settings& settings)
    : object_(object), path_(std::move(path)), settings_(&settings) {
  if (object_ != nullptr && !object_->is_object()) settings.reject(path_, "expected an object");
}

void Section::reject(const std::string& key, std::string_view problem) const {
  settings_->reject(path_of(key), problem);
}

const json* Section::find(const std::string& key) {
  accept(key);
  return object_ == nullptr || !object_->contains(key) || object_->at(key).is_null() ? nullptr : &object_->at(key);
}

const json* Section::find_list(const std::string& key) {
  const json* list = find(key);
  if (list != nullptr && (!list->is_array() || list->size() > member_limit))
    reject(key, fmt::format("expected a list of at most {} entries", member_limit));
  return list;
}

void Section::read(const std::string& key, std::string& text) {
  const json* value = find(key);
  if (value == nullptr) return;
  if (!is_text(*value)) reject(key, "expected a string");
  if (!value->get_ref<const std::string&>().empty()) text = *value;
}

void Section::read(const std::string& key, bool& flag) {
  const json* value = find(key);
  if (value == nullptr) return;
  const std::string text = text_of(*value);
  flag = text == "true" || text == "True";
  if (!flag && text != "false" && text != "False") reject(key, "expected true or false");
}

std::optional<std::size_t> Section::count(const std::string& key, std::size_t least, std::size_t most,
                                          const char* noun) {
  const json* value = find(key);
  if (value == nullptr) return std::nullopt;
  const auto number = parse_number(text_of(*value));
  if (!number || *number < least || *number > most)
    reject(key, fmt::format("expected {} from {} to {}", noun, least, most));
  return number;
}

void Section::read_port(const std::string& key, int& port) {
  constexpr std::size_t highest = 65535;
  const json* value = find(key);
  if (value == nullptr) return;
  const auto number =
      value->is_object() ? section(key).count("cont", 1, highest, "a port") : count(key, 1, highest, "a port");
  if (!number) reject(key, R"(expected a port, or an object with a port under "cont")");
  port = static_cast<int>(*number);
}

void Section::read_name(const std::string& key, std::string& name, std::string_view others) {
  read(key, name);
  if (!name.empty() && !is_name(name, others))
    reject(key, fmt::format("expected at most 253 letters, digits and \"{}\"", others));
}

Section Section::section(const std::string& key) { return {find(key), path_of(key), *settings_}; }

std::vector<Section> Section::sections(const std::string& key) {
  std::vector<Section> entries;
  const json* list = find_list(key);
  for (std::size_t i = 0; list != nullptr && i < list->size(); ++i)
    entries.emplace_back(&list->at(i), fmt::format("{}[{}]", path_of(key), i), *settings_);
  return entries;
}

Texts Section::texts(const std::string& key) {
  const json* list = find_list(key);
  if (list == nullptr) return {};
  if (!std::all_of(list->begin(), list->end(), is_text)) reject(key, "expected a list of strings");
  return *list;
}

std::map<std::string, std::string> Section::scalars() {
  std::map<std::string, std::string> values;
  if (object_ == nullptr) return values;
  for (const auto& [key, value] : object_->items()) {
    if (!is_text(value) && !value.is_number() && !value.is_boolean())
      reject(key, "expected a string, a number or a boolean");
    values[key] = text_of(value);
  }
  return values;
}

void Section::warn_of_near_misses() {
  if (object_ == nullptr) return;
  for (const auto& [key, value] : object_->items()) {
    if (known_.contains(key)) continue;
    settings_->ignored_keys.emplace_back(path_, key);
    if (!is_name(key, "-_. ")) continue;
    const auto meant = std::ranges::min_element(
        known_, {}, [&, &typed = key](const auto& known) { return edit_distance(typed, known); });
    if (edit_distance(key, *meant) <= (meant->size() > 4 ? 2 : 1))
      settings_->warnings.push_back(fmt::format("{} is ignored; did you mean {}?", path_of(key), path_of(*meant)));
  }
}

}  // namespace entrypoint
