// What holds for the sentence of every kind of reason.

#include <catch2/catch.hpp>

#include "os/text.h"
#include "unit/steps.h"

namespace entrypoint::test {
namespace {

bool has_jargon(const std::string& sentence) {
  std::string words = " " + lower_case(sentence);
  std::ranges::replace_if(
      words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  return std::ranges::any_of(Texts{" seat", " mend", " fellow", " dear"},
                             [&](const Text& start) { return words.find(start) != Text::npos; });
}

// {0}, {0:command}, {run:command} or {etcdctl}, without the braces.
bool is_placeholder(std::string_view field) {
  const std::size_t colon = field.find(':');
  const std::string_view name = field.substr(0, colon);
  if (colon == field.npos) return parse_number(name) || name == "etcdctl";
  return (parse_number(name) || name == "run") && is_name(field.substr(colon + 1), " -");
}

bool has_sound_braces(std::string_view sentence) {
  for (std::size_t open = 0; (open = sentence.find_first_of("{}")) != sentence.npos;) {
    const std::size_t close = sentence.find('}', open);
    if (close == open || close == sentence.npos || !is_placeholder(sentence.substr(open + 1, close - open - 1)))
      return false;
    sentence.remove_prefix(close + 1);
  }
  return true;
}

TEST_CASE("every reason has a sentence in plain words, with well-formed braces") {
  std::size_t kinds = 0;
  for (const ReasonKind* kind = ReasonKind::last; kind != nullptr; kind = kind->previous, ++kinds) {
    const std::string sentence = kind->sentence;
    CAPTURE(kind->name, sentence);
    CHECK_FALSE(sentence.empty());
    CHECK_FALSE(has_jargon(sentence));
    CHECK(has_sound_braces(sentence));
  }
  CHECK(kinds > 200);
}

TEST_CASE("the checks of the sentences find what they are for") {
  CHECK(has_jargon("Seats are taken"));
  CHECK_FALSE(has_jargon("we recommend it"));
  for (const char* broken : {"{0", "0}", "{}", "{{0}", "{run}", "{rum:prune}", "{run:prune {0}"}) {
    CAPTURE(broken);
    CHECK_FALSE(has_sound_braces(broken));
  }
}

}  // namespace
}  // namespace entrypoint::test
