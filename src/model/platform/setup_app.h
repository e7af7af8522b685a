#pragma once

#include <string_view>

#include "json/value.h"

// Setup, the app in which an admin manages users and access. It is metadata, in setup_app.json: the apps, and what the
// console needs to show each system object. Its buttons call the ordinary routes, so it gives nobody a right.
namespace lockstep::model {

// Setup, and Account, a hidden app in which the console looks for a user's own profile. Each is under the id of
// its package: the console's addresses name an app by that, so they cannot share one.
const json::Object& platform_apps();

// A system object with its labels, list views and buttons.
json::Value with_setup_presentation(json::Value object);

// The text of setup_app.json. The build generates its definition.
std::string_view setup_app_text();

}  // namespace lockstep::model
