// The queue's tasks: a table for each state, with retry and cancel.
import { addressOfRuns } from './address.js';
import { get, post } from './api.js';
import { askToConfirm } from './confirm.js';
import { askForRefresh, badge, buttonOf, drawChanged, linkTo, make, part, rowOf, timeOf } from './dom.js';

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} kind
 * @property {string} name
 * @property {State} state
 * @property {string} runAt
 * @property {string} createdAt
 * @property {number} failures
 * @property {string | null} error
 * @property {boolean} waitsForEarlier
 */
/** @typedef {'dead' | 'running' | 'waiting'} State */

const pageSize = 25;

/** @type {Record<State, number>} Where each table's page starts. */
const offsets = { dead: 0, running: 0, waiting: 0 };

const flowKinds = ['flow', 'scheduled_flow', 'timer', 'date_sweep', 'flow_schedule'];
const scheduleKinds = ['flow_schedule', 'job_schedule'];

/** @param {Task} task */
const subjectOf = ({ kind, name }) => (kind === 'flow_schedule' ? name.replace(/^flow-schedule:/, '') : name);

/** @param {Task} task */
const titleOf = (task) => `the ${task.kind} task${task.name ? ` of ${subjectOf(task)}` : ''}`;

/**
 * A button that asks first, and then posts.
 * @param {string} label
 * @param {Parameters<typeof askToConfirm>[0]} words
 * @param {string} path
 */
const offer = (label, words, path) =>
  buttonOf(label, () => askToConfirm(words, () => post(path, {}).then(askForRefresh)));

/** @param {Task} task */
function buttonsOf(task) {
  const path = `/tasks/${encodeURIComponent(task.id)}`;
  const isSchedule = scheduleKinds.includes(task.kind);
  const buttons = [];
  if (task.state === 'dead') {
    const detail = 'It runs again now, with its failures counted from zero.';
    buttons.push(offer('Retry', { question: `Retry ${titleOf(task)}?`, detail, verb: 'Retry now' }, `${path}/retry`));
  } else if (isSchedule) {
    // A retry would use up the next tick.
    const words = { question: `Run ${subjectOf(task)} now?`, detail: 'Its schedule stays as it is.', verb: 'Run it' };
    buttons.push(offer('Run now', words, `/jobs/${encodeURIComponent(task.name)}/run`));
  } else if (task.state === 'waiting' && !task.waitsForEarlier) {
    const detail = task.kind === 'timer' ? 'The run stops waiting, and goes on.' : 'It does not wait for its time.';
    buttons.push(offer('Run now', { question: `Run ${titleOf(task)} now?`, detail, verb: 'Run it' }, `${path}/retry`));
  }
  // Standing tasks cannot be cancelled.
  if (!isSchedule && task.kind !== 'prune') {
    const detail = 'What it has written stays, and the rest of its work is never done. This cannot be undone.';
    const words = { question: `Cancel ${titleOf(task)}?`, detail, verb: 'Cancel the task', isDangerous: true };
    buttons.push(offer('Cancel', words, `${path}/cancel`));
  }
  return buttons;
}

/** @param {Task} task */
function taskRow(task) {
  const subject = subjectOf(task);
  const name = flowKinds.includes(task.kind) ? linkTo(addressOfRuns(subject), subject) : subject;
  const failures = `${task.failures} ${task.failures === 1 ? 'failure' : 'failures'}`;
  const due = task.waitsForEarlier ? 'after an earlier task' : timeOf(task.runAt);
  return rowOf(
    make('strong', '', name),
    badge(task.kind, ''),
    timeOf(task.createdAt),
    ...(task.state === 'dead' ? [] : [due]),
    make(
      'div',
      'last-error',
      task.failures > 0 ? badge(failures, task.state === 'dead' ? 'bad' : 'warn') : '',
      make('span', '', task.error ?? ''),
    ),
    make('div', 'buttons', ...buttonsOf(task)),
  );
}

/**
 * @param {State} state
 * @param {number} offset
 * @param {number} total
 */
function pagerOf(state, offset, total) {
  if (total <= pageSize) return [badge(`${total}`, state === 'dead' && total > 0 ? 'bad' : '')];
  /**
   * @param {string} label
   * @param {number} to
   */
  const turn = (label, to) =>
    to < 0 || to >= total
      ? ''
      : buttonOf(label, () => {
          offsets[state] = to;
          askForRefresh();
        });
  const [first, last, all] = [offset + 1, Math.min(offset + pageSize, total), total].map((n) => n.toLocaleString());
  const range = make('span', 'quiet', `${first}–${last} of ${all}`);
  return [range, turn('Previous', offset - pageSize), turn('Next', offset + pageSize)];
}

/**
 * @param {State} state
 * @returns {Promise<void>}
 */
async function refreshTable(state) {
  const offset = offsets[state];
  /** @type {{ data: { tasks: Task[], total: number } }} */
  const { data } = await get(`/tasks?state=${state}&limit=${pageSize}&offset=${offset}`);
  const { tasks, total } = data;
  if (offset > 0 && offset >= total) {
    offsets[state] = Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize;
    return refreshTable(state);
  }
  drawChanged(`${state}-pager`, [offset, total], () => pagerOf(state, offset, total));
  drawChanged(`${state}-rows`, tasks, () => tasks.map(taskRow));
  part(`${state}-table`).hidden = tasks.length === 0;
  part(`no-${state}`).hidden = tasks.length > 0;
}

export async function refreshTasks() {
  await Promise.all([refreshTable('dead'), refreshTable('running'), refreshTable('waiting')]);
}
