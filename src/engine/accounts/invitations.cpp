#include "engine/accounts/invitations.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "engine/accounts/account_gate.h"
#include "engine/accounts/members.h"

namespace lockstep::engine {
namespace {

using store::Rows;

constexpr std::chrono::hours kLifetime{48};

constexpr std::string_view kInvitationColumns = "organization_id, email, role, inviter_id, expires_at";

// The invitation of the address $1, if it is in force at $2. It lasts only while its inviter could make it again.
std::string in_force() {
  return fmt::format(
      "lockstep_invitation AS i WHERE i.email = $1 AND i.expires_at > $2 AND EXISTS (SELECT 1 FROM sys_member AS m "
      "JOIN sys_user AS u ON u.id = m.user_id WHERE m.user_id = i.inviter_id AND m.organization_id = i.organization_id "
      "AND u.banned = false AND (m.role = 'owner' OR m.role = 'admin' AND i.role <> 'owner' OR {}))",
      has_admin_grant("m.user_id", "$2"));
}

json::Object read_invitation(const store::Row& row, const std::string& id, std::string_view status) {
  return {{"id", id},         {"organizationId", row[0]}, {"email", row[1]},    {"role", row[2]},
          {"status", status}, {"inviterId", row[3]},      {"expiresAt", row[4]}};
}

json::Object read_invitation(const Rows& rows, const std::string& id, std::string_view status) {
  if (rows.empty()) throw Error(errors::kInvitationNotFound, "There is no such invitation, or it is not in force.");
  return read_invitation(rows[0], id, status);
}

sql::Statement select_own_invitation(const View& view, const std::string& id) {
  require_session(view);
  const auth::Principal& guest = admitted_caller(view).principal();
  return {fmt::format("SELECT {}, (SELECT name FROM sys_organization WHERE id = $4) FROM {} AND i.organization_id = $4 "
                      "AND (i.digest = $3 OR i.digest = $5 AND i.role = 'member')",
                      kInvitationColumns, in_force()),
          {guest.email, view.now(), auth::token_digest(id), guest.organization, id}};
}

}  // namespace

json::Object invite_member(View& view, std::string_view email, const std::string& role) {
  require_session(view);
  const auth::Caller& inviter = member_manager(view);
  require_right_to_role(inviter, role);
  const std::string address = require_email(email);
  const std::string& organization = inviter.principal().organization;
  const sql::Statement select_member{
      "SELECT 1 FROM sys_member AS m JOIN sys_user AS u ON u.id = m.user_id WHERE u.email = $1", {address}};
  if (!lock_organization(view, {select_member}).front().empty())
    throw Error(errors::kAlreadyMember, "This address belongs to a member already.");

  const std::string id = auth::new_token();
  const std::vector<Rows> results = view.begin().commit(
      {{"DELETE FROM lockstep_invitation WHERE email = $1 OR expires_at <= $2", {address, view.now()}},
       {fmt::format("INSERT INTO lockstep_invitation ({0}, digest) VALUES ($1, $2, $3, $4, $5, $6) RETURNING {0}",
                    kInvitationColumns),
        {organization, address, role, inviter.user_id(), view.now() + kLifetime, auth::token_digest(id)}}});
  return read_invitation(results.back(), id, "pending");
}

json::Array list_invitations(View& view) {
  const auth::Caller& caller = admitted_caller(view);
  json::Array invitations;
  if (!caller.is_organization_admin() && !caller.is_platform_admin()) return invitations;
  const std::vector<Rows> found = view.query(
      {{fmt::format("SELECT {}, digest FROM lockstep_invitation WHERE organization_id = $1 AND expires_at > $2 "
                    "ORDER BY expires_at, email",
                    kInvitationColumns),
        {caller.principal().organization, view.now()}}});
  for (const store::Row row : found.front()) invitations.emplace_back(read_invitation(row, row.text(5), "pending"));
  return invitations;
}

json::Object get_invitation(View& view, const std::string& id) {
  const Rows found = view.look_up(select_own_invitation(view, id));
  json::Object invitation = read_invitation(found, id, "pending");
  invitation.set("organizationName", found[0][5]);
  return invitation;
}

json::Object accept_invitation(View& view, const std::string& id) {
  const sql::Statement select = select_own_invitation(view, id);
  const auth::Principal& guest = view.caller().principal();
  const json::Object invitation = read_invitation(lock_organization(view, {select}).front(), id, "accepted");
  // It never lowers a role, so it cannot take away the last owner.
  const std::string& role = invitation["role"].string();
  const bool is_raise = role == "owner" || (role == "admin" && guest.role != "owner");
  const std::vector<Rows> results =
      view.begin().commit({{"DELETE FROM lockstep_invitation WHERE email = $1", {guest.email}},
                           {"UPDATE sys_member SET role = $3, updated_at = $4 WHERE user_id = $1 "
                            "AND organization_id = $2 AND $5",
                            {guest.user_id, guest.organization, role, view.now(), is_raise}},
                           select_own_membership(view)});
  return {{"invitation", invitation}, {"member", read_member(view, results.back()[0])}};
}

json::Object reject_invitation(View& view, const std::string& id) {
  const sql::Statement select = select_own_invitation(view, id);
  const json::Object invitation = read_invitation(lock_organization(view, {select}).front(), id, "rejected");
  view.begin().commit({{"DELETE FROM lockstep_invitation WHERE email = $1", {view.caller().principal().email}}});
  return {{"invitation", invitation}, {"member", nullptr}};
}

json::Object cancel_invitation(View& view, const std::string& id) {
  const std::string& organization = member_manager(view).principal().organization;
  lock_organization(view);
  const std::vector<Rows> results = view.begin().commit(
      {{fmt::format("DELETE FROM lockstep_invitation WHERE digest IN ($1, $3) AND organization_id = $2 RETURNING {}",
                    kInvitationColumns),
        {auth::token_digest(id), organization, id}}});
  return read_invitation(results.front(), id, "canceled");
}

sql::Statement select_invitation(const View& view, const std::string& email) {
  return {fmt::format("SELECT {} FROM {}", kInvitationColumns, in_force()), {email, view.now()}};
}

sql::Statement rejoin_if_invited(const View& view, const std::string& user_id, const std::string& email) {
  return {fmt::format("INSERT INTO sys_member (id, organization_id, user_id) SELECT $3, i.organization_id, $4 FROM {} "
                      "ON CONFLICT DO NOTHING",
                      in_force()),
          {email, view.now(), base::new_id(), user_id}};
}

}  // namespace lockstep::engine
