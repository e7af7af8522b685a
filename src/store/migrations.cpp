#include "store/migrations.h"

#include <array>

#include <fmt/core.h>

#include "base/crypto.h"
#include "json/canonical.h"
#include "json/parse.h"
#include "json/write.h"
#include "model/platform/system_objects.h"
#include "sql/ddl.h"

namespace lockstep::store {
namespace {

using model::Storage;

// {stamps} are the two times of a row. Without a rowid, SQLite's OR REPLACE has no hidden key to clash on.
constexpr std::array kFormat1Schema{
    "CREATE TABLE lockstep_installation (id integer PRIMARY KEY CHECK (id = 1), format integer NOT NULL, "
    "first_admin_id {text} NOT NULL)",
    "CREATE TABLE lockstep_head (id integer PRIMARY KEY CHECK (id = 1), position bigint NOT NULL, token {text} NOT "
    "NULL)",
    "CREATE TABLE lockstep_log (position bigint PRIMARY KEY, token {text} NOT NULL, kind {text} NOT NULL, "
    "subject {text} NOT NULL, detail {text} NOT NULL){keyed}",
    "CREATE TABLE lockstep_storage (name {text} PRIMARY KEY){keyed}",
    "CREATE TABLE lockstep_counter (object {text}, field {text}, prefix {text}, value bigint NOT NULL, "
    "PRIMARY KEY (object, field, prefix)){keyed}",
    "CREATE TABLE lockstep_artifact (package_id {text}, checksum {text}, version {text} NOT NULL, "
    "is_current {boolean} NOT NULL, installed_at {instant} NOT NULL, PRIMARY KEY (package_id, checksum)){keyed}",
    "CREATE TABLE lockstep_setup_token (digest {text} PRIMARY KEY){keyed}",

    "CREATE TABLE sys_metadata (id {text} PRIMARY KEY, {stamps}, type {text} NOT NULL, name {text} NOT NULL, "
    "organization_id {text}, package_id {text}, "
    "state {text} NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'draft', 'packaged')), "
    "metadata {text} NOT NULL, checksum {text}, version bigint NOT NULL DEFAULT 0, updated_by {text}){keyed}",
    "CREATE UNIQUE INDEX sys_metadata_key ON sys_metadata (type, name, state, (coalesce(organization_id, '')))",
    "CREATE TABLE sys_metadata_history (id {text} PRIMARY KEY, organization_id {text}, event_seq bigint NOT NULL, "
    "type {text} NOT NULL, name {text} NOT NULL, version bigint NOT NULL, state {text} NOT NULL, "
    "operation_type {text} NOT NULL, metadata {text}, checksum {text}, previous_checksum {text}, change_note {text}, "
    "package_id {text}, source {text}, recorded_by {text}, recorded_at {instant} NOT NULL)",
    "CREATE UNIQUE INDEX sys_metadata_history_seq ON sys_metadata_history ((coalesce(organization_id, '')), event_seq)",
    "CREATE UNIQUE INDEX sys_metadata_history_item ON sys_metadata_history "
    "(type, name, (coalesce(organization_id, '')), version)",

    "CREATE TABLE sys_metadata_commit (id {text} PRIMARY KEY, package_id {text} NOT NULL, ordinal bigint NOT NULL, "
    "operation {text} NOT NULL, parent_commit_id {text}, message {text}, items {text} NOT NULL, created_by {text}, "
    "created_at {instant} NOT NULL, UNIQUE (package_id, ordinal))",
    "CREATE TABLE sys_metadata_audit (id {text} PRIMARY KEY, organization_id {text}, type {text} NOT NULL, "
    "name {text} NOT NULL, ordinal bigint NOT NULL, operation {text} NOT NULL, outcome {text} NOT NULL, "
    "code {text} NOT NULL, lock_state {text} NOT NULL, note {text}, actor {text}, occurred_at {instant} NOT NULL)",
    "CREATE INDEX sys_metadata_audit_item ON sys_metadata_audit (type, name, ordinal)",

    "CREATE TABLE sys_organization (id {text} PRIMARY KEY, {stamps}, name {text} NOT NULL, slug {text} NOT NULL "
    "UNIQUE, "
    "logo {text}){keyed}",
    "CREATE TABLE sys_user (id {text} PRIMARY KEY, {stamps}, name {text} NOT NULL, email {text} NOT NULL UNIQUE, "
    "email_verified {boolean} NOT NULL DEFAULT false, image {text}, locale {text}, "
    "banned {boolean} NOT NULL DEFAULT false, ban_reason {text}, "
    "must_change_password {boolean} NOT NULL DEFAULT false, last_login_at {instant}){keyed}",
    "CREATE TABLE sys_account (id {text} PRIMARY KEY, {stamps}, user_id {text} NOT NULL, provider_id {text} NOT NULL, "
    "account_id {text} NOT NULL, password {text}, UNIQUE (user_id, provider_id)){keyed}",
    "CREATE TABLE sys_session (id {text} PRIMARY KEY, {stamps}, user_id {text} NOT NULL, token {text} NOT NULL UNIQUE, "
    "expires_at {instant} NOT NULL, active_organization_id {text}, ip_address {text}, user_agent {text}){keyed}",
    "CREATE INDEX sys_session_user ON sys_session (user_id)",
    "CREATE TABLE sys_member (id {text} PRIMARY KEY, {stamps}, organization_id {text} NOT NULL, "
    "user_id {text} NOT NULL, role {text} NOT NULL DEFAULT 'member', UNIQUE (user_id, organization_id)){keyed}",
    "CREATE TABLE sys_user_preference (id {text} PRIMARY KEY, {stamps}, user_id {text} NOT NULL, key {text} NOT NULL, "
    "value {json}{valid_json}, UNIQUE (user_id, key)){keyed}",

    "CREATE TABLE sys_permission_set (id {text} PRIMARY KEY, {stamps}, name {text} NOT NULL UNIQUE, label {text}, "
    "description {text}, active {boolean} NOT NULL DEFAULT true, managed_by {text} NOT NULL DEFAULT 'admin', "
    "object_permissions {text}, field_permissions {text}, system_permissions {text}, row_level_security {text}, "
    "tab_permissions {text}){keyed}",
    "CREATE TABLE sys_position (id {text} PRIMARY KEY, {stamps}, name {text} NOT NULL UNIQUE, label {text}, "
    "description {text}, active {boolean} NOT NULL DEFAULT true, managed_by {text} NOT NULL DEFAULT 'admin'){keyed}",
    "CREATE TABLE sys_position_permission_set (id {text} PRIMARY KEY, {stamps}, position_id {text} NOT NULL, "
    "permission_set_id {text} NOT NULL, UNIQUE (position_id, permission_set_id)){keyed}",
    "CREATE TABLE sys_user_permission_set (id {text} PRIMARY KEY, {stamps}, created_by {text}, updated_by {text}, "
    "organization_id {text}, user_id {text} NOT NULL, permission_set_id {text} NOT NULL, valid_from {instant}, "
    "valid_until {instant}, reason {text}){keyed}",
    "CREATE UNIQUE INDEX sys_user_permission_set_key ON sys_user_permission_set "
    "(user_id, permission_set_id, (coalesce(organization_id, '')))",
    "CREATE INDEX sys_user_permission_set_set ON sys_user_permission_set (permission_set_id)",
    "CREATE TABLE sys_user_position (id {text} PRIMARY KEY, {stamps}, created_by {text}, updated_by {text}, "
    "organization_id {text}, user_id {text} NOT NULL, position {text} NOT NULL, valid_from {instant}, "
    "valid_until {instant}){keyed}",
    "CREATE UNIQUE INDEX sys_user_position_key ON sys_user_position (user_id, position, (coalesce(organization_id, "
    "'')))",
};

constexpr std::string_view kFormat1Items = R"({
  "permission": [
    {"name": "member_default", "label": "Member", "objects": {
      "sys_user": {"allowRead": true, "allowEdit": true}, "sys_session": {"allowRead": true},
      "sys_account": {"allowRead": true}, "sys_organization": {"allowRead": true}, "sys_member": {"allowRead": true},
      "sys_user_preference": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true}}},
    {"name": "organization_admin_no_bypass", "label": "Organization Administrator",
     "objects": {"*": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true}},
     "systemPermissions": ["manage_org_users", "setup.access", "setup.write"]},
    {"name": "admin_full_access", "label": "Platform Administrator",
     "objects": {"*": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true,
                       "viewAllRecords": true, "modifyAllRecords": true}},
     "systemPermissions": ["manage_users", "manage_metadata", "manage_platform_settings", "manage_sharing",
                           "setup.access", "setup.write", "studio.access"]},
    {"name": "viewer_readonly", "label": "Viewer", "objects": {"*": {"allowRead": true}}}],
  "position": [
    {"name": "everyone", "label": "Everyone"}, {"name": "org_member", "label": "Organization Member"},
    {"name": "org_admin", "label": "Organization Admin"}, {"name": "org_owner", "label": "Organization Owner"},
    {"name": "platform_admin", "label": "Platform Admin"}]})";

constexpr std::array kFormat2Schema{
    "CREATE TABLE lockstep_import_job (id {text} PRIMARY KEY, object {text} NOT NULL, user_id {text} NOT NULL, "
    "status {text} NOT NULL, is_dry_run {boolean} NOT NULL, write_mode {text} NOT NULL, total bigint NOT NULL, "
    "created bigint NOT NULL DEFAULT 0, updated bigint NOT NULL DEFAULT 0, skipped bigint NOT NULL DEFAULT 0, "
    "failed bigint NOT NULL DEFAULT 0, error {text}, created_at {instant} NOT NULL, started_at {instant}, "
    "completed_at {instant}, reverted_at {instant}, seen_at {instant}){keyed}",
    "CREATE INDEX lockstep_import_job_age ON lockstep_import_job (created_at)",
    "CREATE TABLE lockstep_import_row (job_id {text}, ordinal bigint, number bigint NOT NULL, is_failed {boolean} NOT "
    "NULL, "
    "result {text} NOT NULL, old_values {text}, PRIMARY KEY (job_id, ordinal)){keyed}",

    "CREATE TABLE sys_record_share (id {text} PRIMARY KEY, {stamps}, object_name {text} NOT NULL, "
    "record_id {text} NOT NULL, recipient_type {text} NOT NULL DEFAULT 'user', recipient_id {text} NOT NULL, "
    "access_level {text} NOT NULL DEFAULT 'read', granted_by {text}, reason {text}, "
    "UNIQUE (object_name, record_id, recipient_id)){keyed}",
    "CREATE INDEX sys_record_share_recipient ON sys_record_share (recipient_id, object_name)",
    "CREATE TABLE sys_setting (id {text} PRIMARY KEY, {stamps}, updated_by {text}, namespace {text} NOT NULL, "
    "key {text} NOT NULL, scope {text} NOT NULL, user_id {text}, value {json}{valid_json}, "
    "locked {boolean} NOT NULL DEFAULT false, encrypted {boolean} NOT NULL DEFAULT false){keyed}",
    "CREATE UNIQUE INDEX sys_setting_key ON sys_setting (namespace, key, scope, (coalesce(user_id, '')))",
    "CREATE TABLE sys_metadata_activation (id {text} PRIMARY KEY, {stamps}, metadata_type {text} NOT NULL, "
    "name {text} NOT NULL, package_id {text}, active {boolean} NOT NULL DEFAULT true, UNIQUE (metadata_type, "
    "name)){keyed}",
};

// SQLite's connections have a lockstep_number() of their own.
constexpr std::array kFormat2Postgres{
    "CREATE DOMAIN lockstep_secret AS text",
    "CREATE FUNCTION lockstep_number(numeric) RETURNS numeric LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE "
    "SET extra_float_digits = 1 AS $$ SELECT CASE WHEN $1 = trunc($1) AND $1 BETWEEN -9223372036854775808 AND "
    "9223372036854775807 THEN trunc($1) ELSE $1::float8::text::numeric END $$",
};

constexpr std::array kFormat3Schema{
    "CREATE TABLE sys_api_key (id {text} PRIMARY KEY, {stamps}, user_id {text} NOT NULL, key {text} NOT NULL UNIQUE, "
    "name {text}, prefix {text}, expires_at {instant}, revoked {boolean} NOT NULL DEFAULT false, "
    "last_used_at {instant}, active_organization_id {text}){keyed}",
    "CREATE INDEX sys_api_key_user ON sys_api_key (user_id)",
    "CREATE TABLE lockstep_invitation (email {text} PRIMARY KEY, digest {text} NOT NULL UNIQUE, "
    "organization_id {text} NOT NULL, role {text} NOT NULL, inviter_id {text} NOT NULL, "
    "expires_at {instant} NOT NULL){keyed}",
    "CREATE TABLE lockstep_throttle (subject {text} PRIMARY KEY, failures integer NOT NULL, "
    "lapses_at {instant} NOT NULL){keyed}",
    "CREATE INDEX lockstep_throttle_age ON lockstep_throttle (lapses_at)",
};

constexpr std::array kFormat4Schema{
    "CREATE TABLE sys_comment (id {text} PRIMARY KEY, {stamps}, organization_id {text}, thread_id {text} NOT NULL, "
    "object_name {text} NOT NULL, record_id {text} NOT NULL, parent_id {text}, author_id {text}, author_name {text}, "
    "author_avatar_url {text}, body {text} NOT NULL, mentions {text}, reactions {text}, "
    "is_edited {boolean} NOT NULL DEFAULT false, edited_at {instant})",
    "CREATE INDEX sys_comment_thread ON sys_comment (thread_id)",
    "CREATE INDEX sys_comment_record ON sys_comment (record_id)",
    "CREATE INDEX sys_comment_parent ON sys_comment (parent_id)",
    "CREATE TABLE sys_activity (id {text} PRIMARY KEY, {stamps}, organization_id {text}, timestamp {instant} NOT NULL, "
    "type {text} NOT NULL, summary {text} NOT NULL, actor_id {text}, actor_name {text}, object_name {text} NOT NULL, "
    "record_id {text}, record_label {text}, shown_field {text})",
    "CREATE INDEX sys_activity_record ON sys_activity (record_id)",
};

sql::Statement in_dialect(std::string_view pattern, sql::Dialect dialect) {
  const bool is_sqlite = dialect == sql::Dialect::sqlite;
  const std::string_view instant = sql::column_type(Storage::datetime, dialect);
  const std::string stamps = fmt::format("created_at {0} NOT NULL DEFAULT ({1}), updated_at {0} NOT NULL DEFAULT ({1})",
                                         instant, sql::current_instant(dialect));
  return sql::once(fmt::format(fmt::runtime(pattern), fmt::arg("text", sql::column_type(Storage::text, dialect)),
                               fmt::arg("boolean", sql::column_type(Storage::boolean, dialect)),
                               fmt::arg("json", sql::column_type(Storage::json, dialect)), fmt::arg("instant", instant),
                               fmt::arg("stamps", stamps), fmt::arg("keyed", is_sqlite ? " WITHOUT ROWID" : ""),
                               fmt::arg("valid_json", is_sqlite ? " CHECK (value IS NULL OR json_valid(value))" : "")));
}

Migration to_format_1(sql::Dialect dialect) {
  Migration step;
  for (const char* pattern : kFormat1Schema) step.schema.push_back(in_dialect(pattern, dialect));

  // The first admin's id is fixed now, so that seed rows can be theirs before they sign up.
  step.data.push_back({"INSERT INTO lockstep_installation VALUES (1, 1, $1)", {base::new_id()}});
  step.data.push_back({"INSERT INTO lockstep_head VALUES (1, 0, '')"});
  step.data.push_back({"INSERT INTO sys_organization (id, name, slug) VALUES ($1, 'Default Organization', 'default')",
                       {base::new_id()}});
  const json::Value items = json::parse(kFormat1Items);
  for (const auto& [type, bodies] : items.object()) {
    for (const json::Value& body : bodies.array()) {
      step.data.push_back(
          {"INSERT INTO sys_metadata (id, type, name, package_id, state, metadata, checksum) VALUES ($1, $2, $3, $4, "
           "'packaged', $5, $6)",
           {base::new_id(), type, body["name"].string(), model::kPlatformPackage, json::to_string(body),
            json::version_hash(body)}});
    }
  }
  return step;
}

Migration to_format_2(sql::Dialect dialect) {
  Migration step;
  for (const char* pattern : kFormat2Schema) step.schema.push_back(in_dialect(pattern, dialect));
  if (dialect == sql::Dialect::sqlite) return step;
  for (const char* text : kFormat2Postgres) step.schema.push_back(sql::once(text));
  return step;
}

// Sets what members may do with system objects, beyond what format 1 gave them.
sql::Statement extend_member_default(std::string_view objects) {
  json::Object member = json::parse(kFormat1Items)["permission"].array().front().object();
  const json::Value more = json::parse(objects);
  for (const auto& [object, rights] : more.object()) member.find("objects")->edit_object().set(object, rights);
  return {
      "UPDATE sys_metadata SET metadata = $1, checksum = $2 WHERE type = 'permission' AND name = 'member_default' "
      "AND state = 'packaged'",
      {json::to_string(member), json::version_hash(member)}};
}

Migration to_format_3(sql::Dialect dialect) {
  Migration step;
  for (const char* pattern : kFormat3Schema) step.schema.push_back(in_dialect(pattern, dialect));
  step.data.push_back(extend_member_default(R"({"sys_api_key": {"allowRead": true, "allowEdit": true}})"));
  return step;
}

Migration to_format_4(sql::Dialect dialect) {
  Migration step;
  for (const char* pattern : kFormat4Schema) step.schema.push_back(in_dialect(pattern, dialect));
  step.data.push_back(extend_member_default(R"({
    "sys_api_key": {"allowRead": true, "allowEdit": true}, "sys_activity": {"allowRead": true},
    "sys_comment": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true}})"));
  return step;
}

Migration to_format_5(sql::Dialect dialect) {
  Migration step;
  step.schema.push_back(
      in_dialect("CREATE TABLE lockstep_replica (id {text} PRIMARY KEY, version {text} NOT NULL, "
                 "position bigint NOT NULL, started_at {instant} NOT NULL, seen_at {instant} NOT NULL){keyed}",
                 dialect));
  // Then a heartbeat waits for no disk and no standby. After a crash the table is empty, and replicas fill it again.
  if (dialect == sql::Dialect::postgres) step.schema.push_back(sql::once("ALTER TABLE lockstep_replica SET UNLOGGED"));
  return step;
}

}  // namespace

std::vector<Migration> migrations(sql::Dialect dialect) {
  return {to_format_1(dialect), to_format_2(dialect), to_format_3(dialect), to_format_4(dialect), to_format_5(dialect)};
}

json::Value platform_items() { return json::parse(kFormat1Items); }

}  // namespace lockstep::store
