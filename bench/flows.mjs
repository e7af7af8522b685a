// The orders app with flows: each new order gets a follow-up, whose code is the order's id.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { create, definition, on } from '../tests/conformance/flows.mjs';
import { orderObject, ordersApp, tables } from './orders.mjs';

export const followUpsOf = (table) => `${table}_follow_up`;

/** Lockstep's rows for runs that have not ended. */
export const unfinishedRuns = `lockstep_task WHERE kind = 'flow'`;

function flowOn(table) {
  const copied = ['customer', 'assignee', 'amount', 'note'].map((field) => [field, `{record.${field}}`]);
  const step = create('follow_up', followUpsOf(table), { code: '{record.id}', ...Object.fromEntries(copied) });
  return definition(on(table, 'after-create', [step]), `follow_${table}`);
}

/** The path of the artifact. The flows run with the permissions of whoever made the order. */
export const followUpApp = () =>
  ordersApp((artifact) => {
    const granted = artifact.permissions.find(({ name }) => name === 'desk_clerk').objects;
    for (const table of [tables.written, tables.quiet]) {
      const { enable } = artifact.objects.find(({ name }) => name === table);
      artifact.objects.push(orderObject(followUpsOf(table), { enable }));
      granted[followUpsOf(table)] = granted[table];
      (artifact.flows ??= []).push(flowOn(table));
    }
  });

/** Asks how much is left until nothing is. It fails if that stays the same for a minute. */
export async function untilNoneLeft(ask, pause = 20) {
  for (let last, deadline; ; await sleep(pause)) {
    const left = await ask();
    if (left === 0) return;
    if (left !== last) [last, deadline] = [left, Date.now() + 60_000];
    assert.ok(Date.now() < deadline, `${left} still to finish, and none has for a minute`);
  }
}

/** Asserts that each order has exactly one follow-up, with its values, and that there is no other. */
export async function assertFollowedOnce(database, table) {
  const counts = await database.sql(`SELECT (SELECT count(*) FROM ${table}),
    (SELECT count(*) FROM ${followUpsOf(table)}),
    (SELECT count(DISTINCT made.id) FROM ${table} made JOIN ${followUpsOf(table)} next ON next.code = made.id
      AND (next.customer, next.assignee, next.amount, next.note)
        = (made.customer, made.assignee, made.amount, made.note))`);
  const [orders, followUps, followed] = counts.split('|').map(Number);
  const problem = `${orders} orders, of which ${followed} are followed up, and ${followUps} follow-ups`;
  assert.ok(orders > 0 && followUps === orders && followed === orders, problem);
}
