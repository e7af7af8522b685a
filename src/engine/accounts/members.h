#pragma once

#include <string>

#include "engine/accounts/account_types.h"
#include "engine/accounts/member_table.h"
#include "replica/gate.h"

// The members of the caller's organization. Each use case suspends, and throws Error for a refusal.
namespace lockstep::engine {

json::Object own_membership(View& view);

// It shows no more than /data would: a caller whose rows of sys_user or sys_member are narrowed sees only their own.
json::Object list_members(View& view, const Slice& slice);

// These two keep an owner who is not banned, and let only a platform admin touch another.
json::Object set_member_role(View& view, const std::string& member_id, const std::string& role);

// The user keeps their password and records, and loses their sessions, keys, grants and positions.
json::Object remove_member(View& view, const std::string& id_or_email);

// Null in place of each field that is hidden from the caller.
json::Object show_member(const View& view, const member_table::MemberRow& member);

}  // namespace lockstep::engine
