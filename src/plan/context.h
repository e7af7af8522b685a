#pragma once

#include "auth/caller.h"
#include "catalog/catalog.h"
#include "intl/zone.h"
#include "model/fields/secret_key.h"

namespace lockstep::plan {

// What every plan is made from. Plans point into the catalog, so they must not outlive it.
struct Context {
  const catalog::Catalog& catalog;
  const auth::Caller& caller;
  base::Instant now;
  intl::Zone zone;                               // It decides what day it is.
  const model::SecretKey* secret_key = nullptr;  // Null if this replica has none.
  bool defines_sets = false;                     // A permission set's item is written with its row.
  bool is_script = false;  // Then the `enable` flags of an app's objects, which are about HTTP, do not apply.
};

}  // namespace lockstep::plan
