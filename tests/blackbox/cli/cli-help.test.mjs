// Every command explains itself, completes in a shell, and reaches a server only as it was told to.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { test } from 'node:test';

import { exits, fails, mockServer, start, succeeds } from '../../support/commands.mjs';
import { freePort, run, scratchDirectory } from '../../support/processes.mjs';

const printed = async (...args) => (await succeeds(null, ...args)).stdout;
const commands = [...(await printed('--help')).split('Subcommands:')[1].matchAll(/^ {2}([a-z-]+) {2}/gm)].map(
  ([, name]) => name,
);
const helps = Object.fromEntries(
  await Promise.all(commands.map(async (name) => [name, await printed(name, '--help')])),
);
const flagsOf = (name) => [...helps[name].matchAll(/^ {2}(?:-h,)?(--[a-z-]+)/gm)].map(([, flag]) => flag).sort();

function scriptWith(text) {
  const file = path.join(scratchDirectory(), 'script');
  fs.writeFileSync(file, text);
  return file;
}

test('every command has help, with an example that uses its own flags', async () => {
  for (const name of ['serve', 'check', 'pull', 'push', 'watch', 'import', 'export', 'routes', 'completion']) {
    assert.ok(commands.includes(name), name);
  }
  for (const name of commands) {
    const [, example] = helps[name].match(new RegExp(`\nExample:\n {2}(lockstep ${name}\\b.*)`)) ?? assert.fail(name);
    for (const flag of example.match(/--[a-z-]+/g) ?? []) assert.ok(flagsOf(name).includes(flag), `${name} ${flag}`);
    const { stderr } = await exits(2, start(null, name, '--no-such-flag'));
    assert.match(stderr, new RegExp(`^lockstep: .*\\(see lockstep ${name} --help\\)\n$`));
  }
  assert.match(await printed('--version'), /^lockstep \d+\.\d+\.\d+/);
  const routes = JSON.parse(await printed('routes', '--json'));
  assert.equal(routes.map((route) => `${route.method} ${route.path}\n`).join(''), await printed('routes'));
});

// Each gives the program that prints what the shell offers at the end of a line.
const shells = {
  bash: (script, line) => [
    '-c',
    'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _lockstep; printf "%s\\n" "${COMPREPLY[@]}"',
    ...['bash', script, ...line.split(' ')],
  ],
  fish: (script, line) => [
    '--no-config',
    '-c',
    'function lockstep; end; source $argv[1]; complete -C $argv[2]',
    script,
    line,
  ],
};

for (const [shell, argumentsFor] of Object.entries(shells)) {
  test(`${shell} completes commands, flags and choices`, async () => {
    const script = scriptWith(await printed('completion', shell));
    const offered = async (line) =>
      (await run(shell, argumentsFor(script, line)))
        .match(/^[^\t\n]+/gm)
        .filter((word) => word !== '--version')
        .sort();
    assert.deepEqual(await offered('lockstep pu'), ['pull', 'push']);
    for (const name of commands) assert.deepEqual(await offered(`lockstep ${name} --`), flagsOf(name), name);
    assert.deepEqual(await offered('lockstep import --write-mode up'), ['update', 'upsert']);
    assert.deepEqual(await offered('lockstep completion z'), ['zsh']);
  });
}

test('zsh completes commands, flags and choices', async () => {
  // Its completion runs only in a line editor, so this types into one.
  const typist = `
    zmodload zsh/zpty
    zpty editor zsh -f
    zpty -w editor "autoload compinit; compinit -u -D; source $1; lockstep() { print -r got:\\$* end }"
    for line in "\${@:2}"; do zpty -w editor "$line"; zpty -r editor out '*got:[a-z]* end*'; print -r $out; done
    zpty -d editor`;
  const lines = ['lockstep wat\t--si\t1', 'lockstep import --write-m\tups\t', 'lockstep serve --max-js\t9'];
  const script = scriptWith(await printed('completion', 'zsh'));
  const output = await run('zsh', ['-f', '-c', typist, 'zsh', script, ...lines], { timeout: 60_000 });
  assert.deepEqual(output.match(/(?<=got:)[a-z].*?(?= end)/g), [
    'watch --since 1',
    'import --write-mode upsert',
    'serve --max-json-depth 9',
  ]);
});

test('a wrong call is status 2, says what to do, and sends nothing', async (t) => {
  let requests = 0;
  const caller = await mockServer(t, (_, response) => response.end(String(++requests)));
  const { port } = caller.server;
  const cases = [
    [{ ...caller, token: '' }, ['watch'], /set LOCKSTEP_TOKEN/],
    [{ ...caller, token: 'a\r\nX-More: b' }, ['watch'], /set LOCKSTEP_TOKEN/],
    [caller, ['watch', '--url', `127.0.0.1:${port}`], /--url must look like/],
    [caller, ['watch', '--url', `http://me:secret@127.0.0.1:${port}`], /^(?!.*secret).*no user, password/],
    [caller, ['pull'], /DIR is required/],
    [caller, ['import', 'a', 'b', '--date-order', 'ydm'], /'ydm' is not one of: dmy mdy ymd/],
    [caller, ['import', 'a', 'b', '--match-fields', 'code'], /needs --write-mode/],
    [null, ['serve', '--bus', 'kafka'], /--bus must be/],
    [caller, ['export', 'a', 'b.xls'], /give --format/],
    [caller, ['export', 'a', 'b.csv', '--limit', 'all'], /--limit must be a number/],
    [caller, ['export', 'a', '-', '--json'], /--format json/],
    [null, ['completion', 'csh'], /bash zsh fish/],
  ];
  for (const [who, args, message] of cases) assert.match((await exits(2, start(who, ...args))).stderr, message);
  assert.equal(requests, 0);
});

test('what is not a Lockstep is named, and its redirect is not followed', async (t) => {
  const directory = path.join(scratchDirectory(), 'metadata');
  const reached = [];
  const elsewhere = await mockServer(t, (request, response) => response.end(String(reached.push(request.url))));
  const cases = [
    [(response) => response.writeHead(307, { location: elsewhere.server.url }).end(), /redirects to 'http:.*--url/],
    [(response) => response.end('<html>'), /not Lockstep's/],
    [(response) => response.end('{}'), /not Lockstep's/],
    [(response) => response.writeHead(502).end('Bad Gateway'), /HTTP 502/],
    [
      (response) => response.writeHead(400).end(JSON.stringify({ code: 'X', error: 'a\x1b[2J\x9b\u202e\nb' })),
      /^lockstep: a\\u001b\[2J\\u009b\\u202e\\u000ab \(400 X\)\n$/,
    ],
  ];
  for (const [answer, message] of cases) {
    const caller = await mockServer(t, (_, response) => answer(response));
    for (const args of [['pull', directory], ['watch'], ['export', 'a', '-']]) {
      const { stdout, stderr } = await fails(caller, ...args);
      assert.match(stdout + stderr, message, args[0]);
    }
  }
  assert.deepEqual([reached, fs.existsSync(directory)], [[], false]);
  const nobody = { token: 'x', server: { url: `http://127.0.0.1:${await freePort()}` } };
  assert.match((await fails(nobody, 'watch')).stderr, /cannot connect to .* Check --url/);
});

test('the token goes only to a certificate that is trusted and names the host', async (t) => {
  const directory = scratchDirectory();
  const seen = [];
  async function serveAs(name) {
    const [key, cert] = ['key', 'cert'].map((kind) => path.join(directory, `${name}.${kind}`));
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext'.split(' ');
    await run('openssl', [...request, `subjectAltName=${name}`, '-keyout', key, '-out', cert]);
    const answer = ({ url, headers }, response) => {
      seen.push([url, headers.authorization]);
      response.end(JSON.stringify({ origin: 'a', items: [] }));
    };
    const listener = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) });
    const caller = await mockServer(t, answer, listener);
    return {
      cert,
      pull: [caller, 'pull', scratchDirectory(), '--url', `https://127.0.0.1:${caller.server.port}/desk/`],
    };
  }
  const [right, wrong] = [await serveAs('IP:127.0.0.1'), await serveAs('DNS:other.test')];
  assert.match((await fails(...right.pull)).stderr, /not trusted/);
  assert.match((await fails(...wrong.pull, '--ca-file', wrong.cert)).stderr, /for another host/);
  assert.deepEqual(seen, []);
  await succeeds(...right.pull, '--ca-file', right.cert);
  assert.deepEqual(seen, [['/desk/api/v1/meta/_sync', 'Bearer mock-token']]);
});
