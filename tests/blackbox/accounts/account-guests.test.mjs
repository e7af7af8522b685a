// Signing up with an invited address gives nothing until the invitation is accepted by its id.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { asAdmin, bearer, inOrganization, membership, newEmail, password } from '../../support/accounts.mjs';
import { reach, reachAll, trySignIn } from '../../support/accounts.mjs';
import { ok, query, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

const accept = (guest, { id }) => inOrganization(guest, 'accept-invitation', { invitationId: id });

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  const invite = (role = 'member') => ok(inOrganization(cluster.root, 'invite-member', { email: newEmail(), role }));
  const signUpAs = (email, name, secret) =>
    cluster.servers[0].anonymous.post('/auth/sign-up/email', { email, name, password: secret });

  /** Signs up on one replica, and gives the session on the other. */
  async function signUp({ email }, name = 'Guest', secret = password) {
    const { token, user } = await ok(signUpAs(email, name, secret));
    return { ...bearer(cluster.servers[1], token), id: user.id };
  }

  test('a guest reaches nothing of the organization, and is in no list', async () => {
    const invitation = await invite('admin');
    const guest = await signUp(invitation);
    for (const path of [
      '/data/sys_user',
      '/data/sys_member',
      '/data/sys_user_preference',
      '/meta',
      '/meta/object',
      '/meta/permission/member_default',
      '/meta/object/desk_ticket/history',
      '/meta/diagnostics',
      '/ui/view/desk_ticket/list',
      '/search?q=admin',
      '/auth/organization/list-members',
      '/auth/organization/get-active-member',
      '/auth/organization/get-full-organization',
      '/auth/organization/list-invitations',
    ])
      await refused(guest.get(path), 403, 'PERMISSION_DENIED');
    await refused(guest.post('/keys', {}), 403, 'PERMISSION_DENIED');
    await refused(guest.post('/actions/global/any', {}), 403, 'PERMISSION_DENIED');
    await refused(inOrganization(guest, 'set-active', { organizationId: null }), 403, 'PERMISSION_DENIED');
    assert.doesNotMatch((await guest.get('/openapi.json')).text, /desk_|sys_user/);
    assert.deepEqual(await ok(guest.get('/auth/organization/list')), []);
    assert.deepEqual(await query(cluster.root, 'sys_user', { where: { email: invitation.email } }), []);

    await refused(accept(guest, { id: 'a-guess' }), 400, 'INVITATION_NOT_FOUND');
    assert.equal(await reach(guest), 403);
    const { member } = await ok(accept(guest, invitation));
    assert.deepEqual([member.userId, member.role, await reach(guest)], [guest.id, 'admin', 200]);
    assert.equal((await ok(guest.get('/auth/get-session'))).session.activeOrganizationId, member.organizationId);
  });

  test('a guest has their own account, and signing in again makes no member', async () => {
    const invitation = await invite();
    const guest = await signUp(invitation);
    await ok(guest.post('/auth/update-user', { name: 'Anna' }));
    await refused(guest.post('/auth/update-user', { name: ' ' }), 400, 'VALIDATION_ERROR');
    const { user } = await ok(guest.get('/auth/get-session'));
    assert.deepEqual([user.id, user.name, user.email, user.positions], [guest.id, 'Anna', invitation.email, []]);
    await ok(guest.post('/auth/change-password', { currentPassword: password, newPassword: 'another-one' }));
    await ok(trySignIn(cluster.servers[0], invitation.email), 401);
    const { token } = await ok(trySignIn(cluster.servers[0], invitation.email, 'another-one'));
    const again = bearer(cluster.servers[0], token);
    assert.deepEqual(await reachAll(guest, again), [403, 403]);
    assert.equal((await ok(guest.get('/auth/list-sessions'))).length, 2);

    await ok(accept(guest, invitation));
    assert.deepEqual(await reachAll(guest, again), [200, 200]);
    assert.equal((await membership(again)).user.name, 'Anna');
  });

  test('strangers who sign up before and after the holder of the id do not keep them out', async () => {
    const invitation = await invite();
    const early = await signUp(invitation, 'Stranger', 'early-stranger');
    const holder = await signUp(invitation, 'Holder');
    const late = await signUp(invitation, 'Stranger', 'late-stranger');
    await ok(late.post('/auth/revoke-other-sessions', {}));
    assert.deepEqual(await reachAll(early, holder, late), [403, 403, 403]);
    assert.equal((await ok(trySignIn(cluster.servers[0], invitation.email))).user.id, holder.id);

    assert.equal((await ok(accept(holder, invitation))).member.user.name, 'Holder');
    assert.deepEqual(await reachAll(early, holder, late), [401, 200, 401]);
    for (const secret of ['early-stranger', 'late-stranger'])
      await ok(trySignIn(cluster.servers[0], invitation.email, secret), 401);
    await ok(trySignIn(cluster.servers[0], invitation.email));
  });

  test('a stranger does not keep an admin from making the user, or get into that account', async () => {
    const invitation = await invite();
    const stranger = await signUp(invitation, 'Stranger', 'of-a-stranger');
    await ok(asAdmin(cluster.root, 'create-user', { email: invitation.email, password }));
    await ok(trySignIn(cluster.servers[0], invitation.email, 'of-a-stranger'), 401);
    const taken = 'USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL';
    await refused(signUpAs(invitation.email, 'Stranger', password), 400, taken);
    await refused(accept(stranger, invitation), 400, taken);
    assert.equal(await reach(stranger), 403);
  });

  test('a guest whose invitation is gone is removed with the next invitation', async () => {
    const invitation = await invite();
    const guest = await signUp(invitation);
    await ok(inOrganization(cluster.root, 'cancel-invitation', { invitationId: invitation.id }));
    assert.equal(await reach(guest), 403);
    await invite();
    assert.equal(await reach(guest), 401);
    assert.equal(await cluster.database.count(`sys_account WHERE user_id = '${guest.id}'`), 0);
  });
});
