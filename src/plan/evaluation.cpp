#include "plan/evaluation.h"

#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace lockstep::plan {
namespace {

// As the digits read, with halves away from zero: 1.005 is 1.01.
json::Value rounded(json::Value value, std::int64_t scale) {
  const std::optional<base::Decimal> number = base::Decimal::parse(value.number_text());
  if (!number || number->decimals() <= scale) return value;
  const auto shifted = [](const base::Decimal& decimal, std::int64_t places) {
    const std::string text = decimal.to_string();
    const std::size_t mark = std::min(text.find('e'), text.size());
    const std::int64_t exponent = mark < text.size() ? std::stoll(text.substr(mark + 1)) : 0;
    return base::Decimal::parse(fmt::format("{}e{}", text.substr(0, mark), exponent + places)).value();
  };
  const auto whole = base::Decimal::from_double(std::round(shifted(*number, scale).to_double().value_or(0)));
  return json::Number{shifted(whole.value(), -scale).to_string()};
}

json::Object user_in(const Scene& scene) {
  json::Object user{{"id", json::text_or_null(scene.user_id)}, {"organization_id", scene.organization}};
  user.set("positions", scene.caller != nullptr ? json::array_of(scene.caller->positions()) : json::Array());
  user.set("email", scene.caller != nullptr ? scene.caller->principal().email : json::Value());
  user.set("name", scene.caller != nullptr ? scene.caller->principal().name : json::Value());
  return user;
}

}  // namespace

Scene Scene::of(const Context& context) {
  return {context.now, context.zone, context.caller.principal().organization, context.caller.user_id(),
          &context.caller};
}

expr::Result Evaluation::run(const model::Expression& expression) const {
  return expression.program.evaluate(*this, {scene_.now, scene_.zone, intl::Zone::named});
}

json::Value Evaluation::value_of(const model::Field& field) const {
  if (field.is_stored()) return record_.value()(field);
  if (computing_ != nullptr && &field >= computing_) return {};  // Only one that reads its record whole asks.
  // In their order, so that a long chain of formulas takes no stack.
  for (const model::Field* earlier = object_->fields.data(); computing_ == nullptr && earlier != &field; ++earlier) {
    if (earlier->formula && base::contains(field.sources, earlier->name)) compute(*earlier);
  }
  return compute(field);
}

const json::Value& Evaluation::compute(const model::Field& field) const {
  const auto [known, is_new] = formulas_.try_emplace(&field);
  if (is_new) {
    const model::Field* outer = std::exchange(computing_, &field);
    json::Value value = run(*field.formula).value;
    computing_ = outer;
    known->second = field.scale ? rounded(std::move(value), *field.scale) : std::move(value);
  }
  return known->second;
}

json::Object Evaluation::whole_record() const {
  std::vector<json::Member> members;
  members.reserve(object_->fields.size());
  for (const model::Field& field : object_->fields) members.push_back({field.name, value_of(field)});
  return json::Object(std::move(members));
}

std::optional<json::Value> Evaluation::field(std::string_view variable, std::string_view name) const {
  const Evaluation* holder = variable == "record" ? this : variable == "previous" ? previous_ : nullptr;
  const model::Field* known = holder != nullptr && object_ != nullptr ? object_->find(name) : nullptr;
  return known != nullptr ? std::optional(holder->value_of(*known)) : std::nullopt;
}

std::optional<json::Value> Evaluation::whole(std::string_view variable) const {
  if (variable == "current_user") return json::Value(user_in(scene_));
  if (variable == "os")
    return json::Value(json::Object{{"user", user_in(scene_)}, {"org", json::Object{{"id", scene_.organization}}}});
  if (variable == "record" && object_ != nullptr) return json::Value(whole_record());
  if (variable == "previous" && previous_ != nullptr) return json::Value(previous_->whole_record());
  if (variable == "previous" && binds_null_previous_) return json::Value();
  return std::nullopt;
}

}  // namespace lockstep::plan
