#pragma once

#include "api/dataset.h"
#include "plan/groups.h"

namespace lockstep::plan {

// Resolves a dataset's paths, such as `company.tier`, for one caller. A related record that the caller may not read
// counts as absent, so its fields are null. Every method throws Error for what is unknown, hidden or not included.
class Paths {
 public:
  // A field, and the lookups that lead to its object.
  struct Target {
    struct Hop {
      const model::FieldSchema* reference;
      const model::ObjectSchema* object;
    };

    std::vector<Hop> hops;
    const model::ObjectSchema* object;
    const model::FieldSchema* field;
  };

  // Days in filters are those of `zone`, while permissions go by the context alone. The references must outlive this.
  Paths(const Context& context, const api::Dataset& dataset, intl::Zone zone);

  const model::ObjectSchema& object() const { return object_; }
  const Context& local_context() const { return local_; }

  Target find(std::string_view path);

  // On the rows of the dataset's object. A name is a path or, failing that, a dimension.
  Condition resolve(const api::Filter& filter);

  // The Output::source of the object at the end of these hops.
  std::size_t join(const std::vector<Target::Hop>& hops);

  const std::vector<Join>& joins() const { return joins_; }
  const std::vector<const model::ObjectSchema*>& objects_read() const { return objects_read_; }

 private:
  void count_conditions(std::size_t more);
  void note_read(const model::ObjectSchema& object);
  void require_included(std::string_view lookups) const;
  Condition resolve_test(api::Filter test);

  const Context& context_;
  Context local_;
  const api::Dataset& dataset_;
  const model::ObjectSchema& object_;
  std::vector<Join> joins_;
  std::vector<const model::ObjectSchema*> objects_read_;
  std::size_t conditions_ = 0;
};

}  // namespace lockstep::plan
