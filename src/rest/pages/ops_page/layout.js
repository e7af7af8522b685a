// Where the nodes of one graph go: at their saved positions if all have one, and else in layers from top to bottom.

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ width: number, height: number }} Size */
/** @typedef {Point & Size} Box Its `x` is its middle, and its `y` its top. */

/**
 * @typedef {object} FlowNode
 * @property {string} id
 * @property {string} type
 * @property {string} [label]
 * @property {Point} [position]
 * @property {{ body?: Graph, try?: Graph, catch?: Graph, branches?: Graph[] }} [config]
 */

/**
 * @typedef {object} Edge
 * @property {string} id
 * @property {string} source
 * @property {string} target
 * @property {string} [type]
 * @property {string} [label]
 * @property {string | { source: string }} [condition]
 * @property {boolean} [isDefault]
 */

/** @typedef {{ name?: string, nodes: FlowNode[], edges?: Edge[] }} Graph A flow, or one of its regions. */

/**
 * An edge between two boxes.
 * @typedef {object} Link
 * @property {Edge} edge
 * @property {Box} from
 * @property {Box} to
 * @property {Box[]} [lanes] The room that is kept for it in each layer that it passes. Unset if it must find its way.
 */

const gap = { x: 28, y: 30, yWithLabels: 52 };
const laneWidth = { plain: 8, withLabel: 96 };

// A longer edge goes around the side, so that lanes grow no faster than edges.
const mostLanes = 8;

/** @param {Edge} edge */
export function labelOf({ label, condition, isDefault, type }) {
  const test = typeof condition === 'object' ? condition?.source : condition;
  return label || test || (type === 'fault' ? 'on error' : '') || (isDefault ? 'otherwise' : '');
}

/** @param {number[]} numbers */
const mean = (numbers) => numbers.reduce((sum, one) => sum + one, 0) / numbers.length;

/**
 * Keeps the boxes' order on both axes, and makes room where they overlap, as they do once a region is drawn open.
 * @param {Box[]} boxes At their saved positions.
 */
function spread(boxes) {
  const saved = new Map(boxes.map((box) => [box, { x: box.x, y: box.y }]));
  const across = boxes.toSorted((a, b) => a.x - b.x);
  const down = boxes.toSorted((a, b) => a.y - b.y);
  /** @param {Box} box */
  const at = (box) => saved.get(box) ?? box;
  for (const [index, lower] of down.entries()) {
    for (const upper of down.slice(0, index)) {
      const lackX = (upper.width + lower.width) / 2 + gap.yWithLabels - Math.abs(upper.x - lower.x);
      const lackY = upper.y + upper.height + gap.y - lower.y;
      if (lackX <= 0 || lackY <= 0) continue;
      const [dx, dy] = [at(lower).x - at(upper).x, at(lower).y - at(upper).y];
      if (Math.abs(dx) > 2 * dy) {
        const from = Math.max(at(lower).x, at(upper).x);
        for (const box of across) if (at(box).x >= from) box.x += lackX;
      } else {
        for (const box of dy > 0 ? down.filter((one) => at(one).y >= at(lower).y) : down.slice(index)) box.y += lackY;
      }
    }
  }
}

/**
 * Each box's longest way from the top.
 * @param {Box[]} boxes
 * @param {Link[]} links
 */
function depthsOf(boxes, links) {
  const nodes = new Map(boxes.map((box) => [box, { depth: 0, waits: 0, next: /** @type {Box[]} */ ([]) }]));
  for (const { edge, from, to } of links) {
    const [source, target] = [nodes.get(from), nodes.get(to)];
    if (edge.type === 'back' || !source || !target) continue;
    source.next.push(to);
    target.waits += 1;
  }
  const free = [...nodes.values()].filter(({ waits }) => waits === 0);
  for (const { depth, next } of free) {
    for (const target of next.flatMap((box) => nodes.get(box) ?? [])) {
      target.depth = Math.max(target.depth, depth + 1);
      if (--target.waits === 0) free.push(target);
    }
  }
  return (/** @type {Box} */ box) => nodes.get(box)?.depth ?? 0;
}

/**
 * Moves each box of a layer as little as it can from its `x`. Neighbours that would overlap move as one group.
 * @param {Box[]} layer
 */
function pack(layer) {
  /** @type {{ boxes: Box[], width: number, middle: number }[]} */
  const groups = [];
  for (const box of layer.toSorted((a, b) => a.x - b.x)) {
    let group = { boxes: [box], width: box.width + gap.x, middle: box.x };
    for (
      let last;
      (last = groups.at(-1)) && group.middle - last.middle < (group.width + last.width) / 2;
      groups.pop()
    ) {
      const boxes = [...last.boxes, ...group.boxes];
      group = { boxes, width: last.width + group.width, middle: mean(boxes.map(({ x }) => x)) };
    }
    groups.push(group);
  }
  for (const { boxes, width, middle } of groups) {
    let left = middle - width / 2;
    for (const box of boxes) {
      box.x = left + (box.width + gap.x) / 2;
      left += box.width + gap.x;
    }
  }
}

/**
 * @param {Box[]} boxes
 * @param {Link[]} links
 */
function stack(boxes, links) {
  const depthOf = depthsOf(boxes, links);
  /** @type {{ boxes: Box[], gap: number }[]} */
  const layers = [];
  for (const box of boxes) (layers[depthOf(box)] ??= { boxes: [], gap: gap.y }).boxes.push(box);

  /** @type {Map<Box, Box[]>} */
  const above = new Map(boxes.map((box) => [box, []]));
  for (const link of links) {
    const [first, last] = [depthOf(link.from), depthOf(link.to)];
    if (last <= first || last - first - 1 > mostLanes) continue;
    const hasLabel = labelOf(link.edge) !== '';
    if (hasLabel) layers[first].gap = gap.yWithLabels;
    let previous = link.from;
    link.lanes = layers.slice(first + 1, last).map((layer, index) => {
      const lane = { x: 0, y: 0, width: hasLabel && index === 0 ? laneWidth.withLabel : laneWidth.plain, height: 0 };
      layer.boxes.push(lane);
      above.set(lane, [previous]);
      return (previous = lane);
    });
    above.get(link.to)?.push(previous);
  }

  let y = 0;
  for (const layer of layers) {
    const height = Math.max(...layer.boxes.map((box) => box.height));
    for (const box of layer.boxes) {
      box.x = mean(above.get(box)?.map(({ x }) => x) ?? []) || 0;
      box.y = y;
      box.height ||= height;
    }
    pack(layer.boxes);
    y += height + (layer.boxes.length > 1 ? gap.yWithLabels : layer.gap);
  }
}

/**
 * Gives a box for each node, in the nodes' order.
 * @param {Graph} graph
 * @param {Size[]} sizes
 */
export function layOut({ nodes, edges = [] }, sizes) {
  const boxes = nodes.map(({ position }, index) => ({ x: position?.x ?? 0, y: position?.y ?? 0, ...sizes[index] }));
  const byId = new Map(nodes.map(({ id }, index) => [id, boxes[index]]));
  /** @type {Link[]} */
  const links = edges.flatMap((edge) => {
    const [from, to] = [byId.get(edge.source), byId.get(edge.target)];
    return from && to ? [{ edge, from, to }] : [];
  });
  if (nodes.every(({ position }) => Number.isFinite(position?.x) && Number.isFinite(position?.y))) spread(boxes);
  else stack(boxes, links);
  return { boxes, links };
}
