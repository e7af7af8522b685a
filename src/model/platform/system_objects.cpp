#include "model/platform/system_objects.h"

#include "json/parse.h"

namespace lockstep::model {
namespace {

constexpr std::string_view kUser = R"({
  "name": "sys_user", "label": "User", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list", "update"]},
  "fields": {
    "name": {"type": "text", "label": "Name", "required": true, "maxLength": 255},
    "email": {"type": "email", "label": "Email", "unique": "global"},
    "email_verified": {"type": "boolean", "label": "Email Verified"},
    "image": {"type": "url", "label": "Image", "maxLength": 100000},
    "locale": {"type": "text", "label": "Locale", "maxLength": 35},
    "banned": {"type": "boolean", "label": "Banned"},
    "ban_reason": {"type": "textarea", "label": "Ban Reason"},
    "must_change_password": {"type": "boolean", "label": "Must Change Password"},
    "last_login_at": {"type": "datetime", "label": "Last Sign-in"}}})";

constexpr std::string_view kSession = R"({
  "name": "sys_session", "label": "Session", "sharingModel": "private", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "user_id": {"type": "user", "label": "User"},
    "expires_at": {"type": "datetime", "label": "Expires At"},
    "active_organization_id": {"type": "lookup", "label": "Active Organization", "reference": "sys_organization"},
    "ip_address": {"type": "text", "label": "IP Address"},
    "user_agent": {"type": "textarea", "label": "User Agent"}}})";

constexpr std::string_view kAccount = R"({
  "name": "sys_account", "label": "Account", "sharingModel": "private", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "user_id": {"type": "user", "label": "User"},
    "provider_id": {"type": "text", "label": "Provider"},
    "account_id": {"type": "text", "label": "Account"}}})";

constexpr std::string_view kApiKey = R"({
  "name": "sys_api_key", "label": "API Key", "sharingModel": "private", "systemFields": false,
  "enable": {"apiMethods": ["get", "list", "update"]},
  "fields": {
    "name": {"type": "text", "label": "Name"},
    "prefix": {"type": "text", "label": "Prefix"},
    "user_id": {"type": "user", "label": "User"},
    "expires_at": {"type": "datetime", "label": "Expires At"},
    "revoked": {"type": "boolean", "label": "Revoked", "required": true},
    "last_used_at": {"type": "datetime", "label": "Last Used"},
    "active_organization_id": {"type": "lookup", "label": "Active Organization", "reference": "sys_organization"}}})";

constexpr std::string_view kOrganization = R"({
  "name": "sys_organization", "label": "Organization", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list", "update"]},
  "fields": {
    "name": {"type": "text", "label": "Name", "required": true, "maxLength": 255},
    "slug": {"type": "text", "label": "Slug", "required": true, "unique": "global", "maxLength": 255},
    "logo": {"type": "url", "label": "Logo"}}})";

constexpr std::string_view kMember = R"({
  "name": "sys_member", "label": "Member", "sharingModel": "public_read",
  "systemFields": {"audit": false}, "ownership": "none", "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "user_id": {"type": "user", "label": "User"},
    "role": {"type": "text", "label": "Role"}}})";

constexpr std::string_view kPreference = R"({
  "name": "sys_user_preference", "label": "User Preference", "sharingModel": "private", "systemFields": false,
  "fields": {
    "user_id": {"type": "user", "label": "User", "required": true, "defaultValue": "current_user"},
    "key": {"type": "text", "label": "Key", "required": true, "maxLength": 255},
    "value": {"type": "json", "label": "Value"}}})";

constexpr std::string_view kPermissionSet = R"({
  "name": "sys_permission_set", "label": "Permission Set", "sharingModel": "public_read_write", "systemFields": false,
  "fields": {
    "name": {"type": "text", "label": "Name", "required": true, "unique": "global"},
    "label": {"type": "text", "label": "Label"},
    "description": {"type": "textarea", "label": "Description"},
    "active": {"type": "boolean", "label": "Active", "required": true, "defaultValue": true},
    "managed_by": {"type": "text", "label": "Managed By", "readonly": true},
    "object_permissions": {"type": "textarea", "label": "Object Permissions"},
    "field_permissions": {"type": "textarea", "label": "Field Permissions"},
    "system_permissions": {"type": "textarea", "label": "System Permissions"},
    "row_level_security": {"type": "textarea", "label": "Row Policies"},
    "tab_permissions": {"type": "textarea", "label": "Tab Permissions"}}})";

constexpr std::string_view kGrant = R"({
  "name": "sys_user_permission_set", "label": "Grant", "sharingModel": "public_read_write", "ownership": "none",
  "fields": {
    "user_id": {"type": "user", "label": "User", "required": true},
    "permission_set_id": {"type": "lookup", "label": "Permission Set", "reference": "sys_permission_set",
                          "required": true, "deleteBehavior": "cascade"},
    "valid_from": {"type": "datetime", "label": "Valid From"},
    "valid_until": {"type": "datetime", "label": "Valid Until"},
    "reason": {"type": "textarea", "label": "Reason"}}})";

constexpr std::string_view kPosition = R"({
  "name": "sys_position", "label": "Position", "sharingModel": "public_read_write", "systemFields": false,
  "fields": {
    "name": {"type": "text", "label": "Name", "required": true, "unique": "global", "maxLength": 255},
    "label": {"type": "text", "label": "Label", "required": true},
    "description": {"type": "textarea", "label": "Description"},
    "active": {"type": "boolean", "label": "Active", "required": true, "defaultValue": true},
    "managed_by": {"type": "text", "label": "Managed By", "readonly": true, "defaultValue": "admin"}}})";

constexpr std::string_view kAssignment = R"({
  "name": "sys_user_position", "label": "Position Assignment", "sharingModel": "public_read_write",
  "ownership": "none",
  "fields": {
    "user_id": {"type": "user", "label": "User", "required": true},
    "position": {"type": "text", "label": "Position", "required": true, "maxLength": 255},
    "valid_from": {"type": "datetime", "label": "Valid From"},
    "valid_until": {"type": "datetime", "label": "Valid Until"}}})";

constexpr std::string_view kBinding = R"({
  "name": "sys_position_permission_set", "label": "Position Binding", "sharingModel": "public_read_write",
  "systemFields": false,
  "fields": {
    "position_id": {"type": "lookup", "label": "Position", "reference": "sys_position", "required": true,
                    "deleteBehavior": "cascade"},
    "permission_set_id": {"type": "lookup", "label": "Permission Set", "reference": "sys_permission_set",
                          "required": true, "deleteBehavior": "cascade"}}})";

constexpr std::string_view kShare = R"({
  "name": "sys_record_share", "label": "Record Share", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "object_name": {"type": "text", "label": "Object"},
    "record_id": {"type": "text", "label": "Record"},
    "recipient_type": {"type": "text", "label": "Recipient Type"},
    "recipient_id": {"type": "user", "label": "Recipient"},
    "access_level": {"type": "text", "label": "Access Level"},
    "granted_by": {"type": "user", "label": "Granted By"},
    "reason": {"type": "textarea", "label": "Reason"}}})";

constexpr std::string_view kSetting = R"({
  "name": "sys_setting", "label": "Setting", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "namespace": {"type": "text", "label": "Namespace"},
    "key": {"type": "text", "label": "Key"},
    "scope": {"type": "text", "label": "Scope"},
    "user_id": {"type": "user", "label": "User"},
    "value": {"type": "json", "label": "Value"},
    "locked": {"type": "boolean", "label": "Locked"},
    "encrypted": {"type": "boolean", "label": "Encrypted"},
    "updated_by": {"type": "user", "label": "Last Modified By"}}})";

constexpr std::string_view kActivation = R"({
  "name": "sys_metadata_activation", "label": "Activation", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "metadata_type": {"type": "text", "label": "Type"},
    "name": {"type": "text", "label": "Name"},
    "package_id": {"type": "text", "label": "Package"},
    "active": {"type": "boolean", "label": "Active"}}})";

constexpr std::string_view kComment = R"({
  "name": "sys_comment", "label": "Comment", "sharingModel": "public_read_write",
  "systemFields": {"audit": false}, "ownership": "none", "enable": {"clone": false},
  "fields": {
    "thread_id": {"type": "text", "label": "Thread", "required": true},
    "object_name": {"type": "text", "label": "Object", "readonly": true},
    "record_id": {"type": "text", "label": "Record", "readonly": true},
    "parent_id": {"type": "lookup", "label": "In Reply To", "reference": "sys_comment"},
    "author_id": {"type": "user", "label": "Author"},
    "author_name": {"type": "text", "label": "Author Name"},
    "author_avatar_url": {"type": "text", "label": "Author Picture", "maxLength": 100000},
    "body": {"type": "textarea", "label": "Comment", "required": true, "maxLength": 100000},
    "mentions": {"type": "textarea", "label": "Mentions", "maxLength": 100000},
    "reactions": {"type": "textarea", "label": "Reactions", "maxLength": 100000},
    "is_edited": {"type": "boolean", "label": "Edited", "readonly": true, "defaultValue": false},
    "edited_at": {"type": "datetime", "label": "Edited At", "readonly": true}}})";

constexpr std::string_view kActivity = R"({
  "name": "sys_activity", "label": "Activity", "pluralLabel": "Activity", "sharingModel": "public_read",
  "nameField": "summary", "systemFields": {"audit": false}, "ownership": "none",
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "summary": {"type": "text", "label": "Summary"},
    "timestamp": {"type": "datetime", "label": "When"},
    "type": {"type": "text", "label": "Type"},
    "actor_id": {"type": "user", "label": "Actor"},
    "actor_name": {"type": "text", "label": "Actor Name"},
    "object_name": {"type": "text", "label": "Object"},
    "record_id": {"type": "text", "label": "Record"},
    "record_label": {"type": "text", "label": "Record Name"},
    "shown_field": {"type": "text", "label": "Field Shown", "hidden": true}}})";

SystemObject define(std::string_view text, SystemTraits traits = {}) {
  json::Value body = json::parse(text);
  body.edit_object().set("isSystem", true);
  return {std::move(body), traits};
}

}  // namespace

const std::vector<SystemObject>& system_objects() {
  static const std::vector<SystemObject> kObjects{
      define(kUser, {.user_field = "id", .updatable = "name image locale"}),
      define(kSession, {.user_field = "user_id"}),
      define(kAccount, {.user_field = "user_id"}),
      define(kApiKey, {.user_field = "user_id", .updatable = "revoked"}),
      define(kOrganization, {.updatable = "name slug logo"}),
      define(kMember),
      define(kPreference, {.user_field = "user_id"}),
      define(kPermissionSet, {.in_catalog = true}),
      define(kGrant),
      define(kPosition, {.in_catalog = true}),
      define(kAssignment),
      define(kBinding, {.in_catalog = true}),
      define(kShare),
      define(kSetting, {.in_catalog = true}),
      define(kActivation, {.in_catalog = true}),
      define(kComment, {.updatable = "body mentions reactions", .is_feed = true}),
      define(kActivity, {.is_feed = true}),
  };
  return kObjects;
}

}  // namespace lockstep::model
