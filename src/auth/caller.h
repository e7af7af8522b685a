#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "auth/principal.h"
#include "catalog/catalog.h"

namespace lockstep::auth {

// What a principal may do under one catalog at one instant. Cheap enough to work out for each request.
class Caller {
 public:
  // The catalog must outlive this.
  Caller(std::shared_ptr<const Principal> principal, const catalog::Catalog& catalog, base::Instant now);

  // The same user, past all object rights, sharing, policies and field rules. It is for scripts.
  Caller as_system() const;
  Caller as_user(base::Instant now) const;  // The way back. Without a user there is none, and it stays as it is.
  bool is_system() const { return is_system_; }

  // The system as it loads seeds, which will be this user's. Scripts see no user.
  static Caller seeder(std::shared_ptr<const Principal> owner, const catalog::Catalog& catalog);
  bool is_seeder() const { return is_seeder_; }

  // Whether a person is behind it. Schedules, jobs, inbound hooks and seeds have none.
  bool has_user() const { return !is_seeder_ && !user_id().empty(); }

  // For a job that does not ask for all permissions: it may use every app's object, as far as sharing lets anyone.
  Caller as_anyone() const;

  const Principal& principal() const { return *principal_; }
  const std::string& user_id() const { return principal_->user_id; }

  // The instants at which every answer of this object would be the same.
  const base::Interval& valid() const { return valid_; }

  bool is_platform_admin() const { return is_platform_admin_; }
  bool is_organization_admin() const { return principal_->role == "owner" || principal_->role == "admin"; }

  const std::vector<std::string_view>& positions() const { return positions_; }
  const std::vector<const model::PermissionSet*>& sets() const { return sets_; }

  bool has(std::string_view system_permission) const;
  std::string_view first_lacking(const std::vector<std::string>& system_permissions) const;  // Empty if none is.
  model::ObjectRights rights(const model::ObjectSchema& object) const;
  model::FieldRights rights(std::string_view object, std::string_view field) const;

  // A field is also hidden if it shows the value of one that is.
  bool may_read(const model::ObjectSchema& object, const model::FieldSchema& field) const {
    return !has_field_rules_ || is_shown(object, field, 0);
  }

  // Whether any held set has a rule for any field.
  bool has_field_rules() const { return has_field_rules_; }

 private:
  bool is_shown(const model::ObjectSchema& object, const model::FieldSchema& field, int level) const;
  bool is_open(const base::Interval& window, base::Instant now);
  bool is_delegated(const model::PermissionSet& set) const;
  void hold(const catalog::Set* set);
  void hold_position(std::string_view name, const catalog::Catalog& catalog);

  std::shared_ptr<const Principal> principal_;
  const catalog::Catalog* catalog_;
  base::Interval valid_;
  bool is_system_ = false;
  bool is_seeder_ = false;
  bool is_anyone_ = false;
  bool has_field_rules_ = false;
  bool is_platform_admin_ = false;
  std::vector<std::string_view> positions_;
  std::vector<const model::PermissionSet*> sets_;
};

// What one set gives on an object, by name or through `*`.
model::ObjectRights granted_by(const model::PermissionSet& set, const model::ObjectSchema& object);

}  // namespace lockstep::auth
