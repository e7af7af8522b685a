#include "model/automation/app_code.h"

#include "model/platform/described_types.h"

namespace lockstep::model::app_code_type {
namespace {

void compile(std::string_view, const json::Value& body, CompiledItem& item) {
  item.code = std::make_shared<AppCode>(AppCode::from_json(body));
}

}  // namespace

ItemType describe() { return {.name = kAppCodeType, .compile = compile}; }

}  // namespace lockstep::model::app_code_type
