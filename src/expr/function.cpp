#include "expr/function.h"

#include "expr/convert.h"

namespace lockstep::expr {
namespace {

CelValue convert(Takes takes, const CelValue& value, Budget& budget) {
  switch (takes) {
    case Takes::any:
      return value;
    case Takes::text:
      if (value.is<Text>()) return value;
      break;
    case Takes::loose_text:
      if (value.is_null()) return Text("");
      if (const auto text = to_text(value, budget)) return *text;
      break;
    case Takes::integer:
      if (const auto integer = integer_in(value)) return *integer;
      if (number_in(value)) return fault("needs a whole number");
      break;
    case Takes::number:
      if (number_in(value)) return value;
      break;
    case Takes::instant:
      if (const auto instant = instant_in(value)) return *instant;
      if (value.is<Text>()) return fault("cannot read the text as a date");
      break;
    case Takes::list:
      if (value.is<List>()) return value;
      break;
  }
  return mismatch(value);
}

}  // namespace

CelValue Function::operator()(const FunctionCall& call) const {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    CelValue& argument = call.arguments[i];
    argument = convert(parameters[i], argument, call.budget);
    if (argument.is<Fault>()) return argument;
    if (const auto* text = argument.as<Text>()) call.budget.scan(*text);
  }
  return body(call);
}

}  // namespace lockstep::expr
