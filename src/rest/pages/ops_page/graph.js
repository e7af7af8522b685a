// A run, drawn on its flow's graph. A loop, a try_catch or a parallel node is a frame, with each region drawn inside it.
import { make } from './dom.js';
import { labelOf, layOut } from './layout.js';
import { wiresOf } from './wires.js';

/** @import { Edge, FlowNode, Graph, Point, Size } from './layout.js' */
/** @import { Outcome, Outcomes } from './outcomes.js' */
/** @import { Wire } from './wires.js' */

/** @typedef {Size & { element: SVGElement }} Picture Its top left corner is at 0, 0. */

const card = { width: 196, height: 48, errorHeight: 36 };
const label = { height: 20, letterWidth: 8, mostWidth: 140 };
const padding = 12;
const captionHeight = 24;

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * @param {Point} to
 * @param {...Node} children
 */
const moved = ({ x, y }, ...children) => shape('g', { transform: `translate(${x} ${y})` }, ...children);

/**
 * @param {FlowNode} node
 * @returns {[string, Graph][]} Each with its caption.
 */
function regionsOf({ type, config = {} }) {
  /** @type {Record<string, [string, Graph | undefined][]>} */
  const regions = {
    loop: [['for each item', config.body]],
    try_catch: [
      ['try', config.try],
      ['catch', config.catch],
    ],
  };
  if (type === 'parallel') return (config.branches ?? []).map((one, index) => [one.name || `branch ${index + 1}`, one]);
  return (regions[type] ?? []).flatMap(([caption, graph]) => (graph ? [[caption, graph]] : []));
}

/**
 * The outcome in words, so that colour is not all that tells it.
 * @param {Outcome} outcome
 */
function wordsOf({ state, runs, failures }) {
  if (state === 'unreached') return '';
  if (runs <= 1) return state;
  if (state === 'failed') return `${failures.toLocaleString()} of ${runs.toLocaleString()} failed`;
  return `${state} ×${runs.toLocaleString()}`;
}

/**
 * @param {string} caption
 * @param {Picture} inside
 * @param {Size} size
 */
function drawRegion(caption, inside, { width, height }) {
  return [
    shape('rect', { class: 'region', width, height, rx: 6 }),
    shape('foreignObject', { width, height: captionHeight }, make('div', 'caption', caption)),
    moved({ x: (width - inside.width) / 2, y: captionHeight }, inside.element),
  ];
}

/**
 * @param {FlowNode} node
 * @param {Outcomes} outcomes
 * @returns {Picture}
 */
function drawNode(node, outcomes) {
  const outcome = outcomes.ofNode(node);
  const [name, words] = [node.label || node.id, wordsOf(outcome)];
  const headHeight = card.height + (outcome.error ? card.errorHeight : 0);
  const regions = regionsOf(node).map(([caption, graph]) => ({ caption, inside: drawLevel(graph, outcomes) }));
  const regionHeight = captionHeight + Math.max(0, ...regions.map(({ inside }) => inside.height)) + padding;
  let right = padding;
  const drawn = regions.map(({ caption, inside }) => {
    const size = { width: inside.width + 2 * padding, height: regionHeight };
    const element = moved({ x: right, y: headHeight }, ...drawRegion(caption, inside, size));
    right += size.width + padding;
    return element;
  });
  const width = Math.max(card.width, right);
  const height = headHeight + (regions.length > 0 ? regionHeight + padding : 0);

  const head = make(
    'div',
    'head',
    make('strong', '', name),
    make('div', 'line', make('span', 'quiet', node.type), make('span', 'outcome', words)),
    outcome.error ? make('p', '', outcome.error) : '',
  );
  head.title = [`${name} (${node.id})`, outcome.error].join('\n').trim();
  const element = shape(
    'g',
    { class: `node ${outcome.state}`, role: 'group', 'aria-label': `${name}: ${words || 'not reached'}` },
    shape('rect', { width, height, rx: ['start', 'end'].includes(node.type) ? 20 : 8 }),
    shape('foreignObject', { width, height: headHeight }, head),
    ...drawn,
  );
  return { element, width, height };
}

/**
 * @param {Edge} edge
 * @param {Wire} wire
 * @param {number} times How often it was taken.
 */
function drawEdge(edge, wire, times) {
  const taken = edge.type === 'fault' ? 'fault' : 'taken';
  const state = times > 0 ? taken : 'untaken';
  const path = shape('path', {
    class: `edge ${state}`,
    d: wire.path,
    'marker-end': `url(#arrow-${state})`,
    role: 'img',
    'aria-label': `${edge.source} to ${edge.target}: ${times > 0 ? `taken ×${times}` : 'not taken'}`,
  });
  const words = labelOf(edge);
  if (!words) return { path, times, tags: [], points: wire.points };
  const text = times > 1 ? `×${times.toLocaleString()} ${words}` : words;
  const width = Math.min(text.length * label.letterWidth + 24, label.mostWidth);
  const corner = { x: wire.label.x - width / 2, y: wire.label.y - label.height / 2 };
  const content = make('div', `tag ${state}`, Object.assign(make('span', '', text), { title: text }));
  const tag = shape('foreignObject', { ...corner, width, height: label.height }, content);
  return {
    path,
    times,
    tags: [tag],
    points: [...wire.points, corner, { x: corner.x + width, y: corner.y + label.height }],
  };
}

/**
 * @param {Graph} graph
 * @param {Outcomes} outcomes
 * @returns {Picture}
 */
function drawLevel(graph, outcomes) {
  const pictures = graph.nodes.map((node) => drawNode(node, outcomes));
  const { boxes, links } = layOut(graph, pictures);
  const corners = boxes.map(({ x, y, width }) => ({ x: x - width / 2, y }));
  const edges = wiresOf(links, boxes)
    .map((wire, index) => drawEdge(links[index].edge, wire, outcomes.timesTaken(links[index].edge)))
    .sort((a, b) => a.times - b.times); // Those that were taken lie on top.

  const points = [
    ...corners,
    ...boxes.map(({ x, y, width, height }) => ({ x: x + width / 2, y: y + height })),
    ...edges.flatMap((edge) => edge.points),
  ];
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const element = moved(
    { x: -left, y: -top },
    ...edges.map(({ path }) => path),
    ...pictures.map((picture, index) => moved(corners[index], picture.element)),
    ...edges.flatMap(({ tags }) => tags),
  );
  return { element, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

/** @param {string} state */
function arrowOf(state) {
  const size = { markerWidth: 8, markerHeight: 8, markerUnits: 'userSpaceOnUse' };
  const tip = shape('path', { class: `tip ${state}`, d: 'M0,0 L8,4 L0,8 Z' });
  return shape('marker', { id: `arrow-${state}`, ...size, refX: 8, refY: 4, orient: 'auto' }, tip);
}

/**
 * @param {Graph} flow
 * @param {Outcomes} outcomes
 */
export function drawGraph(flow, outcomes) {
  const picture = drawLevel(flow, outcomes);
  const [width, height] = [picture.width + 2 * padding, picture.height + 2 * padding];
  const svg = shape(
    'svg',
    { viewBox: `${-padding} ${-padding} ${width} ${height}`, width, height, role: 'group', 'aria-label': 'Graph' },
    shape('defs', {}, ...['taken', 'fault', 'untaken'].map(arrowOf)),
    picture.element,
  );
  // It shrinks to fit while its text can be read, and then scrolls.
  svg.style.minWidth = `${width * 0.75}px`;
  return svg;
}
