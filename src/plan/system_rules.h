#pragma once

#include "plan/write.h"

// The rules of the server's own objects that their definitions cannot state. Each throws Error.
namespace lockstep::plan {

// `old` is null for an insert.
void check_system_write(const Context& context, const Write& write, const Record* old);

void check_system_delete(const Context& context, const model::ObjectSchema& object, const Record& old);

}  // namespace lockstep::plan
