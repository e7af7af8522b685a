#include "expr/evaluation.h"

namespace lockstep::expr {
namespace {

TEST(Functions, RoundAndChoose) {
  expect_results({
      {"[round(2.5), round(-2.5), round(0.49999999999999994), floor(-1.5), ceil(1.2)]", "[3,-2,0,-2,2]"},
      {"[round(7.0) / 2, abs(-7) / 2, max(7, 1.5) / 2, max(1, record.seven) / 2, min(1, record.seven)]",
       "[3,3.5,3,3.5,1]"},
      {"[round(9007199254740993), min(record.day, today())]", R"(["9007199254740993","2024-01-31"])"},
      {"[coalesce(record.none, 5), coalesce('', 5), dyn(1)]", R"([5,"",1])"},
      {"[null, '', [], ' ', 0, {}].map(x, isBlank(x) && isEmpty(x))", "[true,true,true,false,false,false]"},
      {"round(1e19)", "round: gives a result that is out of range"},
      {"floor(0.0 / 0.0)", "floor: gives a result that is out of range"},
      {"abs(record.none)", "abs: cannot take null"},
      {"min(1, 'a')", "min: cannot take values of these types"},
  });
}

TEST(Functions, Convert) {
  expect_results({
      {"[int(-1.9), int('-12'), int(3u), int(date('1970-01-02')), uint(2.5), double('1e2'), double(7) / 2]",
       "[-1,-12,3,86400,2,100,3.5]"},
      {"[7.0, 0.5, 7u, true, b'a', 1.0 / 0, duration('1.5s')].map(x, string(x))",
       R"(["7","0.5","7","true","a","Infinity","1.5s"])"},
      {"[bool('true'), bool('0'), size(bytes('é'))]", "[true,false,2]"},
      {"int('1.5')", "int: cannot read the text"},
      {"double('')", "double: cannot read the text"},
      {"bool('')", "bool: cannot read the text"},
      {"uint(-1)", "uint: gives a result that is out of range"},
      {"int(9223372036854775808.0)", "int: gives a result that is out of range"},
      {"string(null)", "string: cannot take null"},
      {R"(string(b'\xff'))", "string: cannot take values of these types"},
  });
}

TEST(Functions, CountCharactersAndKnowUnicodeCase) {
  expect_results({
      {"[len(record.wide), size(record.wide), record.tags.size(), len(record.extra), len(null)]", "[4,4,2,2,0]"},
      {"[upper('éßﬁǆı'), lower('ÉẞǄ'), lower('ΣΟΦΟΣ Σ'), upper(null), upper(1.5)]",
       R"(["ÉSSFIǄI","éßǆ","σοφος σ","","1.5"])"},
      {R"(lower('İ') == 'i\u0307')", "true"},
      {"['éa'.upperAscii(), 'ÉA'.lowerAscii()]", R"(["éA","Éa"])"},
      {R"([trim(' \t\u00a0a b\u3000\n'), '  '.trim(), trim(null)])", R"(["a b","",""])"},
      {"[record.wide.substring(1, 3), record.wide.substring(3), record.wide.substring(4)]", R"(["é😀","z",""])"},
      {"[record.wide.indexOf('z'), 'aba'.indexOf('a', 1), 'a'.indexOf('b'), 'a'.indexOf('')]", "[3,2,-1,0]"},
      {"'abc'.substring(2, 1)", "substring: is given a place outside the text"},
      {"'abc'.substring(4)", "substring: is given a place outside the text"},
      {"'abc'.indexOf('a', -1)", "indexOf: is given a place outside the text"},
      {"size(null)", "size: cannot take null"},
  });
}

TEST(Functions, SplitAndJoin) {
  expect_results({
      {"['a,,b,'.split(','), ''.split(','), 'é😀'.split(''), ''.split('')]", R"([["a","","b",""],[""],["é","😀"],[]])"},
      {"['a--b--c'.split('--', 2), 'a'.split(',', 0)]", R"([["a","b--c"],[]])"},
      {"[record.tags.join(), ['', 'a', ''].join(', '), [].join('-')]", R"(["ab",", a, ",""])"},
      {"joinNonEmpty([' a ', record.none, '', ' ', record.seven], '-')", R"("a-7")"},
      {"['a', 1].join()", "join: cannot take values of these types"},
  });
}

TEST(Functions, SearchText) {
  expect_results({
      {"[contains(record.word, 'ell'), contains(record.word, 'ELL'), contains(null, ''), startsWith(null, 'a')]",
       "[true,false,true,false]"},
      {"[record.word.startsWith('He'), record.word.endsWith('lo'), endsWith('a', 'ba')]", "[true,true,false]"},
      {"[record.word.matches('^H.*o$'), matches(record.word, 'l+'), matches(null, '^$'), 'a'.matches('b')]",
       "[true,true,true,false]"},
      {R"([record.wide.matches(r'^a\u00e9.z$'), '\n'.matches('[^]'), 'a\n'.matches('a$'), 'ab'.matches('a(?=b)')])",
       "[true,true,false,true]"},
      {R"(['a-.'.matches(r'^[\w-\.]+$'), '['.matches('^[[:a:]$'), '\r'.matches('.'), '.'.matches('^[.]$')])",
       "[true,true,false,true]"},
      {R"(['\u00a0'.matches(r'\s'), '\u00a0'.matches(r'\S'), '\u00a0-'.matches(r'^[\s-]+$'), 'b'.matches(r'[a-\s]')])",
       "[true,false,true,false]"},
      {"'Hello!'.matches('^' + record.word)", "true"},
      {"'a'.matches('(' + '')", "matches: is given a regular expression that is not valid"},
      {"record.none.contains('a')", "contains: cannot take null"},
  });
}

TEST(Functions, TreatDatesAsInstants) {
  expect_results({
      {"[now(), today()]", R"(["2024-03-01T21:30:00.000Z","2024-03-02T00:00:00.000Z"])"},
      {"[daysFromNow(record.seven), daysAgo(2)]", R"(["2024-03-09T00:00:00.000Z","2024-02-29T00:00:00.000Z"])"},
      {"[record.day < today(), record.day == date('2024-01-31'), '2024-03-02' == today(), 'soon' == today()]",
       "[true,true,true,false]"},
      {"datetime('2024-01-31T01:00:00+01:00') == timestamp(record.day)", "true"},
      {"addDays(record.day, 1)", R"("2024-02-01T00:00:00.000Z")"},
      {"[addMonths(record.at, 1), addMonths(record.day, -2)]",
       R"(["2024-02-29T21:30:05.123Z","2023-11-30T00:00:00.000Z"])"},
      {"[daysBetween(record.day, '2024-02-10'), daysBetween(daysFromNow(3), today())]", "[10,-3]"},
      {"[daysBetween(record.day, '2024-01-31T12:00'), daysBetween('2024-01-31T12:00', record.day)]", "[1,0]"},
      {"date(record.day) + duration('36h')", R"("2024-02-01T12:00:00.000Z")"},
      {"[today() - now(), duration('-1h30m') + duration('500ms'), duration('0')]", R"(["9000s","-5399.5s","0s"])"},
      {"[now() - duration('1m') < now(), duration('1h') == duration('60m')]", "[true,true]"},
      {"record.day + 1", "+: cannot take values of these types"},
      {"'soon' < today()", "<: cannot take values of these types"},
      {"date('2024-02-30')", "date: cannot read the text as a date"},
      {"daysFromNow(record.half)", "daysFromNow: needs a whole number"},
      {"addDays('9999-12-31', 1)", "addDays: gives a result that is out of range"},
      {"daysAgo(-9223372036854775808)", "daysAgo: gives a result that is out of range"},
      {"addMonths(now(), -120000)", "addMonths: gives a result that is out of range"},
      {"duration('1d')", "duration: cannot read the text as a duration"},
      {"duration('99999999999h')", "duration: gives a result that is out of range"},
  });
}

TEST(Functions, GivePartsOfTimes) {
  expect_results({
      {"[date(record.at)].map(t, [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfMonth(), t.getDayOfWeek()])",
       "[[2024,0,31,30,3]]"},
      {"[record.at].map(t, [t.getDayOfYear(), t.getHours(), t.getMinutes(), t.getSeconds(), t.getMilliseconds()])",
       "[[30,21,30,5,123]]"},
      {"[now().getDate('Asia/Tokyo'), now().getHours('-08:00'), date('1969-12-31T23:00').getHours()]", "[2,13,23]"},
      {"[duration('25h30m').getHours(), duration('1h30m').getMinutes()]", "[25,90]"},
      {"now().getHours('Nowhere/Land')", "getHours: is given an unknown time zone"},
      {"duration('1h').getFullYear()", "getFullYear: cannot take values of these types"},
  });
}

}  // namespace
}  // namespace lockstep::expr
