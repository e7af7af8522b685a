#pragma once

#include <string_view>

#include "engine/metadata/item_writes.h"

// The /datasources routes: `datasource` items, with their secrets and their health. Run each through the fence.
namespace lockstep::engine {

// Throws Error unless the caller may manage datasources.
void require_datasource_admin(const View& view);

// It connects to nothing: a status is what this replica last saw.
json::Object list_datasources(View& view);

// It tries the datasource, for its status.
json::Object get_datasource(View& view, std::string_view name);

void create_datasource(View& view, const ItemWrites& items, const json::Value& request);

// Each key of the request replaces the stored one, and null removes it.
void edit_datasource(View& view, const ItemWrites& items, std::string_view name, const json::Value& request);

void delete_datasource(View& view, std::string_view name);

}  // namespace lockstep::engine
