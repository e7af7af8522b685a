#pragma once

#include <optional>
#include <string_view>

#include "catalog/catalog.h"
#include "model/objects/datasource.h"
#include "plan/rollup.h"

// Where an object may live, and what may link objects in different databases. None of it needs a database.
namespace lockstep::engine {

// Null if there is no such datasource.
json::Value datasource_body(const catalog::Catalog& catalog, std::string_view name);

// Why the object cannot be served from its datasource, whose body is given and is compiled into `definition`.
std::optional<model::Issue> fault_in_placement(const model::ObjectSchema& object, const json::Value& body,
                                               model::Datasource& definition);

// A field of the object that would need one transaction over two databases.
std::optional<model::Issue> fault_in_links(const model::ObjectSchema& object, plan::FindObject find);

// Whether a write to `written` must leave the rows of `other` alone: it can neither lock nor change them.
bool is_foreign_to(const model::ObjectSchema& other, const model::ObjectSchema& written);

}  // namespace lockstep::engine
