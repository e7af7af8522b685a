// The table of replicas.
import { badge, drawChanged, make, rowOf, say, timeOf } from './dom.js';

/** @typedef {{ id: string, version: string, position: number, startedAt: string, seenAt: string }} Replica */

// A replica reports every 10 s, so this is a missed report.
const silentAfterMs = 15_000;

/** @param {{ position: number, replicas: Replica[] }} cluster */
export function showReplicas(cluster) {
  const { position, replicas } = cluster;
  // The browser's clock may be off, so reports are compared with each other.
  const latest = Math.max(...replicas.map(({ seenAt }) => Date.parse(seenAt)));
  /** @param {Replica} replica */
  const stateOf = (replica) => {
    if (latest - Date.parse(replica.seenAt) > silentAfterMs) return badge('silent', 'bad');
    if (replica.position > position) return badge('ahead of the log', 'warn');
    if (replica.position < position) return badge(`${(position - replica.position).toLocaleString()} behind`, 'warn');
    return badge('current', 'good');
  };
  /** @param {Replica} replica */
  const replicaRow = (replica) =>
    rowOf(
      make('code', '', replica.id),
      replica.position.toLocaleString(),
      stateOf(replica),
      replica.version,
      timeOf(replica.startedAt),
      timeOf(replica.seenAt),
    );
  say('head', `The change log is at ${position.toLocaleString()}`);
  drawChanged('replica-rows', cluster, () => replicas.map(replicaRow));
}
