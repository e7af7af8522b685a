// Gets by id on one replica, while another saves the very object that they read and signs other users out.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

import { allow, crud } from '../../tests/support/access.mjs';
import { sha256 } from '../../tests/support/accounts.mjs';
import { ok, signIn, unique } from '../../tests/support/api.mjs';
import { atOnce } from '../../tests/support/concurrency.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { times } from '../../tests/support/records.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { startLockstep, startReplica } from '../contenders/lockstep.mjs';
import { addSessions } from '../contenders/rest.mjs';
import { each, interleave, ratios, wrk } from '../load.mjs';
import { assignees, clerk, fill, orderObject, rowsRead, userId } from '../orders.mjs';
import { prepare } from '../workload.mjs';
import { workload } from './get-by-id.mjs';

const table = 'live_order'; // Not of the app, whose objects only a new version can change.
const [changeRate, signOutRate] = [10, 50];

const agent = new http.Agent({ keepAlive: true });

/** Not through `fetch`, which at these rates would take a tenth of the machine from the reads. */
async function send({ url }, token, method, path, body) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const request = http.request(`${url}/api/v1${path}`, { method, headers, agent }).end(JSON.stringify(body));
  const [response] = await once(request, 'response');
  await once(response.resume(), 'end');
  assert.equal(response.statusCode, 200, `${method} ${path}`);
}

/** Calls `act` with 0, 1, … at a rate, with at most `lanes` in flight. Gives the rate of those that ended in time. */
async function keepPace({ rate, seconds, lanes }, act) {
  const start = performance.now();
  const end = start + 1000 * seconds;
  let [next, done] = [0, 0];
  await atOnce(lanes, async () => {
    while (next < rate * seconds && performance.now() < end) {
      const index = next++;
      await sleep(Math.max(0, start + (1000 * index) / rate - performance.now()));
      await act(index);
      if (performance.now() <= end) done++;
    }
  });
  return done / seconds;
}

async function readDuringChanges({ lockstep, root, gets }, seconds) {
  const tokens = times(signOutRate * seconds, () => unique(unique('leaving')));
  await addSessions(
    lockstep,
    tokens.map((token, index) => ({ user: index % assignees, token: sha256(token) })),
  );
  const sessionsBefore = await lockstep.database.count('sys_session');
  const save = () =>
    send(root.server, root.token, 'PUT', `/meta/object/${table}`, orderObject(table, { label: unique('Order') }));
  const signOut = (index) => send(root.server, tokens[index], 'POST', '/auth/sign-out', {});
  const [{ rate }, changes, signOuts] = await Promise.all([
    wrk(gets, seconds),
    keepPace({ rate: changeRate, seconds, lanes: 1 }, save),
    keepPace({ rate: signOutRate, seconds, lanes: 10 }, signOut),
  ]);
  const ended = sessionsBefore - (await lockstep.database.count('sys_session'));
  assert.ok(ended >= Math.round(signOuts * seconds), `only ${ended} sessions ended`);
  return { rate, changes, signOuts };
}

export const measure = ({ postgres, seconds, repeats }) =>
  withScope(async (scope) => {
    const lockstep = await startLockstep(scope, await newDatabase('postgres', postgres.url));
    const root = await signIn(await startReplica(scope, lockstep.database.url));
    await ok(root.put(`/meta/object/${table}`, orderObject(table)));
    await allow(root, { id: userId(clerk) }, { [table]: crud });
    await fill(lockstep, table, rowsRead);
    const gets = await prepare(lockstep, workload, { table });
    const runs = await interleave(repeats, {
      quiet: () => wrk(gets, seconds),
      busy: () => readDuringChanges({ lockstep, root, gets }, seconds),
    });
    const [quiet, busy] = [each(runs.quiet, 'rate'), each(runs.busy, 'rate')];
    return [
      { name: 'Gets, quiet', unit: '/s', samples: quiet },
      { name: 'Gets during changes, all right', unit: '/s', samples: busy },
      { name: '  as a share of quiet', unit: '%', samples: ratios(busy, quiet, 100), atLeast: 80 },
      // The last may end just after the run does.
      { name: '  metadata changes', unit: '/s', samples: each(runs.busy, 'changes'), atLeast: 0.95 * changeRate },
      { name: '  sign-outs', unit: '/s', samples: each(runs.busy, 'signOuts'), atLeast: 0.95 * signOutRate },
    ];
  });
