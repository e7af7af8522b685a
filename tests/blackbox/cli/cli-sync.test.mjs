// pull and push keep metadata in git, and lose neither side's edits.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { newKey } from '../../support/accounts.mjs';
import { create, definition, newObject, newUser, ok, refused, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { fails, mockServer, succeeds } from '../../support/commands.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { run, scratchDirectory } from '../../support/processes.mjs';
import { lookup, summary } from '../../support/records.mjs';

class Directory {
  constructor(root = path.join(scratchDirectory(), 'metadata')) {
    this.root = root;
  }

  pathOf = (file) => path.join(this.root, file);
  has = (file) => fs.existsSync(this.pathOf(file));
  text = (file) => fs.readFileSync(this.pathOf(file), 'utf8');
  read = (file) => JSON.parse(this.text(file));
  remove = (file) => fs.rmSync(this.pathOf(file), { recursive: true });
  edit = (file, changes) => this.write(file, { ...this.read(file), ...changes });
  git = (...args) => run('git', ['-C', this.root, '-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args]);

  write(file, content) {
    fs.mkdirSync(path.dirname(this.pathOf(file)), { recursive: true });
    fs.writeFileSync(this.pathOf(file), content.constructor === Object ? JSON.stringify(content) : content);
  }
}

async function pulled(caller) {
  const directory = new Directory();
  await succeeds(caller, 'pull', directory.root);
  return directory;
}

const fileOf = (name) => `object/${name}.json`;
const saved = async (root) => (await ok(root.get('/meta/_sync'))).items;
const labelOf = async (root, name) => (await ok(root.get(`/meta/object/${name}`))).item.label;
const relabel = (root, name, label) => ok(saveObject(root, name, { a: 'text' }, { label }));
const newObjects = (root, count) => atOnce(count, () => newObject(root, { a: 'text' }));
const codesIn = ({ stdout }) => Object.fromEntries(JSON.parse(stdout).failed.map(({ file, code }) => [file, code]));

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  test('a clone of a pull pushes edits, deletes and items that need each other, in one commit', async () => {
    const { root, peer } = cluster;
    const [edited, deleted] = await newObjects(root, 2);
    await ok(root.put(`/meta/object/${edited}?mode=draft`, definition(edited, { a: 'text', drafted: 'text' })));
    const origin = await pulled(root);
    assert.equal(origin.text(fileOf(edited)), `${JSON.stringify(definition(edited, { a: 'text' }), null, 2)}\n`);
    assert.equal(origin.has(fileOf('desk_ticket')), false);
    for (const args of ['init -q', 'add .', 'commit -qm pulled']) await origin.git(...args.split(' '));
    assert.doesNotMatch(await origin.git('ls-files'), /objectstack/);

    const clone = new Directory();
    await origin.git('clone', '-q', '.', clone.root);
    assert.equal((await succeeds(peer, 'pull', clone.root)).stdout, 'Nothing to pull.\n');
    assert.equal(await clone.git('status', '--porcelain'), '');

    const [parent, child] = [unique('a'), unique('b')];
    const windows = `\uFEFF${JSON.stringify(definition(edited, { a: 'text', b: 'number' }), null, '\t')}\n`;
    clone.write(fileOf(edited), windows.replaceAll('\n', '\r\n'));
    clone.remove(fileOf(deleted));
    clone.write(fileOf(parent), definition(parent, { first: lookup(child), lines: summary(child, 'count') }));
    clone.write(fileOf(child), definition(child, { parent: lookup(parent) }));
    const before = await saved(root);
    const dry = await succeeds(peer, 'push', clone.root, '--dry-run');
    assert.ok(dry.stdout.includes(`update ${fileOf(edited)}\n  + fields.b: {"type":"number"}\n`), dry.stdout);
    assert.match(dry.stdout, /Dry run: 4 changes would be pushed/);
    assert.deepEqual(await saved(root), before);
    await refused(root.get(`/data/${child}`), 404, 'OBJECT_NOT_FOUND');

    await succeeds({ ...peer, token: (await newKey(root)).key }, 'push', clone.root);
    const { id } = await create(root, parent, {});
    await create(root, child, { parent: id });
    assert.equal((await ok(root.get(`/data/${parent}/${id}`))).record.lines, 1);
    await refused(root.get(`/data/${deleted}`), 404, 'OBJECT_NOT_FOUND');
    assert.equal((await succeeds(root, 'push', clone.root)).stdout, 'Nothing to push.\n');
    assert.equal((await succeeds(root, 'pull', clone.root)).stdout, 'Nothing to pull.\n');
    assert.equal(clone.text(fileOf(edited)), windows.replaceAll('\n', '\r\n'));

    await succeeds(root, 'pull', origin.root);
    const fresh = await pulled(peer);
    await run('diff', ['-r', '-x', '.git', '-x', '.objectstack', origin.root, fresh.root]);
  });

  test('one refused item stops the whole push, and a dry run finds the same', async () => {
    const { root } = cluster;
    const [good, narrowed, retyped] = await newObjects(root, 3);
    await create(root, retyped, { a: 'no number' });
    const directory = await pulled(root);
    const before = await saved(root);
    directory.edit(fileOf(good), { label: 'Good' });
    directory.edit(fileOf(narrowed), { fields: { b: { type: 'text' } } });
    directory.write(fileOf('bad'), definition('bad', { a: 'no_such_type' }));
    directory.write(fileOf('desk_ticket'), definition('desk_ticket', { a: 'text' }));
    for (const flags of [['--dry-run'], []]) {
      assert.deepEqual(codesIn(await fails(root, 'push', directory.root, '--json', ...flags)), {
        [fileOf(narrowed)]: 'DESTRUCTIVE_CHANGE',
        [fileOf('bad')]: 'INVALID_METADATA',
        [fileOf('desk_ticket')]: 'NOT_OVERRIDABLE',
      });
    }
    const { events } = await ok(root.get(`/meta/object/${narrowed}/audit`));
    assert.deepEqual(
      events.map(({ code }) => code),
      ['destructive_change', 'ok'],
    );
    for (const name of ['bad', 'desk_ticket']) directory.remove(fileOf(name));
    assert.match((await fails(root, 'push', directory.root)).stderr, /add --force\.\nlockstep: nothing was pushed/);

    directory.edit(fileOf(retyped), { fields: { a: { type: 'number' } } });
    for (const flags of [['--dry-run'], []]) {
      assert.match((await fails(root, 'push', directory.root, '--force', ...flags)).stderr, /Records in the way/);
    }
    assert.deepEqual(await saved(root), before);
    directory.edit(fileOf(retyped), { fields: { a: { type: 'text' } } });
    await succeeds(root, 'push', directory.root, '--force');
    assert.equal(await labelOf(root, good), 'Good');
  });

  test('neither side overwrites the other unless told to', async () => {
    const { root } = cluster;
    const [both, here, there, gone] = await newObjects(root, 4);
    const directory = await pulled(root);
    const labels = () => [both, here, there].map((name) => directory.read(fileOf(name)).label);
    for (const name of [both, here]) directory.edit(fileOf(name), { label: 'Here' });
    for (const name of [both, there]) await relabel(root, name, 'There');
    directory.remove(fileOf(gone));
    await relabel(root, gone, 'There');
    const conflicts = { [fileOf(both)]: 'METADATA_CONFLICT', [fileOf(gone)]: 'METADATA_CONFLICT' };
    assert.deepEqual(codesIn(await fails(root, 'push', directory.root, '--json', '--force')), conflicts);
    assert.deepEqual(codesIn(await fails(root, 'pull', directory.root, '--json')), conflicts);
    assert.deepEqual([labels(), await labelOf(root, here)], [['Here', 'Here', there], here]);

    directory.edit(fileOf(both), { label: 'There' });
    await ok(root.delete(`/meta/object/${gone}`));
    assert.match((await succeeds(root, 'pull', directory.root)).stdout, new RegExp(`${here}.json: Your edit is not`));
    assert.deepEqual(labels(), ['There', 'Here', 'There']);

    await relabel(root, there, 'Again');
    assert.match((await succeeds(root, 'push', directory.root)).stdout, new RegExp(`${there}.json: .* only on the`));
    assert.deepEqual([await labelOf(root, here), await labelOf(root, there)], ['Here', 'Again']);
    const unknown = await newObject(root, { a: 'text' });
    await succeeds(root, 'push', directory.root, '--overwrite');
    assert.deepEqual([await labelOf(root, there), await labelOf(root, unknown)], ['There', unknown]);

    directory.write(fileOf(both), '{');
    directory.edit(fileOf(here), { label: 'Discarded' });
    directory.write(fileOf('mine'), definition('mine', {}));
    await succeeds(root, 'pull', directory.root, '--force');
    assert.deepEqual([labels(), directory.has(fileOf('mine'))], [['There', 'Here', 'There'], true]);
  });

  test('an overlay is carried, and deleting its file uncovers the packaged item', async () => {
    const { root } = cluster;
    const [{ name, label }] = (await ok(root.get('/meta/view'))).items.filter(({ object }) => object === 'desk_ticket');
    const served = async () => (await ok(root.get(`/meta/view/${name}`))).item;
    await ok(root.put(`/meta/view/${name}`, { ...(await served()), label: 'Ours' }));
    const directory = await pulled(root);
    directory.edit(`view/${name}.json`, { label: 'Edited' });
    await succeeds(root, 'push', directory.root);
    assert.equal((await served()).label, 'Edited');
    directory.remove(`view/${name}.json`);
    await succeeds(root, 'push', directory.root);
    assert.equal((await served()).label, label);
  });

  test('of racing writes to the same versions one wins whole, and bad requests are refused', async () => {
    const { root, peer } = cluster;
    const names = await newObjects(root, 2);
    const items = (await saved(root)).filter(({ name }) => names.includes(name));
    const labelled = (label) => items.map((item) => ({ ...item, body: { ...item.body, label } }));
    const answers = await atOnce(4, (i) => (i % 2 ? root : peer).post('/meta/_sync', { items: labelled(`L${i}`) }));
    assert.deepEqual(tally(answers), { 200: 1, 409: 3 });
    for (const name of names) assert.equal(await labelOf(peer, name), `L${answers.findIndex((a) => a.status === 200)}`);

    const [{ body, version, ...named }] = items;
    for (const request of [
      {},
      { items: [], dryrun: true },
      { items: [], dryRun: 'true' },
      { items: [{ ...named, body }] },
      { items: [{ ...named, version }] },
      { items: [{ ...named, version, body, delete: true }] },
      { items: [{ ...named, version: null, delete: true }] },
      { items: [items[0], items[0]] },
      { items: [{ type: 'data', name: 'p', version: null, body: {} }] },
    ]) {
      await refused(root.post('/meta/_sync', request), 400, 'INVALID_REQUEST');
    }
  });
});

test('a broken or misnamed file is named, and is never a delete', async (t) => {
  const { root } = await startCluster(t, 'sqlite');
  await ok(saveObject(root, 'note', { a: 'text' }));
  const directory = await pulled(root);
  const text = directory.text(fileOf('note'));
  directory.remove(fileOf('note'));
  const cases = [
    ['object/note.json', text.slice(0, -3), /line \d+/],
    ['object/note.json', '', /JSON/],
    ['object/note.json', Buffer.from(`\uFEFF${text}`, 'utf16le'), /Save it as UTF-8/],
    ['object/memo.json', text, /The name in it is 'note'/],
    ['object/Note.json', text, /lower-case/],
    ['object/note.json.txt', text, /NAME\.json/],
    ['object/old/note.json', text, /NAME\.json/, 'object/old'],
    ['objects/note.json', text, /Name this folder 'object'/, 'objects'],
    ['note.json', text, /TYPE\/NAME\.json/],
  ];
  for (const [file, content, reason, named = file] of cases) {
    directory.write(file, content);
    for (const command of ['push', 'pull']) {
      const { stderr } = await fails(root, command, directory.root);
      assert.ok(stderr.startsWith(`${named}: `) && reason.test(stderr), stderr);
    }
    directory.remove(named);
  }
  await ok(root.get('/meta/object/note'));

  directory.write('README.md', 'Ours');
  directory.write(fileOf('note'), { ...(await ok(root.get('/meta/object/note'))).item, label: 'As served' });
  await succeeds(root, 'push', directory.root);
  assert.deepEqual(directory.read(fileOf('note')), { ...JSON.parse(text), label: 'As served' });
  assert.match((await fails(root, 'push', directory.pathOf('typo'))).stderr, /not a directory/);
  assert.match((await fails(await newUser(root), 'pull', directory.root)).stderr, /manage_metadata.*403/);
  assert.match((await fails({ ...root, token: 'old' }, 'pull', directory.root)).stderr, /LOCKSTEP_TOKEN/);
});

test('a directory is promoted to another server, and remembers each', async (t) => {
  const [{ root: staging }, { root: live }] = await Promise.all([
    startCluster(t, 'sqlite'),
    startCluster(t, 'postgres'),
  ]);
  const dashboard = { name: 'sales', label: 'Sales', widgets: [] };
  await ok(staging.put('/meta/dashboard/sales', dashboard));
  await ok(staging.post('/packages', { id: '@acme/sales', name: 'Sales' }), 201);
  await ok(staging.put('/meta/object/deal?package=@acme/sales', definition('deal', { a: 'text' })));
  await ok(staging.put(`/meta/dashboard/${'x'.repeat(255)}`, { ...dashboard, name: 'x'.repeat(255) }));
  const own = await newObject(live, { a: 'text' });

  const directory = new Directory();
  const { left } = JSON.parse((await succeeds(staging, 'pull', directory.root, '--json')).stdout);
  assert.deepEqual(
    left.map(({ file }) => file),
    [`dashboard/${'x'.repeat(255)}.json`],
  );
  await succeeds(live, 'push', directory.root);
  assert.equal((await ok(live.get('/meta/dashboard/sales'))).item.label, 'Sales');

  directory.edit(fileOf('deal'), { label: 'Deal' });
  directory.remove('dashboard/sales.json');
  for (const caller of [staging, live]) {
    assert.match((await succeeds(caller, 'push', directory.root)).stdout, /2 changes pushed/);
    assert.equal(await labelOf(caller, 'deal'), 'Deal');
    await ok(caller.get('/meta/dashboard/sales'), 404);
  }
  assert.equal((await ok(staging.get('/meta/object/deal'))).item._packageId, '@acme/sales');
  assert.equal(await labelOf(live, own), own);

  directory.edit(fileOf('deal'), { label: 'Unmet' });
  assert.deepEqual(codesIn(await fails(live, 'push', directory.root, '--as', 'copy', '--json')), {
    [fileOf('deal')]: 'METADATA_CONFLICT',
  });
});

test('no name from a server leads out of the directory, and a lost answer is not called a failure', async (t) => {
  const items = [
    { type: '..', name: 'out', body: {} },
    { type: 'object', name: '../../out', body: {} },
  ];
  const caller = await mockServer(t, (request, response) =>
    request.method === 'GET'
      ? response.end(JSON.stringify({ origin: 'a', items }))
      : request.resume().on('end', () => response.destroy()),
  );
  const directory = await pulled(caller);
  assert.deepEqual(
    [fs.readdirSync(directory.root), fs.readdirSync(directory.pathOf('..'))],
    [['.lockstep'], ['metadata']],
  );
  directory.write(fileOf('note'), definition('note', {}));
  assert.match((await fails(caller, 'push', directory.root)).stderr, /all of the changes or none; push again/);
});

test('after a gateway gave up, push and import say that the outcome is open', async (t) => {
  const caller = await mockServer(t, (request, response) =>
    request
      .resume()
      .on('end', () => response.writeHead(request.method === 'GET' ? 200 : 504).end('{"origin":"a","items":[]}')),
  );
  const directory = new Directory();
  directory.write(fileOf('note'), definition('note', {}));
  assert.match((await fails(caller, 'push', directory.root)).stderr, /504.*push again/);
  assert.match(
    (await fails(caller, 'import', 'note', directory.pathOf(fileOf('note')))).stderr,
    /504.*may have started/,
  );
});
