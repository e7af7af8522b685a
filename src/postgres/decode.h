#pragma once

#include <libpq-fe.h>

#include "store/failure.h"
#include "store/rows.h"

namespace lockstep::postgres {

// Results come in binary, which no setting of the session or the server can change.
store::Rows decode_rows(const PGresult& result);
void add_rows(const PGresult& result, store::Rows& rows);

store::Failure decode_failure(const PGresult& result);

}  // namespace lockstep::postgres
