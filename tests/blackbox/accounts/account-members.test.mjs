// The organization, its members and their invitations.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { asAdmin, bearer, inOrganization, membership, newEmail, newKey, newMember } from '../../support/accounts.mjs';
import { newPlatformAdmin, password, reachAll, removeMember, setRole } from '../../support/accounts.mjs';
import { sha256, sqlTime, trySignIn, trySignUp } from '../../support/accounts.mjs';
import { grant, newSet, newUser, ok, refused, signIn, tally } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';

const invite = (inviter, role, email = newEmail()) => ok(inOrganization(inviter, 'invite-member', { email, role }));
const accept = (guest, { id }) => inOrganization(guest, 'accept-invitation', { invitationId: id });
const lastOwner = 'YOU_CANNOT_LEAVE_THE_ORGANIZATION_WITHOUT_AN_OWNER';

onEachStore((store) => {
  const cluster = useCluster(store);
  const join = async ({ email }) => bearer(cluster.servers[0], (await ok(trySignUp(cluster.servers[0], email))).token);

  test("an invitation's role goes only to its address with its id, and once", async () => {
    const invitation = await invite(cluster.root, 'admin');
    assert.equal(Math.round((Date.parse(invitation.expiresAt) - Date.now()) / 3_600_000), 48);
    const digest = await cluster.database.sql(`SELECT digest FROM lockstep_invitation`);
    assert.equal(digest, sha256(invitation.id));
    const guest = await join({ email: invitation.email.toUpperCase() });

    await refused(accept(guest, { id: digest }), 400, 'INVITATION_NOT_FOUND');
    await refused(accept(await newUser(cluster.root), invitation), 400, 'INVITATION_NOT_FOUND');
    await refused(guest.get('/auth/organization/get-active-member'), 403, 'PERMISSION_DENIED');
    assert.equal((await ok(accept(guest, invitation))).member.role, 'admin');
    await refused(accept(guest, invitation), 400, 'INVITATION_NOT_FOUND');
  });

  const sql = (text) => cluster.database.sql(text);
  for (const [reason, spoil] of Object.entries({
    'it has expired': ({ email }) =>
      sql(`UPDATE lockstep_invitation SET expires_at = ${sqlTime(-1000)} WHERE email = '${email}'`),
    'it is cancelled': ({ id }) => ok(inOrganization(cluster.root, 'cancel-invitation', { invitationId: id })),
    'its inviter is demoted': ({ inviterId }) =>
      sql(`UPDATE sys_member SET role = 'member' WHERE user_id = '${inviterId}'`),
    'its inviter is banned': ({ inviterId }) => ok(asAdmin(cluster.root, 'ban-user', { userId: inviterId })),
  })) {
    test(`an invitation is void once ${reason}`, async () => {
      const inviter = await newMember(cluster.root, 'admin');
      const [unused, used] = [await invite(inviter, 'admin'), await invite(inviter, 'admin')];
      const guest = await join(used);
      for (const invitation of [unused, used]) await spoil(invitation);
      await refused(trySignUp(cluster.servers[0], unused.email), 403, 'SELF_REGISTRATION_CLOSED');
      await refused(accept(guest, used), 400, 'INVITATION_NOT_FOUND');
    });
  }

  test('a later invitation, or a change of role, takes the place of an invitation', async () => {
    const first = await invite(cluster.root, 'owner');
    const second = await invite(cluster.root, 'admin', first.email);
    const guest = await join(second);
    await refused(accept(guest, first), 400, 'INVITATION_NOT_FOUND');
    await ok(accept(guest, second));

    const user = await newUser(cluster.root);
    await ok(removeMember(cluster.root, user));
    const renewed = await invite(cluster.root, 'admin', user.email);
    const back = await signIn(user.server, { email: user.email, password });
    await ok(setRole(cluster.root, back, 'member'));
    await refused(accept(back, renewed), 400, 'INVITATION_NOT_FOUND');
  });

  test('what cannot be done is refused by name', async () => {
    const { root } = cluster;
    for (const [route, body, status, code] of [
      ['invite-member', { email: 'no-at-sign', role: 'member' }, 400, 'INVALID_EMAIL'],
      ['invite-member', { email: newEmail(), role: 'admin member' }, 400, 'ROLE_NOT_FOUND'],
      ['invite-member', { email: root.email, role: 'member' }, 400, 'USER_IS_ALREADY_A_MEMBER_OF_THIS_ORGANIZATION'],
      ['invite-member', { email: newEmail(), role: 'member', organizationId: 'other' }, 403, 'FORBIDDEN'],
      ['update-member-role', { memberId: 'nobody', role: 'admin' }, 400, 'MEMBER_NOT_FOUND'],
      ['remove-member', { memberIdOrEmail: newEmail() }, 400, 'MEMBER_NOT_FOUND'],
      ['remove-member', {}, 400, 'VALIDATION_ERROR'],
    ])
      await refused(inOrganization(root, route, body), status, code);
  });

  test('an organization admin cannot make an owner, or touch an owner or a platform admin', async () => {
    const [admin, owner] = [await newMember(cluster.root, 'admin'), await newMember(cluster.root, 'owner')];
    const platformAdmin = await newPlatformAdmin(cluster);
    for (const [caller, target] of [
      [admin, owner],
      [admin, platformAdmin],
      [owner, platformAdmin],
      [owner, cluster.root],
    ]) {
      await refused(setRole(caller, target, 'admin'), 403, 'FORBIDDEN');
      await refused(removeMember(caller, target), 403, 'FORBIDDEN');
    }
    await refused(setRole(admin, admin, 'owner'), 403, 'FORBIDDEN');
    await refused(inOrganization(admin, 'invite-member', { email: newEmail(), role: 'owner' }), 403, 'FORBIDDEN');
    await refused(removeMember(platformAdmin, platformAdmin), 403, 'FORBIDDEN');
    await ok(removeMember(admin, await newUser(cluster.root)));
  });

  test('the last owner stays, also when two step down at once', async (t) => {
    const { root } = await startCluster(t, store);
    await refused(setRole(root, root, 'member'), 400, lastOwner);
    const owners = [await newMember(root, 'owner'), await newMember(root, 'owner')];
    await ok(setRole(root, root, 'member'));
    const responses = await Promise.all(owners.map((owner) => setRole(owner, owner, 'member')));
    assert.deepEqual(tally(responses), { 200: 1, 400: 1 });
    await refused(removeMember(root, owners[responses.findIndex(({ status }) => status === 400)]), 400, lastOwner);
  });

  test('someone who was removed comes back by invitation, with nothing that they had', async () => {
    const user = await newMember(cluster.root, 'admin');
    await grant(cluster.root, user, 'desk_agent_access');
    const key = await newKey(user);
    assert.equal((await ok(removeMember(cluster.root, user))).member.userId, user.id);
    await refused(trySignIn(user.server, user.email), 403, 'FORBIDDEN');
    await invite(cluster.root, 'admin', user.email);
    const back = await signIn(user.server, { email: user.email, password });
    assert.deepEqual(await reachAll(back, user, key), [200, 401, 401]);
    assert.deepEqual((await ok(back.get('/auth/me/permissions'))).permissionSets, ['member_default']);
  });

  test('list-members pages, and shows no row or field that /data hides', async () => {
    const me = await newUser(cluster.root);
    const list = (search = '') => ok(me.get(`/auth/organization/list-members?${search}`));
    const { total } = await list();
    assert.equal(total, await cluster.database.count('sys_member'));
    assert.deepEqual((await list('limit=1')).members, [await membership(cluster.root)]);
    assert.deepEqual((await list(`offset=${total - 1}`)).members, [await membership(me)]);

    const restrict = async (rules) => grant(cluster.root, me, await newSet(cluster.root, {}, rules));
    await restrict({ fields: { 'sys_user.email': { readable: false, editable: false } } });
    assert.doesNotMatch(JSON.stringify(await list()), /@example/);
    const using = 'id == current_user.id';
    await restrict({ rowLevelSecurity: [{ name: 'self', object: 'sys_user', operation: 'select', using }] });
    assert.deepEqual(await list(), { members: [await membership(me)], total: 1 });
  });

  test('a platform admin renames the organization through /data', async () => {
    const [{ id }] = await ok(cluster.root.get('/auth/organization/list'));
    const path = `/data/sys_organization/${id}`;
    await refused((await newUser(cluster.root)).patch(path, { name: 'Mine' }), 403, 'PERMISSION_DENIED');
    await ok(cluster.root.patch(path, { slug: null }), 400);
    await ok(cluster.root.delete(path), 405);
    await ok(cluster.root.patch(path, { name: 'Acme', slug: 'acme' }));
    const [{ name, slug }] = await ok(cluster.root.get('/auth/organization/list'));
    assert.deepEqual([name, slug], ['Acme', 'acme']);
  });
});
