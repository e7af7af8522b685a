// Watchable: each stream walks the database's history from its cursor, event by event, whichever replica serves it.
// Rewinds make that history a tree, and a stream must stay on one branch.
import { groupBy, isAlive, overlaps } from './timelines.mjs';

const bookmarkMs = 15_000;

/** The events by id. Each has its `parent`, and the first has the root, whose id is that of a bookmark before it. */
function eventTree(rows) {
  const root = { id: '0.', seq: 0, born: 0, last: Infinity };
  const events = rows
    .filter(({ key }) => key === 'event')
    .map(({ tag, value, born, last }) => {
      const [seq, state, ...change] = value.split(' ');
      return { id: `${seq}.${tag}`, seq: Number(seq), state, type: change[0], change: change.join(' '), born, last };
    });
  const bySeq = groupBy([root, ...events], ({ seq }) => seq);
  for (const event of events) event.parent = bySeq.get(event.seq - 1)?.find((other) => isAlive(other, event.born));
  return { byId: new Map([root, ...events].map((event) => [event.id, event])), bySeq };
}

/** What is wrong with a message that follows `cursor`, if anything. */
function faultIn(message, event, cursor, filter) {
  const isDue = ({ state, type }) => state !== 'draft' && (!filter || type === filter);
  if (!event || event.seq !== message.seq) return `${message.id} is not in the database's history`;
  if (event.seq < cursor.seq + (message.change ? 1 : 0)) return `${message.id} came again or out of order`;
  if (message.change && !isDue(event)) return `${message.id} is a draft, or outside the filter`;
  if (message.change && message.change !== event.change) return `${message.id} differs from ${event.change}`;
  let passed = message.change ? event.parent : event;
  for (; passed?.seq > cursor.seq; passed = passed.parent) if (isDue(passed)) return `${passed.id} was skipped`;
  if (!passed || (cursor.id && passed.id !== cursor.id))
    return `${message.id} is not of the same history as the cursor`;
  return undefined;
}

function checkStream(stream, tree, { epochs, faults, rewinds }, violate) {
  const { from, status, error, messages, replica } = stream;
  const lived = epochs.filter((epoch) => overlaps(epoch, stream)).map(({ number }) => number);
  const starts = from.id ? [tree.byId.get(from.id)] : (tree.bySeq.get(from.seq) ?? []);
  const isHeld = (epoch) => starts.some((event) => event && isAlive(event, epoch));
  const met = (kind) =>
    faults.some((one) => one.fault === kind && one.replicas.includes(replica) && overlaps(one, stream));

  if (![200, 410, 503, undefined].includes(status)) violate(`a watch got ${status}`);
  if (status === 410 && lived.every(isHeld)) violate('a cursor that the history holds got 410');
  if (status === 200 && !lived.some(isHeld)) violate('a cursor that a rewind discarded was accepted');
  const isRewound = error === 'WATCH_CURSOR_GONE' && rewinds.some((rewind) => overlaps(rewind, stream));
  if (error && error !== 'SERVICE_UNAVAILABLE' && !isRewound) violate(`a stream ended with ${error} for no reason`);
  if (!error && !stream.hasLeft && status !== 410 && status !== 503 && !met('kill')) {
    violate('a stream ended without a word');
  }

  let cursor = from;
  for (const message of messages) {
    const event = tree.byId.get(message.id);
    const fault = faultIn(message, event, cursor, stream.filter);
    if (fault) violate(fault);
    else if (!lived.some((epoch) => isAlive(event, epoch))) violate(`${message.id} had been discarded`);
    cursor = message;
  }

  if (status !== 200 || met('pause')) return;
  const beats = [stream.opened, ...messages.filter(({ change }) => !change).map(({ at }) => at), stream.end];
  if (beats.some((at, index) => at - beats[index - 1] > bookmarkMs)) violate('a stream had no bookmark for 15 s');
}

export function watchable(history, violate) {
  const tree = eventTree(history.rows);
  const head = [...tree.byId.values()].reduce(
    (seq, event) => Math.max(seq, event.last === Infinity ? event.seq : 0),
    0,
  );
  let moves = 0;
  for (const streams of groupBy(history.watches, ({ watcher }) => watcher).values()) {
    for (const stream of streams) {
      checkStream(stream, tree, history, (text) => violate(text, { ...stream, messages: undefined }));
    }
    const served = streams.filter(({ status }) => status === 200);
    moves += served.filter(({ from, replica }, index) => from.id && replica !== served[index - 1]?.replica).length;
    const reached = served.findLast(({ messages }) => messages.length > 0)?.messages.at(-1).seq ?? 0;
    if (reached < head) violate(`watcher ${streams[0].watcher} ended at ${reached}, short of ${head}`);
  }
  const messages = history.watches.flatMap((stream) => stream.messages);
  const changes = messages.filter(({ change }) => change).length;
  return {
    'events delivered': changes,
    bookmarks: messages.length - changes,
    'resumptions on another replica': moves,
    'cursors refused after a rewind': history.watches.filter(({ status }) => status === 410).length,
  };
}
