#pragma once

#include <map>
#include <string>
#include <string_view>

#include "json/value.h"

namespace lockstep::model {

// The type of the item that holds an app's code, under the app's id. No route lists or serves it.
inline constexpr std::string_view kAppCodeType = "sys_app_code";

// The runtime module of an app, which holds the functions of its flows and jobs.
struct AppCode {
  std::string source;
  std::string key;                                           // A hash of that.
  std::map<std::string, std::string, std::less<>> handlers;  // By a function's name: its name in the module.
  std::string bundle;                                        // The artifact as JSON, if it has jobs. They are given it.

  void set_source(std::string text);

  json::Value to_json() const;
  static AppCode from_json(const json::Value& stored);
};

// From an artifact's `functions`, which is a map or a list.
std::map<std::string, std::string, std::less<>> handlers_in(const json::Value& functions);

}  // namespace lockstep::model
