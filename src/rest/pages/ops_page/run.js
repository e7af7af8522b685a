// One run: what started it, its graph and its steps.
import { get, post } from './api.js';
import { askToConfirm } from './confirm.js';
import { askForRefresh, badge, drawChanged, make, part, rowOf, say, timeOf } from './dom.js';
import { drawGraph } from './graph.js';
import { Outcomes } from './outcomes.js';

/** @import { Tone } from './dom.js' */
/** @import { Graph } from './layout.js' */
/** @import { Run, Step } from './outcomes.js' */

/** @type {Record<string, Tone>} */
const tones = {
  completed: 'good',
  success: 'good',
  failed: 'bad',
  failure: 'bad',
  paused: 'warn',
  refused: 'warn',
  running: 'info',
};

// The server keeps so many steps of a run, and counts them all.
const mostSteps = 200;

/** @param {string} status A run's or a step's. */
export const statusBadge = (status) => badge(status, tones[status] ?? '');

/** @param {number} milliseconds */
export function durationOf(milliseconds) {
  /** @type {[string, number][]} */
  const units = [
    ['d', 86_400_000],
    ['h', 3_600_000],
    ['min', 60_000],
    ['s', 1000],
  ];
  const [unit, length] = units.find(([, one]) => milliseconds >= one) ?? ['ms', 1];
  return `${(milliseconds / length).toLocaleString([], { maximumFractionDigits: 1 })} ${unit}`;
}

/** @param {Run} run */
function factsOf({ trigger, startedAt, durationMs, summary }) {
  const cause = [trigger.type, trigger.object, trigger.recordId].filter(Boolean).join(' ');
  const rows = `${summary.selected.toLocaleString()} read, ${summary.acted.toLocaleString()} written`;
  /** @type {[string, Node | string][]} */
  const facts = [
    ['Started', timeOf(startedAt)],
    ['Took', durationOf(durationMs)],
    ['Records', rows],
    ['Trigger', cause],
  ];
  return facts.map(([name, value]) => make('div', '', make('dt', '', name), make('dd', '', value)));
}

/** @param {Step} step */
function placeOf({ parentNodeId, regionKind, iteration, branch }) {
  if (!parentNodeId) return '';
  if (iteration !== undefined) return `${parentNodeId}, item ${iteration + 1}`;
  return `${parentNodeId}, ${branch === undefined ? regionKind : `branch ${branch + 1}`}`;
}

/** @param {Run} run */
function stepRows({ steps, status, nodeId }) {
  // The step at which a run stands has begun, and is stored as a success until it ends.
  const isOpen = ['paused', 'running', 'cancelled'].includes(status);
  const open = isOpen && steps.length < mostSteps && steps.findLast((step) => step.nodeId === nodeId);
  return steps.map((step) =>
    rowOf(
      make('code', '', step.nodeId),
      placeOf(step),
      statusBadge(step === open ? status : step.status),
      step === open || step.status === 'skipped' ? '' : durationOf(step.durationMs),
      step.error?.message ?? '',
    ),
  );
}

/**
 * @param {Run} run
 * @param {string} path
 */
function offerCancel(run, path) {
  const detail = 'What it has written stays, and it never goes on. This cannot be undone.';
  const words = { question: `Cancel this run of ${run.flowName}?`, detail, verb: 'Cancel the run', isDangerous: true };
  askToConfirm(words, async () => {
    const { data } = await post(`${path}/cancel`, { reason: 'An operator cancelled it.' });
    askForRefresh();
    if (!data.cancelled) throw new Error(data.notice);
  });
}

/**
 * @param {Run} run
 * @param {string} path Its route.
 */
export async function showRun(run, path) {
  /** @type {{ data: { definition: Graph & { label: string }, isOriginal: boolean } | null }} */
  const { data: flow } = await get(`${path}/definition`).catch((error) => {
    if (error.status === 404) return { data: null };
    throw error;
  });
  const caveat = flow
    ? 'The flow has changed since this run, which is drawn on the flow as it is now.'
    : 'The flow has been deleted, so only the steps are shown.';
  say('run-caveat', flow?.isOriginal ? '' : caveat);
  say('run-error', run.error ?? '');
  say('run-id', run.id);
  say(
    'more-steps',
    run.steps.length >= mostSteps ? `The first ${mostSteps} steps are kept. The graph counts all.` : '',
  );
  const title = flow?.definition.label ?? run.flowName;
  drawChanged('run-title', [title, run.status], () => [`${title} `, statusBadge(run.status)]);
  drawChanged('run-facts', run, () => factsOf(run));
  drawChanged('run-graph', [run, flow], () => (flow ? [drawGraph(flow.definition, new Outcomes(run))] : []));
  drawChanged('step-rows', run, () => stepRows(run));
  part('run-graph').hidden = !flow;
  part('cancel-run').hidden = run.status !== 'paused';
  part('cancel-run').onclick = () => offerCancel(run, path);
}
