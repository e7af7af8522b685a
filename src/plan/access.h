#pragma once

#include <string_view>

#include "auth/caller.h"
#include "base/error.h"
#include "catalog/catalog.h"
#include "plan/condition.h"

// Who may reach which rows. Every plan takes its answer from here.
namespace lockstep::plan {

enum class Operation { get, list, create, update, remove };

// What every plan is made from. Plans point into the catalog, so they must not outlive it.
struct Context {
  const catalog::Catalog& catalog;
  const auth::Caller& caller;
};

// The object of a request. Throws Error unless it exists, its API offers the operation, and the caller has that
// right on it, in this order.
const model::Object& open_object(const Context& context, std::string_view name, Operation operation);

// The rows of the caller's organization.
Condition tenant_rows(const Context& context, const model::Object& object);

// The rows on which the caller may perform the operation, by object rights and sharing. None that the caller may
// not read.
Condition permitted_rows(const Context& context, const model::Object& object, Operation operation);

// The error for an object whose definition is stored and cannot be served.
Error broken_object(std::string_view name, std::string_view fault);

}  // namespace lockstep::plan
