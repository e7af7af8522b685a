// Faults of one replica, or of one of its links.
import { setTimeout as sleep } from 'node:timers/promises';

import { until } from '../../support/concurrency.mjs';
import { now } from '../history.mjs';

const rubbish = [
  (payload) => payload.slice(0, payload.length / 2),
  () => '',
  () => '\0\xff\xfe\r\n*3\r\n',
  () => '['.repeat(10_000),
  () => '{"originNode":7,"type":null,"name":[],"state":{}}',
  () => '{"originNode":"nobody","type":"object","name":"entry","state":"deleted","organizationId":null}',
];

function repeating(random) {
  const old = [];
  return (payload) => {
    old.push(payload);
    return [payload, ...random.list(1, 3, () => random.pick(old))];
  };
}

function reordering() {
  const held = [];
  return (payload) => (held.push(payload) < 3 ? [] : held.splice(0).reverse());
}

const slowly = (random) => () => random.below(40);

/**
 * `begin(replica, random)` gives what ends the fault. `link` names the link that it must be seen to hit. During an
 * outage the replica cannot prove anything. `awaits` is an outcome that shows that the fault has had its effect.
 */
export const replicaFaults = {
  kill: {
    begin(replica) {
      const ended = replica.server.kill();
      return () => ended.then(() => replica.boot());
    },
    awaits: 'unreached',
  },
  pause: {
    begin({ server }) {
      server.child.signal('SIGSTOP');
      return () => server.child.signal('SIGCONT');
    },
  },
  cut: { link: 'database', isOutage: true, awaits: 'unavailable', begin: ({ database }) => database.cut() },
  'black-hole': {
    link: 'database',
    isOutage: true,
    awaits: 'unavailable',
    begin: ({ database }, random) => database.blackHole(random.chance(0.5)),
  },
  delay: { link: 'database', begin: ({ database }, random) => database.delay(slowly(random)) },
  strand: { link: 'database', begin: ({ database }) => database.strand() },
  'lose-answers': {
    link: 'database',
    awaits: 'unknown',
    // Only a create names an entry, and its one round holds its commit. A cause is also named by its runs' commits.
    begin: ({ database }, random) =>
      database.loseAnswers((chunk) => (chunk.includes('entry/') || chunk.includes('cause-')) && random.chance(0.5)),
  },
};

export const busFaults = {
  'bus-cut': { link: 'bus', begin: ({ bus }) => bus.cut() },
  'bus-black-hole': { link: 'bus', begin: ({ bus }, random) => bus.blackHole(random.chance(0.5)) },
  'bus-delay': { link: 'bus', begin: ({ bus }, random) => bus.delay(() => random.below(1000)) },
  'bus-repeat': { link: 'bus', begin: ({ bus }, random) => bus.tamper(repeating(random)) },
  'bus-reorder': { link: 'bus', begin: ({ bus }) => bus.tamper(reordering()) },
  'bus-garble': { link: 'bus', begin: ({ bus }, random) => bus.tamper((payload) => [random.pick(rubbish)(payload)]) },
};

/** Keeps a fault up until `meanwhile` is done, and records it. */
export async function during({ testbed, history }, fault, id, random, meanwhile) {
  const { begin, link, isOutage } = replicaFaults[fault] ?? busFaults[fault];
  const replica = testbed.replicas[id];
  const hitsBefore = replica[link]?.hits;
  const hits = () => link && replica[link].hits - hitsBefore;
  const start = now();
  const mend = begin(replica, random);
  const begun = now();
  try {
    await meanwhile(hits);
  } finally {
    const line = { fault, replicas: [id], start, hits: hits() };
    if (isOutage) line.outage = { start: begun, end: now(), back: now() };
    await mend();
    history.add('fault', { ...line, end: now() });
  }
}

/** A fault that lasts `ms`. With `mustBite`, it also lasts until it has had its effect. */
export function inflict(world, { fault, replica, ms, mustBite }, random) {
  const { link, awaits } = replicaFaults[fault] ?? busFaults[fault];
  return during(world, fault, replica, random, (hits) => {
    const start = now();
    const isEffect = (line) => line.replica === replica && line.start > start && line.outcome === awaits;
    return Promise.all([
      sleep(ms),
      mustBite && link && until(() => hits() > 0),
      mustBite && awaits && world.history.next(`the effect of ${fault}`, isEffect, 10),
    ]);
  });
}
