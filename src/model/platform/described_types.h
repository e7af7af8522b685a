#pragma once

#include "model/platform/item_type.h"

// The item types that have more to them than a name. Each is defined in the file of types/ that is named after it.
namespace lockstep::model {

// clang-format off
namespace action_type { ItemType describe(); }
namespace agent_type { ItemType describe(); }
namespace analytics_cube_type { ItemType describe(); }
namespace api_type { ItemType describe(); }
namespace app_code_type { ItemType describe(); }
namespace app_type { ItemType describe(); }
namespace book_type { ItemType describe(); }
namespace capability_type { ItemType describe(); }
namespace connector_type { ItemType describe(); }
namespace dashboard_type { ItemType describe(); }
namespace data_type { ItemType describe(); }
namespace dataset_type { ItemType describe(); }
namespace datasource_type { ItemType describe(); }
namespace email_template_type { ItemType describe(); }
namespace flow_type { ItemType describe(); }
namespace hook_type { ItemType describe(); }
namespace job_type { ItemType describe(); }
namespace mapping_type { ItemType describe(); }
namespace object_type { ItemType describe(); }
namespace object_extension_type { ItemType describe(); }
namespace package_type { ItemType describe(); }
namespace page_type { ItemType describe(); }
namespace permission_type { ItemType describe(); }
namespace position_type { ItemType describe(); }
namespace report_type { ItemType describe(); }
namespace seed_type { ItemType describe(); }
namespace sharing_rule_type { ItemType describe(); }
namespace skill_type { ItemType describe(); }
namespace tool_type { ItemType describe(); }
namespace view_type { ItemType describe(); }
namespace webhook_type { ItemType describe(); }
// clang-format on

}  // namespace lockstep::model
