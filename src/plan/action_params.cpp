#include "plan/action_params.h"

#include <fmt/core.h>

#include "base/error.h"

namespace lockstep::plan {
namespace {

using model::Storage;

bool is_one_value(const model::ActionParam& param, const model::FieldType* type, const json::Value& value) {
  if (!param.options.empty()) return base::contains(param.options, value);
  if (type == nullptr || type->storage == Storage::none) return true;
  if (type->format.holds != nullptr && !type->format.holds(value)) return false;
  if (type->storage == Storage::json) return true;
  if (type->storage == Storage::number) return value.is_number();
  if (type->storage == Storage::boolean) return value.is_bool();
  return value.is_string() && model::to_stored(type->storage, value).has_value();
}

bool suits_param(const model::ActionParam& param, const json::Value& value) {
  const model::FieldType* type = model::find_field_type(param.type);
  const auto is_one = [&](const json::Value& one) { return is_one_value(param, type, one); };
  const bool is_list = param.multiple || (type != nullptr && type->storage == Storage::list);
  return is_list ? value.is_array() && std::ranges::all_of(value.array(), is_one) : is_one(value);
}

}  // namespace

model::ActionParam completed(const catalog::Catalog& catalog, std::string_view object, model::ActionParam param) {
  const model::ObjectSchema* holder = catalog.object(param.object.empty() ? object : param.object);
  const model::FieldSchema* field = holder != nullptr ? holder->find(param.field) : nullptr;
  if (field == nullptr) return param;
  if (param.type.empty()) param.type = field->type->name;
  param.required = param.required.value_or(field->required);
  param.multiple |= field->storage == Storage::list;
  if (!param.options.empty()) return param;
  for (const model::Option& option : field->options) param.options.emplace_back(option.value);
  return param;
}

bool is_builtin_param(std::string_view name) { return base::has_word("recordId objectName _selectedIds", name); }

void check_params(const catalog::Catalog& catalog, std::string_view object, const model::Action& action,
                  const json::Object& given) {
  if (!action.params) return;
  std::vector<std::string> complaints;
  for (const model::ActionParam& declared : *action.params) {
    const model::ActionParam param = completed(catalog, object, declared);
    const json::Value& value = given[param.name];
    if (value.is_null() || value == "") {
      if (param.required == true) complaints.push_back(fmt::format("'{}' is required.", param.name));
    } else if (!suits_param(param, value)) {
      complaints.push_back(fmt::format("'{}' must be {}.", param.name,
                                       param.options.empty() ? "of the type " + param.type : "among its options"));
    }
  }
  for (const json::Member& member : given) {
    if (is_builtin_param(member.key) ||
        std::ranges::find(*action.params, member.key, &model::ActionParam::name) != action.params->end())
      continue;
    complaints.push_back(fmt::format("'{}' is not a param of this action.", member.key));
  }
  if (!complaints.empty()) throw Error(errors::kValidationError, base::join(complaints, " "));
}

}  // namespace lockstep::plan
