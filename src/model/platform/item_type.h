#pragma once

#include <span>
#include <string_view>

namespace lockstep::model {

enum class Writes {
  per_organization,  // Created at run time, and may overlay a packaged item.
  per_environment,   // Created at run time.
  artifact_only,
  listing_only,
};

// A type of metadata item.
struct ItemType {
  std::string_view name;
  std::string_view plural;  // Also its key in an artifact.
  std::string_view label;
  std::string_view domain;
  Writes writes;
  int load_order;
};

std::span<const ItemType> item_types();

// By its singular or its plural name. Null if there is none.
const ItemType* find_item_type(std::string_view name);

// ^[a-z][a-z0-9_]*$
bool is_snake_case(std::string_view name);

// Snake-case words joined by dots, in at most 255 bytes.
bool is_item_name(std::string_view name);

}  // namespace lockstep::model
