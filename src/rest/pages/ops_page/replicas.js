// The table of replicas.
import { badge, make, part, timeOf } from './dom.js';

/** @typedef {{ id: string, version: string, position: number, startedAt: string, seenAt: string }} Replica */

// A replica reports every 10 s, so this is a missed report.
const silentAfterMs = 15_000;

let shown = '';

/** @param {{ position: number, replicas: Replica[] }} cluster */
export function showReplicas(cluster) {
  // Drawing the same again would undo a selection of text.
  if (shown === JSON.stringify(cluster)) return;
  shown = JSON.stringify(cluster);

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
  const rows = replicas.map((replica) => {
    const cells = [
      make('code', '', replica.id),
      replica.position.toLocaleString(),
      stateOf(replica),
      replica.version,
      timeOf(replica.startedAt),
      timeOf(replica.seenAt),
    ];
    return make('tr', '', ...cells.map((cell) => make('td', '', cell)));
  });
  part('head').textContent = `The change log is at ${position.toLocaleString()}`;
  part('replica-rows').replaceChildren(...rows);
}
