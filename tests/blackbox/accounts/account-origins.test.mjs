// Which pages may call the server, and which proxies it believes.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bearer, browser, reach, trySignIn } from '../../support/accounts.mjs';
import { adminLogin, ok, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { launch } from '../../support/server.mjs';

const listed = 'https://app.example.com';
const foreign = ['https://other.example', 'http://app.example.com', `${listed}:8443`, `${listed}.example`, 'null'];

const signIn = ({ servers }, headers) => trySignIn(servers[0], adminLogin.email, adminLogin.password, headers);
const write = (caller, headers) => caller.post('/data/desk_ticket', { subject: 'From a page' }, headers);
const cors = ({ headers }) => ['origin', 'credentials'].map((name) => headers.get(`access-control-allow-${name}`));

const preflight = ({ servers }, origin) =>
  fetch(`${servers[0].url}/api/v1/data/desk_ticket/1`, {
    method: 'OPTIONS',
    headers: { origin, 'access-control-request-method': 'PATCH', 'access-control-request-headers': 'x-api-key' },
  });

onEachStore((store) => {
  const plain = useCluster(store, { 'trusted-proxies': '10.0.0.0/8' });
  const proxied = useCluster(store, {
    origins: 'HTTPS://App.example.com:443,http://localhost:5173',
    'trusted-proxies': '127.0.0.0/8,10.0.0.0/9,2001:db8:1::/48',
    'max-body': 1000,
  });

  test('a listed origin passes its preflight, reads answers and refusals, and writes with the cookie', async () => {
    const asked = await preflight(proxied, listed);
    assert.deepEqual([asked.status, ...cors(asked)], [204, listed, 'true']);
    assert.match(asked.headers.get('access-control-allow-methods'), /PATCH/);
    assert.equal(asked.headers.get('access-control-allow-headers'), 'x-api-key');

    const [server] = proxied.servers;
    const headers = { origin: listed };
    const signedIn = await signIn(proxied, headers);
    assert.match(signedIn.headers.get('access-control-expose-headers'), /set-auth-token/);
    for (const [response, status] of [
      [signedIn, 200],
      [await write(browser(server, signedIn), headers), 201],
      [await write(server.anonymous, headers), 401],
      [await server.anonymous.get('/nowhere', headers), 404],
      [await proxied.root.post('/data/desk_ticket', 'x'.repeat(2000), headers), 413],
    ])
      assert.deepEqual(
        [response.status, ...cors(response), response.headers.get('vary')],
        [status, listed, 'true', 'Origin'],
      );
  });

  test('any other origin reads nothing, cannot write with the cookie, and is given none', async () => {
    for (const [cluster, origin] of [[plain, listed], ...foreign.map((each) => [proxied, each])]) {
      const asked = await preflight(cluster, origin);
      assert.deepEqual([asked.status, ...cors(asked)], [403, null, null], origin);
      const byCookie = browser(cluster.servers[0], await signIn(cluster));
      const read = await byCookie.get('/data/desk_ticket', { origin });
      assert.deepEqual([...cors(read), read.headers.get('vary')], [null, null, cluster === plain ? null : 'Origin']);
      await refused(write(byCookie, { origin }), 403, 'INVALID_ORIGIN');
      await refused(byCookie.post('/auth/sign-out', {}, { origin }), 403, 'INVALID_ORIGIN');
      assert.equal(await reach(byCookie), 200);
      await ok(write(cluster.root, { origin }));
      assert.equal((await signIn(cluster, { origin })).headers.get('set-cookie'), null);
    }
  });

  test("the client's address is the last in X-Forwarded-For that is no trusted proxy", async () => {
    for (const [cluster, chain, address] of [
      [plain, '192.0.2.1', '127.0.0.1'],
      [proxied, '192.0.2.1', '192.0.2.1'],
      [proxied, '198.51.100.1, 192.0.2.1, 10.127.0.1', '192.0.2.1'],
      [proxied, '192.0.2.1, 10.128.0.1', '10.128.0.1'],
      [proxied, '192.0.2.1:5000, [2001:db8:1::1]:443', '192.0.2.1'],
      [proxied, '2001:DB8:2:0::1', '2001:db8:2::1'],
      [proxied, '192.0.2.1, unknown, 10.0.0.1', '10.0.0.1'],
    ]) {
      const { token } = await ok(signIn(cluster, { 'x-forwarded-for': chain }));
      const { session } = await ok(bearer(cluster.servers[0], token).get('/auth/get-session'));
      assert.equal(session.ipAddress, address, chain);
    }
  });

  test("a trusted proxy's scheme and host say which origin is the server's own", async () => {
    const forwarded = { 'x-forwarded-proto': 'https', 'x-forwarded-host': 'desk.example.com' };
    for (const [cluster, origin, status] of [
      [proxied, 'https://desk.example.com', 201],
      [proxied, 'http://desk.example.com', 403],
      [plain, 'https://desk.example.com', 403],
    ])
      await ok(write(browser(cluster.servers[0], await signIn(cluster)), { ...forwarded, origin }), status);

    for (const cluster of [plain, proxied]) {
      const request = { method: 'POST', headers: forwarded, body: JSON.stringify(adminLogin) };
      const { headers } = await fetch(`${cluster.servers[0].url}/api/v1/auth/sign-in/email`, request);
      assert.equal(headers.get('set-cookie').endsWith('; Secure'), cluster === proxied);
    }
  });
});

test('a boot refuses what is not an origin or a network', async () => {
  for (const [flag, values] of Object.entries({
    origins: ['*', 'https://*.example.com', 'app.example.com', `${listed}/path`, 'null'],
    'trusted-proxies': ['proxy.example.com', '10.0.0.0/33', '10.0.0.0/', '::/129'],
  })) {
    for (const value of values) {
      const child = launch({ [flag]: value });
      assert.equal(await child.ended, 2, value);
      assert.ok(child.stderr.includes(`--${flag}: '${value}' is not`), child.stderr);
    }
  }
});
