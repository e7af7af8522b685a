// One kind of request, as a load on one contender. A scenario's `workload` has:
//
//   title, isWrite      what the chart calls it; whether it runs on the written table, which is reset for each run
//   calls, user(n)      how many different calls it has, and who makes call `n`
//   rest(n), graphql(n) that call in each API
//   expected(n)         `{ records, total? }`: the values that its reply must hold
//   markedBy            the field whose first value tells the reply from those of other calls
//   bare                pgbench scripts by name. The first is the limit
//   probe(contender)    if given, a further check before the load
import assert from 'node:assert/strict';

import { times } from '../tests/support/records.mjs';
import { script, wrk } from './load.mjs';
import { columns, tables } from './orders.mjs';

// Each thread of the exact run reads all its calls, so it gets few.
const exactCalls = 2000;

export async function send(url, { method, path, token, body }) {
  const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
  const response = await fetch(url + path, { method, headers, body: body && JSON.stringify(body) });
  return { status: response.status, text: await response.text() };
}

/** Makes call `n`, checks its reply value by value, and gives the reply's text. */
export async function checkCall(contender, workload, n, table = tables.read) {
  const { status, text } = await send(contender.url, contender.request(workload, n, table));
  const problem = `${contender.name} answered ${status}: ${text.slice(0, 600)}`;
  assert.ok(status === contender.status(workload) && !text.includes('"errors"'), problem);
  const [got, expected] = [contender.read(JSON.parse(text)), workload.expected(n)];
  assert.ok(got.total === expected.total && got.records.length === expected.records.length, problem);
  for (const [index, record] of got.records.entries()) {
    assert.ok(Object.keys(record).length >= columns.length, problem);
    for (const [key, value] of Object.entries(expected.records[index])) {
      assert.equal(value.constructor(record[key]), value, problem); // GraphQL sends a decimal as text.
    }
  }
  return text;
}

function needlesOf({ records, total }) {
  const { id, code } = records.at(-1);
  return [`"code":"${code}"`, ...(id ? [`"id":"${id}"`] : []), ...(total ? [`"total":${total}`] : [])];
}

/** Gives the script for `wrk`, once a first run has warmed the server and held each reply against its own call. */
export async function prepare(contender, workload, { table = tables.read, seconds = 1, most = Infinity } = {}) {
  const text = await checkCall(contender, workload, 0, table);
  await workload.probe?.(contender);
  const calls = times(Math.min(workload.calls, most), (n) => {
    const expected = workload.expected(n);
    const needles = workload.calls === 1 ? [text] : needlesOf(expected);
    return { ...contender.request(workload, n, table), mark: expected.records[0][workload.markedBy], needles };
  });
  const checks = { status: contender.status(workload), markedBy: workload.markedBy };
  await wrk(script(contender.url, calls.slice(0, exactCalls), checks), seconds, {
    connections: contender.connections,
    isExact: true,
  });
  return script(contender.url, calls, checks);
}
