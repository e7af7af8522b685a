#pragma once

#include "model/objects/object.h"

namespace lockstep::plan {

// The stored fields of one row.
class Record {
 public:
  explicit Record(const model::ObjectSchema& object) : object_(&object), cells_(object.fields.size()) {}

  const model::Cell& operator[](const model::FieldSchema& field) const { return cells_.at(place_of(field)); }
  model::Cell& operator[](const model::FieldSchema& field) { return cells_.at(place_of(field)); }

  const std::string& id() const { return cells_.front().value(); }

  // A field's value as a read gives it, so that a record can stand for FieldValues.
  json::Value operator()(const model::FieldSchema& field) const {
    const model::Cell& cell = (*this)[field];
    return cell ? model::from_stored(field.storage, *cell) : json::Value();
  }

 private:
  std::size_t place_of(const model::FieldSchema& field) const {
    return static_cast<std::size_t>(&field - object_->fields.data());
  }

  const model::ObjectSchema* object_;
  std::vector<model::Cell> cells_;
};

}  // namespace lockstep::plan
