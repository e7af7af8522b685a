// How the console's files are served. The requests are raw, since fetch would tidy paths and undo the compression.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { useCluster } from '../../support/cluster.mjs';
import { Child, scratchDirectory } from '../../support/processes.mjs';
import { atEnd } from '../../support/scope.mjs';
import { binary, plainEnvironment, readyLine } from '../../support/server.mjs';

const gzip = { 'accept-encoding': 'gzip' };

describe('the console', () => {
  const cluster = useCluster('sqlite');

  async function get(target, headers = {}, method = 'GET') {
    const options = { host: '127.0.0.1', port: cluster.servers[0].port, path: target, method, headers };
    const response = await new Promise((resolve, reject) => http.request(options, resolve).on('error', reject).end());
    return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
  }

  const text = async (target) => String((await get(target)).body);
  const entryScript = async () => `/_console/${(await text('/_console/')).match(/src="\.\/(assets\/.*?\.js)"/)[1]}`;

  test('the site root and the bare name lead to it', async () => {
    const locations = { '/': '/_console/', '/_console': '/_console/', '/_console?a=b': '/_console/?a=b' };
    for (const [target, location] of Object.entries(locations)) {
      const { status, headers } = await get(target);
      assert.deepEqual([status, headers.location], [302, location], target);
    }
  });

  test('every page is index.html, with a base, and is revalidated', async () => {
    const index = await text('/_console/index.html');
    assert.match(index, /<head><base href="\/_console\/">/);
    for (const target of ['/_console/', '/_console/apps/com.example.helpdesk/desk_ticket?recordId=1']) {
      const { status, headers, body } = await get(target);
      assert.deepEqual(
        [status, headers['content-type'], headers['cache-control'], String(body)],
        [200, 'text/html; charset=utf-8', 'no-cache', index],
      );
    }
  });

  test('what the page names is there, with its type, and only hashed names are kept for good', async () => {
    const types = { '.js': 'text/javascript', '.css': 'text/css', '.json': 'application/json' };
    const names = [...(await text('/_console/')).matchAll(/(?:src|href)="\.\/(.*?)"/g)].map(([, name]) => name);
    assert.ok(names.length > 3);
    for (const name of names) {
      const { status, headers } = await get(`/_console/${name}`, gzip);
      assert.deepEqual([status, headers['content-type'].split(';')[0]], [200, types[path.extname(name)]], name);
      assert.equal(/immutable/.test(headers['cache-control']), name.startsWith('assets/'), name);
    }
    const unhashed = await get('/_console/assets/maplibre-gl-worker.mjs');
    assert.deepEqual([unhashed.status, unhashed.headers['cache-control']], [200, 'no-cache']);
    assert.match(await text('/_console/LICENSE'), /Apache License/);
  });

  test('a client gets gzip only if it takes it', async () => {
    const largest = `/_console/assets/${(await text(await entryScript())).match(/vendor-objectstack-.{8}\.js/)[0]}`;
    const plain = (await get(largest)).body;
    const codings = {
      'gzip, deflate, br': 'gzip',
      'GZIP;q=0.5': 'gzip',
      '*': 'gzip',
      identity: undefined,
      br: undefined,
      'gzip;q=0': undefined,
      '*, gzip; q=0.000': undefined,
    };
    for (const [accepted, coding] of Object.entries(codings)) {
      const { headers, body } = await get(largest, { 'accept-encoding': accepted });
      assert.deepEqual([headers['content-encoding'], headers.vary], [coding, 'Accept-Encoding'], accepted);
      assert.ok(plain.equals(coding ? gunzipSync(body) : body), accepted);
    }
  });

  test('an entity tag stands for one file in one coding', async () => {
    const script = await entryScript();
    const { etag } = (await get(script, gzip)).headers;
    const again = await get(script, { ...gzip, 'if-none-match': `"other", W/${etag}` });
    assert.deepEqual([again.status, again.headers.etag, again.body.length], [304, etag, 0]);
    assert.equal((await get(script, { 'if-none-match': etag })).status, 200);
    assert.equal((await get('/_console/', { ...gzip, 'if-none-match': etag })).status, 200);
  });

  test('HEAD gives the length, and other methods are refused', async () => {
    const head = await get('/_console/', {}, 'HEAD');
    assert.equal(Number(head.headers['content-length']), (await get('/_console/')).body.length);
    assert.equal((await get('/_console/', {}, 'POST')).status, 405);
  });

  test('a missing asset is 404, and no path leaves the console', async () => {
    for (const name of ['gone-12345678.js', '../index.html', '..%2f..%2flockstep.db', '%00', '']) {
      assert.equal((await get(`/_console/assets/${name}`)).status, 404, name);
    }
    const index = await text('/_console/');
    const database = cluster.database.url.replace('file:', '');
    for (const name of ['../lockstep.db', `${'%2e%2e/'.repeat(9)}${database}`, database]) {
      assert.equal(await text(`/_console/${name}`), index, name);
    }
  });
});

test('a copy of the program, on its own, serves the console', async (t) => {
  const folder = scratchDirectory();
  fs.copyFileSync(binary, path.join(folder, 'lockstep'));
  const server = new Child('./lockstep', ['serve', '--port', 0], { cwd: folder, env: plainEnvironment });
  atEnd(t, () => server.stop());
  const [, url] = await server.printed(readyLine);
  assert.match(await (await fetch(url)).text(), /<div id="root">/);
});
