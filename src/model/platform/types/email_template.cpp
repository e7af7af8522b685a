#include "model/platform/described_types.h"

namespace lockstep::model::email_template_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::unused, "e-mail template", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "email_template",
      .plural = "emailTemplates",
      .label = "Email Template",
      .domain = "system",
      .writes = Writes::per_organization,
      .load_order = 85,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::email_template_type
