// Never lost and Once: a write that is in the database has one effect for each of its `steps`, and any other has none.
// A rewind may discard an effect and keep its write. The step is then due again.
import { groupBy } from './timelines.mjs';

const isKept = ({ last }) => last === Infinity;
const coexist = (one, other) => one.born <= other.last && other.born <= one.last;

/** The ledger's effects, each with its `step`, by the tag of the write that they name. */
function effectsByWrite(rows) {
  const effects = rows.filter(({ key }) => key === 'effect').map((row) => ({ ...row, step: row.value }));
  return groupBy(effects, ({ tag }) => tag);
}

/** How many due times of the schedule are marked as done, and how many runs of it left their effect. */
function ticks(rows) {
  const count = (key) => rows.filter((row) => row.key === key && isKept(row)).length;
  return { due: count('due'), runs: count('tick') };
}

export function neverLost({ ops, rows, calls, drains }, violate) {
  if (drains.length === 0) return {}; // The run was cut short, so any step may have been still to come.
  for (const what of drains.flatMap(({ left }) => left)) violate(`the queue did not drain: there is ${what}`);

  const effects = effectsByWrite(rows);
  const called = new Set(calls.map(({ tag }) => tag));
  const writes = ops.filter((op) => op.steps && op.rows.some(isKept));
  for (const op of writes) {
    const done = (effects.get(op.tag) ?? []).filter(isKept).map(({ step }) => step);
    for (const step of op.steps.filter((one) => !done.includes(one))) violate(`${op.tag} was never ${step}`, op);
    if (op.calls && !called.has(op.tag)) violate(`the call for ${op.tag} never arrived`, op);
  }
  const { due, runs } = ticks(rows);
  if (runs < due) violate(`${due} due times had only ${runs} runs`);
  return {
    'writes with all their effects': writes.length,
    'of them never acknowledged': writes.filter(({ outcome }) => outcome !== 'ok').length,
  };
}

function checkEffects(effects, op, violate) {
  for (const [step, all] of groupBy(effects, (effect) => effect.step)) {
    const times = Math.max(...all.map((one) => all.filter((other) => coexist(one, other)).length));
    if (times > 1) violate(`${all[0].tag} was ${step} ${times} times`, op);
    const hasCause = ({ born, last }) => op.rows.some((row) => row.born <= born && last <= row.last);
    if (!op?.steps.includes(step) || !all.every(hasCause)) violate(`${all[0].tag} was ${step} without its write`, op);
  }
}

/** A cause's value in the ledger is its record's id. */
function checkOrder(rows, violate) {
  const updates = rows.filter((row) => row.key === 'effect' && row.value === 'updated' && isKept(row));
  const places = new Map(updates.map(({ tag }, place) => [tag, place]));
  const writes = rows.filter((row) => row.key === 'cause' && isKept(row) && places.has(row.tag));
  for (const ofRecord of groupBy(writes, ({ value }) => value).values()) {
    ofRecord.slice(1).forEach(({ tag, op }, before) => {
      const earlier = ofRecord[before].tag;
      if (places.get(tag) < places.get(earlier)) violate(`the run for ${tag} went ahead of that for ${earlier}`, op);
    });
  }
}

/** A key names a run. So only a rewind that discarded the start of that run can change it. */
function checkCalls(calls, writes, effects, violate) {
  for (const [tag, all] of groupBy(calls, (call) => call.tag)) {
    const op = writes.get(tag);
    const keys = new Set(all.map(({ key }) => key));
    const restarts = (effects.get(tag) ?? []).filter((effect) => effect.step === 'paused' && !isKept(effect)).length;
    if (!op?.rows.length) violate(`a call was made for ${tag} without its write`, op);
    if (keys.has(undefined)) violate(`a call for ${tag} had no key`, op);
    else if (keys.size > 1 + restarts) violate(`the call for ${tag} came under ${keys.size} keys`, op);
  }
  for (const [key, all] of groupBy(calls, (call) => call.key)) {
    if (key && all.some(({ tag }) => tag !== all[0].tag)) violate(`different calls had the key ${key}`);
  }
}

export function once({ ops, rows, calls }, violate) {
  const writes = new Map(ops.filter((op) => op.steps).map((op) => [op.tag, op]));
  const effects = effectsByWrite(rows);
  for (const [tag, all] of effects) checkEffects(all, writes.get(tag), violate);
  checkOrder(rows, violate);
  checkCalls(calls, writes, effects, violate);
  const { due, runs } = ticks(rows);
  if (runs > due) violate(`${due} due times had ${runs} runs`);
  return {
    effects: [...effects.values()].flat().length,
    'writes that did not commit and caused nothing': [...writes.values()].filter((op) => op.rows.length === 0).length,
    'due times': due,
    'outside calls': calls.length,
    'of them repeats': calls.length - new Set(calls.map(({ tag }) => tag)).size,
  };
}
