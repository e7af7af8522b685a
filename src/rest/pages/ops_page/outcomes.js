// What a run did at each node and edge. It reads the summary, since only a run's first steps are kept.

/** @import { Edge, FlowNode } from './layout.js' */

/**
 * @typedef {object} Step
 * @property {string} nodeId
 * @property {string} status
 * @property {number} durationMs
 * @property {{ message: string }} [error]
 * @property {string} [parentNodeId]
 * @property {string} [regionKind]
 * @property {number} [iteration]
 * @property {number} [branch]
 */

/**
 * @typedef {object} Summary
 * @property {number} selected
 * @property {number} acted
 * @property {{ nodeId: string, runs: number, failures: number, skipped: number }[]} nodes
 * @property {{ nodeId: string, targetNodeId: string, edgeId?: string, taken: number }[]} edges A fault edge has no id.
 */

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} flowName
 * @property {string} status
 * @property {string} startedAt
 * @property {number} durationMs
 * @property {{ type?: string, object?: string, recordId?: string }} trigger
 * @property {Step[]} steps
 * @property {Summary} summary
 * @property {string} [nodeId] Where it stands, or where it stopped.
 * @property {string} [error]
 */

/**
 * @typedef {object} Outcome
 * @property {string} state
 * @property {number} runs
 * @property {number} failures
 * @property {string} error The last one that was kept.
 */

/** @param {(string | undefined)[]} parts */
const keyOf = (...parts) => JSON.stringify(parts);

export class Outcomes {
  #run;
  #tallies;
  #taken;
  #errors;
  /** @type {Map<string, number>} */
  #arrivals = new Map();

  /** @param {Run} run */
  constructor(run) {
    const { nodes, edges } = run.summary;
    this.#run = run;
    this.#tallies = new Map(nodes.map((tally) => [tally.nodeId, tally]));
    this.#taken = new Map(edges.map((edge) => [keyOf(edge.nodeId, edge.targetNodeId, edge.edgeId), edge.taken]));
    this.#errors = new Map(run.steps.flatMap(({ nodeId, error }) => (error ? [[nodeId, error.message]] : [])));
    for (const { targetNodeId, taken } of edges)
      this.#arrivals.set(targetNodeId, (this.#arrivals.get(targetNodeId) ?? 0) + taken);
  }

  /**
   * @param {FlowNode} node
   * @returns {Outcome}
   */
  ofNode({ id, type }) {
    const tally = this.#tallies.get(id);
    // An end leaves no step.
    const runs = (type === 'end' ? this.#arrivals.get(id) : tally?.runs) ?? 0;
    const failures = tally?.failures ?? 0;
    let state = tally?.skipped ? 'skipped' : 'unreached';
    if (runs > 0) state = 'done';
    if (failures > 0) state = 'failed';
    if (id === this.#run.nodeId) state = this.#run.status;
    return { state, runs, failures, error: this.#errors.get(id) ?? '' };
  }

  /** @param {Edge} edge */
  timesTaken({ id, source, target, type }) {
    return this.#taken.get(keyOf(source, target, type === 'fault' ? undefined : id)) ?? 0;
  }
}
