#include "json/canonical.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <map>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/crypto.h"
#include "base/text.h"
#include "json/parse.h"

namespace lockstep::json {
namespace {

TEST(VersionHash, MatchesTheVectorsOfTheProtocol) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"({ "name": "hash_one", "label": "One" })", "3c4c36c7b5e8522b933d4a4987692c1a3e318934c5b53e62c9ab2c8b8464d8b5"},
      {R"({"name":"hash_two","label":"Caf\u00e9 \"\ud83d\ude00\"\/\n\u001F"})",
       "1777158c256252b67bcdfde0bc0f39d8d769f57679457752c59ea7de73aee819"},
      {R"({"object":"x","records":[{"b":1.50,"B":1e21,"10":-0.0,"9":1E-7,"a":[2.0,null,1e3]}]})",
       "3afaa6f38dbdbd917af02e8388702437b0569b62ac91fc3074a3ef3bef95ede5"},
  };
  for (const auto& [text, digest] : kCases)
    EXPECT_EQ(version_hash(parse(text)), fmt::format("sha256:{}", digest)) << text;
}

TEST(Canonical, RoundsNumbersToDoubles) {
  EXPECT_EQ(canonical(parse("[9007199254740993,0.1000000000000000000001,1e400,-1e-400]")),
            "[9007199254740992,0.1,null,0]");
  EXPECT_EQ(canonical(parse("[1e-1000000001,-0.0E1000000001,-1e1000000001]")), "[0,0,null]");
}

// A random document in two spellings: a careless one, and the canonical one, written from the rules alone.
struct Spellings {
  std::string careless;
  std::string exact;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Spellings value(int depth) {
    switch (pick(depth == 0 ? 3 : 6)) {
      case 0:
        return number();
      case 1:
        return string(text());
      case 2: {
        const std::string word = std::array{"true", "false", "null"}.at(pick(3));
        return {word, word};
      }
      case 3:
        return array(depth);
      default:
        return object(depth);
    }
  }

 private:
  std::size_t pick(std::size_t choices) { return random_() % choices; }

  // The fewest digits that the C library reads back as the same double, laid out by ECMAScript's rule.
  Spellings number() {
    const double x = pick(2) == 0
                         ? std::bit_cast<double>(random_())
                         : static_cast<double>(pick(9999) + 1) * std::pow(10.0, static_cast<double>(pick(36)) - 12);
    if (!std::isnormal(x)) return {"-0.0", "0"};
    std::string shortest;
    for (int precision = 0; std::strtod(shortest.c_str(), nullptr) != std::abs(x); ++precision)
      shortest = fmt::format("{:.{}e}", std::abs(x), precision);
    const int exponent = std::stoi(shortest.substr(shortest.find('e') + 1));
    const std::string mantissa = shortest.substr(0, shortest.find('e'));
    std::string digits = mantissa;
    std::erase(digits, '.');
    if (exponent >= 21 || exponent < -6) {
      digits = fmt::format("{}e{:+}", mantissa, exponent);
    } else if (exponent < 0) {
      digits.insert(0, "0." + std::string(static_cast<std::size_t>(-exponent - 1), '0'));
    } else if (const auto whole = static_cast<std::size_t>(exponent) + 1; whole < digits.size()) {
      digits.insert(whole, ".");
    } else {
      digits.resize(whole, '0');
    }
    return {fmt::format("{:.20E}", x), (x < 0 ? "-" : "") + digits};
  }

  std::u16string text() {
    std::u16string units;
    for (std::size_t i = pick(4); i > 0; --i) units += kPieces.at(pick(kPieces.size())).units;
    return units;
  }

  static Spellings string(std::u16string_view units) {
    Spellings spelled{"\"", "\""};
    for (const char16_t unit : units) spelled.careless += fmt::format("\\u{:04X}", static_cast<unsigned>(unit));
    while (!units.empty()) {
      const Piece& piece = *std::ranges::find_if(kPieces, [&](const Piece& p) { return units.starts_with(p.units); });
      spelled.exact += piece.exact;
      units.remove_prefix(piece.units.size());
    }
    return {spelled.careless + '"', spelled.exact + '"'};
  }

  Spellings array(int depth) {
    std::vector<std::string> careless;
    std::vector<std::string> exact;
    for (std::size_t i = pick(4); i > 0; --i) {
      Spellings element = value(depth - 1);
      careless.push_back(std::move(element.careless));
      exact.push_back(std::move(element.exact));
    }
    return {"[ " + base::join(careless, " ,\n") + "\t]", "[" + base::join(exact, ",") + "]"};
  }

  Spellings object(int depth) {
    std::map<std::pair<std::uint64_t, std::u16string>, Spellings> members;
    for (std::size_t i = pick(7); i > 0; --i) {
      const std::u16string key = text();
      const Spellings name = string(key);
      const Spellings member = value(depth - 1);
      members[{index_of(std::string(base::unquote(name.exact))), key}] = {name.careless + " : " + member.careless,
                                                                          name.exact + ":" + member.exact};
    }
    std::vector<std::string> careless;
    std::vector<std::string> exact;
    for (const auto& [order, member] : members) {
      careless.push_back(member.careless);
      exact.push_back(member.exact);
    }
    std::shuffle(careless.begin(), careless.end(), random_);
    return {"{" + base::join(careless, ", ") + "}", "{" + base::join(exact, ",") + "}"};
  }

  static std::uint64_t index_of(const std::string& key) {
    const bool is_plain =
        !key.empty() && key.size() <= 10 && std::ranges::all_of(key, base::is_digit) && (key == "0" || key[0] != '0');
    return is_plain ? std::min<std::uint64_t>(std::stoull(key), UINT32_MAX) : UINT32_MAX;
  }

  struct Piece {
    std::u16string_view units;
    std::string_view exact;
  };
  static constexpr auto kPieces = std::to_array<Piece>({
      {u"0", "0"},
      {u"1", "1"},
      {u"5", "5"},
      {u"9", "9"},
      {u"429496729", "429496729"},
      {u"4", "4"},
      {u"a", "a"},
      {u"B", "B"},
      {u"-", "-"},
      {u"/", "/"},
      {u"\"", "\\\""},
      {u"\\", "\\\\"},
      {u"\b", "\\b"},
      {u"\f", "\\f"},
      {u"\n", "\\n"},
      {u"\r", "\\r"},
      {u"\t", "\\t"},
      {u"\x1F", "\\u001f"},
      {u"\x7F", "\x7F"},
      {u"é", "é"},
      {u"\u2028", "\u2028"},
      {u"\uE000", "\uE000"},
      {u"\uFB33", "\uFB33"},
      {u"😀", "😀"},
  });

  std::mt19937_64 random_;
};

TEST(Canonical, FollowsTheRulesForAnyDocumentHoweverItIsSpelled) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    const Spellings document = Generator(seed).value(3);
    const Value value = parse(document.careless);
    ASSERT_EQ(canonical(value), document.exact) << "seed " << seed;
    ASSERT_EQ(version_hash(value), "sha256:" + base::hex(base::sha256(document.exact))) << "seed " << seed;
  }
}

}  // namespace
}  // namespace lockstep::json
