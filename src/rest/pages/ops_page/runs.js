// The runs of the flow that the page's address names.
import { addressOfRuns, addressParts } from './address.js';
import { Refusal, get } from './api.js';
import { askForRefresh, control, drawChanged, linkTo, make, part, say, timeOf } from './dom.js';
import { durationOf, showRun, statusBadge } from './run.js';

/** @import { Run } from './outcomes.js' */

const mostShown = 50;

const flowField = control('run-flow', HTMLSelectElement);
const statusField = control('run-status', HTMLSelectElement);

/** @param {string} text */
function showNote(text) {
  say('run-note', text);
  part('run').hidden = text !== '';
}

/**
 * @param {Run} run
 * @param {boolean} isChosen
 */
function entryOfRun(run, isChosen) {
  const link = linkTo(
    addressOfRuns(run.flowName, run.id),
    make('div', 'line', make('strong', '', timeOf(run.startedAt)), statusBadge(run.status)),
    make('div', 'line quiet', make('span', '', run.trigger.type ?? ''), durationOf(run.durationMs)),
  );
  if (isChosen) link.setAttribute('aria-current', 'true');
  return make('li', '', link);
}

/**
 * @param {Run[]} runs
 * @param {string} [chosenId]
 */
function listRuns(runs, chosenId) {
  const shown = [chosenId, runs.map(({ id, status, durationMs }) => [id, status, durationMs])];
  drawChanged('run-list', shown, () => runs.map((run) => entryOfRun(run, run.id === chosenId)));
  say('more-runs', runs.length === mostShown ? `These are the latest ${mostShown}.` : '');
}

/**
 * @param {string} flow
 * @param {string} [id] By default, the latest.
 */
async function load(flow, id) {
  const path = `/automation/${encodeURIComponent(flow)}/runs`;
  const status = statusField.value;
  /** @type {Run[]} */
  const runs = (await get(`${path}?limit=${mostShown}${status && `&status=${status}`}`)).data.runs;
  const chosenId = id || runs[0]?.id;
  listRuns(runs, chosenId);
  if (!chosenId) return showNote(`The flow '${flow}' has no ${status && `${status} `}runs.`);
  const runPath = `${path}/${encodeURIComponent(chosenId)}`;
  await showRun(runs.find((run) => run.id === chosenId) ?? (await get(runPath)).data, runPath);
  showNote('');
}

export async function refreshRuns() {
  /** @type {string[]} */
  const flows = (await get('/automation')).data.flows.toSorted();
  const [, , named, id] = addressParts();
  const flow = named || flows[0];
  // A deleted flow's runs are still there.
  const names = !flow || flows.includes(flow) ? flows : [...flows, flow];
  drawChanged('run-flow', [names, flow], () => names.map((name) => new Option(name, name, false, name === flow)));
  try {
    if (flow) return await load(flow, id);
    showNote('There are no flows.');
  } catch (error) {
    if (!(error instanceof Refusal && [403, 404].includes(error.status))) throw error;
    showNote(error.message);
  }
  if (!id) listRuns([]);
}

flowField.addEventListener('change', () => (location.hash = addressOfRuns(flowField.value)));
statusField.addEventListener('change', () => {
  location.hash = addressOfRuns(flowField.value);
  askForRefresh();
});
