// `lockstep copy` moves everything or nothing, between any two stores.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, test } from 'node:test';

import { create, newObject, ok, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { runCommand, start, startAtTerminal } from '../../support/commands.mjs';
import { hammerDuring, until } from '../../support/concurrency.mjs';
import { newDatabase, stores } from '../../support/database.mjs';
import { ask, fill, goOn } from '../../support/installation.mjs';
import { lookup, summary } from '../../support/records.mjs';
import { withScope } from '../../support/scope.mjs';
import { startServer } from '../../support/server.mjs';

const secretKey = 'ab'.repeat(32);
const otherThan = (store) => stores.find((other) => other !== store);
const fileOf = ({ url }) => url.slice('file:'.length);
const filesBeside = (database) => fs.readdirSync(path.dirname(fileOf(database))).sort();

/** Copies into a database, or a new one of the named store, and gives that with the `report`. */
async function copied(from, to) {
  const target = typeof to === 'string' ? await newDatabase(to) : to;
  const { status, stdout, stderr } = await runCommand(['copy', from.url, target.url, '--json']);
  assert.deepEqual([status, stderr], [0, '']);
  return Object.assign(target, { report: JSON.parse(stdout) });
}

async function refusedCopy(from, to, words, expectedStatus = 1) {
  const { status, stdout, stderr } = await runCommand(['copy', from.url, to.url]);
  assert.match(stderr, words);
  assert.deepEqual([status, stdout], [expectedStatus, '']);
  return stderr;
}

async function assertEmpty(database) {
  if (database.store === 'sqlite') assert.deepEqual(filesBeside(database), []);
  else assert.equal(await database.count("pg_class WHERE relnamespace = 'public'::regnamespace"), 0);
}

/** A database whose server has stopped, with the object `thing`. */
function stoppedInstallation(store) {
  return withScope(async (scope) => {
    const { root, database } = await startCluster(scope, store, { artifact: null });
    const fields = { words: 'text', n: 'number', yes: 'boolean', day: 'date', at: 'datetime', clock: 'time' };
    const indexes = [{ fields: ['words'] }];
    await ok(saveObject(root, 'thing', { ...fields, tags: 'tags', doc: 'json' }, { indexes }));
    return database;
  });
}

onEachStore((store) => {
  describe('a running installation', () => {
    const env = store === 'postgres' ? { LOCKSTEP_SECRET_KEY: secretKey } : {};
    const cluster = useCluster(store, { env });

    test('answers the same in either store and after a round trip, and goes on from there', async (t) => {
      const { database, servers } = cluster;
      const filled = await fill(cluster);
      const answers = await ask(servers[0], filled);
      const head = await database.sql('SELECT * FROM lockstep_head');
      const key = store === 'postgres' ? secretKey : fs.readFileSync(`${fileOf(database)}.key`, 'utf8').trim();
      const twin = await copied(database, store);
      const away = await copied(database, otherThan(store));
      const back = await copied(away, store);
      assert.equal(await database.sql('SELECT * FROM lockstep_head'), head);

      const secrets = 'SELECT pin FROM kept_order WHERE pin IS NOT NULL';
      for (const target of [twin, away, back]) {
        const { tables, leftBehind, keyFile, notes } = target.report;
        assert.deepEqual([tables.kept_order, tables.kept_gone, tables.lockstep_replica], [3, 1, undefined]);
        assert.deepEqual(leftBehind, []);
        assert.equal(await target.sql(secrets), await database.sql(secrets));
        assert.match(notes.at(-1), /LOCKSTEP_SECRET_KEY/);
        assert.ok(!JSON.stringify(target.report).includes(key));
        assert.equal(keyFile, store === 'sqlite' && target === twin ? `${fileOf(twin)}.key` : null);

        const options = { artifact: null, bus: 'none', env: keyFile ? {} : { LOCKSTEP_SECRET_KEY: key } };
        const server = await startServer(t, { database: target.url, ...options });
        assert.deepEqual(await ask(server, filled), answers);
        await goOn({ server, database: target }, filled);
        assert.doesNotMatch(server.child.stderr, /trigger/);
        await server.stop();
      }
    });

    test('is copied as of one moment, while records and objects change', async () => {
      const { root, database } = cluster;
      const parent = await newObject(root, { name: 'text' });
      const child = await newObject(root, { parent: lookup(parent), code: 'autonumber' });
      await ok(saveObject(root, parent, { name: 'text', children: summary(child, 'count') }));
      const { id } = await create(root, parent, {});
      const add = () => create(root, child, { parent: id });
      const reshape = async () => {
        const name = await newObject(root, { n: 'text' });
        await ok(saveObject(root, name, { n: 'number' }));
        await ok(root.delete(`/meta/object/${name}?dropStorage=true`));
      };
      const targets = [];
      await hammerDuring([add, add, reshape], async (results) => {
        await until(() => results.length > 10);
        for (const to of stores) targets.push(await copied(database, to));
      });
      for (const target of targets) {
        const count = target.report.tables[child];
        const witnesses = `SELECT (SELECT count(*) FROM ${child}), (SELECT children FROM ${parent}),
          (SELECT value FROM lockstep_counter WHERE object = '${child}'),
          (SELECT count(*) FROM sys_activity WHERE object_name = '${child}')`;
        assert.equal(await target.sql(witnesses), Array(4).fill(count).join('|'));
        for (const name of (await target.sql('SELECT name FROM lockstep_storage')).split('\n')) {
          assert.ok(name in target.report.tables, name);
        }
      }
    });
  });

  describe('a stopped installation', () => {
    let source;
    before(async () => (source = await stoppedInstallation(store)));

    const unfit = {
      sqlite: [
        ['n', "'many'"],
        ['yes', '2'],
        ['day', "'1 March'"],
        ['at', "'2024-03-01 10:00:00'"],
        ['clock', "'25:00:00'"],
        ['words', "'a' || char(0) || 'b'"],
        ['words', "CAST(x'c328' AS text)"],
        ['tags', "'[1.0]'"],
      ],
      postgres: [
        ['n', '0.12345678901234567890'],
        ['n', '1e400'],
        ['n', "'NaN'"],
        ['day', "'infinity'"],
        ['day', "'0044-03-15 BC'"],
        ['at', "'2024-03-01 10:00:00.123456Z'"],
        ['clock', "'09:30:00.0001'"],
        ['clock', "'24:00'"],
      ],
    }[store];

    // A copy has no sort keys until a server boots on it.
    const valueColumns = async () => (await source.columnsOf('thing')).filter((name) => !name.endsWith(' sort key'));

    test('values that only its own store can hold are kept there, and refused by name elsewhere', async (t) => {
      t.after(() => source.sql('DELETE FROM thing'));
      const inserts = unfit.map(
        ([column, value], row) => `INSERT INTO thing (id, ${column}) VALUES ('r${row}', ${value})`,
      );
      await source.sql(inserts.join(';'));
      const target = await newDatabase(otherThan(store));
      const stderr = await refusedCopy(source, target, /table thing has values/);
      unfit.forEach(([column], row) => assert.ok(stderr.includes(`row 'r${row}', column ${column} must be`), stderr));
      await assertEmpty(target);

      const all = `SELECT ${await valueColumns()}${store === 'sqlite' ? ', hex(words), typeof(n)' : ''} FROM thing ORDER BY id`;
      assert.equal(await (await copied(source, store)).sql(all), await source.sql(all));
    });

    test('unfit values past the first ten are counted, each one in a row', async (t) => {
      t.after(() => source.sql('DELETE FROM thing'));
      const rows = [1, 2, 3, 4, 5, 6, 7].map((id) => `('${id}', 'NaN', 'infinity')`);
      await source.sql(`INSERT INTO thing (id, n, day) VALUES ${rows.join(', ')}`);
      await refusedCopy(source, await newDatabase(otherThan(store)), /; and 4 more\./);
    });

    test('values at the edge of what both hold come back digit for digit', async (t) => {
      t.after(() => source.sql('DELETE FROM thing'));
      await source.sql(`INSERT INTO thing (id, n, day, at, clock, doc) VALUES
        ('a', 9223372036854775807, '0001-01-01', '0001-01-01T00:00:00.000Z', '00:00:00', '{"b": 1.50, "a": "\\u0000"}'),
        ('b', -9223372036854775808, '9999-12-31', '9999-12-31T23:59:59.999Z', '23:59:59.990', 'null'),
        ('c', 0.30000000000000004, NULL, '2024-03-01T10:00:00.120Z', NULL, '12345678901234567890123'),
        ('d', 1e300, NULL, '2024-03-01T10:00:00.100Z', NULL, '""')`);
      const back = await copied(await copied(source, otherThan(store)), store);
      const all = `SELECT ${await valueColumns()}${store === 'sqlite' ? ', quote(n)' : ''} FROM thing ORDER BY id`;
      assert.equal(await back.sql(all), await source.sql(all));
    });

    test('what Lockstep did not make is named as left behind, but a column added by hand travels', async () => {
      const edited = await copied(source, store);
      await edited.sql(`CREATE TABLE mine (a text); CREATE VIEW seen AS SELECT a FROM mine;
        CREATE INDEX quick ON thing (n); ALTER TABLE sys_user ADD COLUMN badge integer; UPDATE sys_user SET badge = 7;
        INSERT INTO sys_metadata (id, type, name, metadata) VALUES ('d', 'datasource', 'warehouse', '{}')`);
      const target = await copied(edited, otherThan(store));
      const { leftBehind, datasources, notes } = target.report;
      assert.deepEqual(
        leftBehind.map(({ kind, name }) => `${kind} ${name}`),
        ['table mine', 'index quick', 'view seen'],
      );
      assert.deepEqual(datasources, ['warehouse']);
      assert.match(notes.join('\n'), /Left behind.*table mine.*\n.*was not copied.*warehouse/);
      assert.equal(await target.sql('SELECT badge FROM sys_user'), '7');

      await edited.sql('ALTER TABLE thing ADD COLUMN odd uuid');
      await refusedCopy(edited, await newDatabase(otherThan(store)), /table thing, column odd: .* type 'uuid'/);
    });

    test('a format from before the first release is refused, and so is a newer one', async () => {
      const other = await copied(source, store);
      await other.sql('UPDATE lockstep_installation SET format = 4');
      await refusedCopy(other, await newDatabase('sqlite'), /format 4.*before the first release/);

      await other.sql('UPDATE lockstep_installation SET format = 999');
      await refusedCopy(other, await newDatabase('sqlite'), /format 999.*newer version/);
    });

    test('a target that is not empty is left alone', async () => {
      await refusedCopy(source, source, /not empty/);
      const target = await newDatabase(otherThan(store));
      await target.sql('CREATE TABLE mine (a text); INSERT INTO mine VALUES (1)');
      await refusedCopy(source, target, /not empty/);
      assert.equal(await target.count('mine'), 1);
      await refusedCopy(target, await newDatabase('sqlite'), /holds no Lockstep installation/);
    });
  });
});

describe('from a file', () => {
  let source;
  before(async () => (source = await stoppedInstallation('sqlite')));

  /** A PostgreSQL database that runs a statement each time the copy has made an index of a table with rows. */
  async function meddlingTarget(statement) {
    const target = await newDatabase('postgres');
    await target.sql(`CREATE FUNCTION meddle() RETURNS event_trigger LANGUAGE plpgsql AS
        $$ BEGIN IF to_regclass('thing') IS NOT NULL THEN ${statement}; END IF; END $$;
      CREATE EVENT TRIGGER meddle ON ddl_command_end WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION meddle()`);
    return target;
  }

  async function withThings(count) {
    const filled = await copied(source, 'sqlite');
    await filled.sql(
      `INSERT INTO thing (id, words) SELECT value, hex(randomblob(40)) FROM generate_series(1, ${count})`,
    );
    return filled;
  }

  test('a backup is private, has its key, and leaves the source byte for byte', async () => {
    const bytes = fs.readFileSync(fileOf(source));
    const target = await newDatabase('sqlite');
    fs.writeFileSync(fileOf(target), '');
    await copied(source, target);
    assert.deepEqual(filesBeside(target), ['lockstep.db', 'lockstep.db.key']);
    for (const suffix of ['', '.key']) assert.equal(fs.statSync(fileOf(target) + suffix).mode & 0o777, 0o600);
    assert.deepEqual(fs.readFileSync(`${fileOf(target)}.key`), fs.readFileSync(`${fileOf(source)}.key`));
    assert.ok(fs.readFileSync(fileOf(source)).equals(bytes));

    for (const [suffix, words] of [
      ['.key', /holds another key/],
      ['-wal', /not empty.*-wal exists/],
    ]) {
      const cluttered = await newDatabase('sqlite');
      fs.writeFileSync(fileOf(cluttered) + suffix, secretKey);
      await refusedCopy(source, cluttered, words);
      assert.deepEqual(filesBeside(cluttered), [`lockstep.db${suffix}`]);
    }
  });

  test('a terminal sees the progress, and what to do about the key', async () => {
    const terminal = startAtTerminal(['copy', source.url, (await newDatabase('postgres')).url]);
    assert.equal(await terminal.ended, 0);
    assert.match(terminal.stdout, /Copying \[[^]*Verifying \[#+\] 100%[^]*Copied and verified \d+ rows/);
    assert.ok(terminal.stdout.includes(`LOCKSTEP_SECRET_KEY="$(cat '${fileOf(source)}.key')"`));
  });

  test('a copy that reads back differently is not kept', async () => {
    const filled = await withThings(3);
    for (const [statement, words] of [
      ["UPDATE thing SET words = 'x' WHERE id = '2'", /table thing reads back .* with other values/],
      ["DELETE FROM thing WHERE id = '2'", /table thing reads back .* with 2 rows in place of 3/],
    ]) {
      const target = await meddlingTarget(statement);
      await refusedCopy(filled, target, words);
      await assertEmpty(target);
    }
  });

  test('a row that PostgreSQL itself refuses is named', async () => {
    const filled = await withThings(3);
    const target = await newDatabase('postgres');
    await filled.sql("UPDATE thing SET words = hex(randomblob(4000)) WHERE id = '2'");
    await refusedCopy(filled, target, /table thing cannot be indexed by "words".*Row '2'/);
    await filled.sql("UPDATE thing SET words = x'00' WHERE id = '2'");
    await refusedCopy(filled, await newDatabase('sqlite'), /row '2', column words .* not a blob/);
    await filled.sql("INSERT INTO lockstep_counter VALUES ('a', 'b', 'c', 1.5)");
    await refusedCopy(filled, target, /table lockstep_counter, row 'a' 'b' 'c' is refused/);
    await assertEmpty(target);
  });

  test('an interrupted copy to PostgreSQL leaves it empty, and a retry works', async (t) => {
    const filled = await withThings(3);
    const target = await meddlingTarget('PERFORM pg_advisory_xact_lock(1)');
    const gate = target.connect(t);
    for (const signal of ['SIGINT', 'SIGKILL']) {
      await gate('SELECT pg_advisory_lock(1)');
      const child = start(null, 'copy', filled.url, target.url);
      const here = '(SELECT oid FROM pg_database WHERE datname = current_database())';
      await until(() => target.count(`pg_locks WHERE NOT granted AND objid = 1 AND database = ${here}`));
      assert.equal(await child.stop(signal), signal);
      await gate('SELECT pg_advisory_unlock(1)');
      await assertEmpty(target);
    }
    assert.equal((await copied(filled, target)).report.tables.thing, 3);
  });

  test('an interrupted copy to a file leaves none, and a retry works', async () => {
    const filled = await withThings(60_000);
    const target = await newDatabase('sqlite');
    const draft = `${fileOf(target)}.lockstep-partial`;

    // Stops it once it has made its draft, and handles SIGINT.
    async function frozenCopy() {
      const child = start(null, 'copy', filled.url, target.url);
      const catchesSigint = () =>
        /SigCgt:\s*\w*[2367abef]\n/.test(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8'));
      await until(() => fs.existsSync(draft) && catchesSigint());
      child.signal('SIGSTOP');
      return child;
    }

    const interrupted = await frozenCopy();
    await refusedCopy(filled, target, /another copy is writing/);
    interrupted.signal('SIGINT');
    assert.equal(await interrupted.stop('SIGCONT'), 'SIGINT');
    assert.match(interrupted.stderr, /the target is still empty/);
    await assertEmpty(target);

    await (await frozenCopy()).stop('SIGKILL');
    assert.deepEqual(filesBeside(target), [path.basename(draft)]);
    assert.equal((await copied(filled, target)).report.tables.thing, 60_000);
    assert.deepEqual(filesBeside(target), ['lockstep.db', 'lockstep.db.key']);
  });

  test('a wrong URL is explained without its password, and nothing is created', async () => {
    const password = unique('hunter');
    const { host } = new URL(process.env.LOCKSTEP_TEST_POSTGRES);
    const wrong = { url: `postgres://postgres:${password}@${host}/postgres` };
    const missing = await newDatabase('sqlite');
    const cases = [
      [missing, source, /there is no file/],
      [wrong, missing, /cannot use the source database.*password authentication failed/],
      [source, wrong, /cannot use the target database/],
      [source, { url: `postgres://postgres:${password}@/@${host}/postgres` }, /malformed/],
      [source, { url: `${missing.url}/deeper.db` }, /cannot write .*No such file/],
      [source, { url: `mysql://me:${password}@${host}/x` }, /TO_URL must be file:PATH or postgres/, 2],
    ];
    for (const words of cases) assert.ok(!(await refusedCopy(...words)).includes(password));
    const { status, stderr } = await runCommand(['copy', source.url, missing.url, wrong.url]);
    assert.deepEqual([status, stderr.includes(password)], [2, false]);
    await assertEmpty(missing);
  });
});
