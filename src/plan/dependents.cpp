#include "plan/dependents.h"

namespace lockstep::plan {
namespace {

Dependents::Effect effect_of(const model::FieldSchema& field) {
  using Effect = Dependents::Effect;
  if (field.on_delete == model::OnDelete::cascade) return Effect::cascade;
  if (field.on_delete == model::OnDelete::restrict) return Effect::restrict;
  if (field.storage == model::Storage::list) return Effect::unlist;
  return field.required || field.not_null ? Effect::restrict : Effect::clear;
}

}  // namespace

std::vector<Dependents> dependents_of(const Context& context, const model::ObjectSchema& target) {
  std::vector<Dependents> all;
  for (const auto& [object, field] : context.catalog.referrers(target.name)) {
    Dependents& dependents = all.emplace_back(Dependents{object, field, effect_of(*field)});
    if (dependents.effect == Dependents::Effect::cascade)
      dependents.permitted = permitted_rows(context, *object, Operation::remove);
    if (dependents.effect != Dependents::Effect::clear)
      dependents.visible = visible_referrers(context, *object, *field);
  }
  return all;
}

Condition visible_referrers(const Context& context, const model::ObjectSchema& object,
                            const model::FieldSchema& reference) {
  const auth::Caller user = context.caller.as_user(context.now);
  if (!user.may_read(object, reference)) return never();
  return permitted_rows({context.catalog, user, context.now, context.zone, context.secret_key}, object, Operation::get);
}

}  // namespace lockstep::plan
