#pragma once

#include <string_view>

#include "json/value.h"

// Object extensions: what one package adds to an object, which may be another's.
namespace lockstep::model {

// An extension's item is named after its object, so one whose body cannot be read is still known to be the object's.
inline std::string_view extended_object(std::string_view item_name) { return item_name.substr(0, item_name.find('.')); }

// The object's definition with the extensions laid over it, by rising priority and otherwise in their order. Fields and
// labels replace those of the same name. Rules and indexes are only added.
json::Value with_extensions(json::Value object, json::Array extensions);

// Undoes with_extensions(), so that saving an object as it was served changes nothing. `stored` is the definition
// that the save replaces. Throws Error if the save edits a field that an extension would cover again.
json::Object without_extensions(json::Object sent, const json::Array& extensions, const json::Value& stored);

}  // namespace lockstep::model
