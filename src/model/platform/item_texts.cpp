#include "model/platform/item_texts.h"

#include "base/text.h"

namespace lockstep::model {

void copy_texts(json::Object& body, const json::Value& texts, std::string_view keys) {
  for (const std::string_view key : base::split(keys, ' ')) {
    if (texts[key].is_string()) body.set(key, texts[key]);
  }
}

void edit_each(json::Object& body, std::string_view key, base::FunctionRef<void(json::Object&)> edit) {
  json::Value* list = body.find(key);
  if (list == nullptr || !list->is_array()) return;
  for (json::Value& element : list->edit_array()) {
    if (element.is_object()) edit(element.edit_object());
  }
}

}  // namespace lockstep::model
