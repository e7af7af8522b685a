// The way of each edge between boxes that have their places.

/** @import { Box, Link, Point } from './layout.js' */

/**
 * @typedef {object} Wire
 * @property {string} path
 * @property {Point} label Where the middle of its label goes.
 * @property {Point[]} points It stays within their bounds.
 */

const margin = 18;

/** @param {Box} box */
const bottomOf = (box) => box.y + box.height;

/**
 * @param {Box} box
 * @param {number} side -1 for the left, 1 for the right.
 */
const sideOf = (box, side) => ({ x: box.x + (side * box.width) / 2, y: box.y + Math.min(box.height / 2, 24) });

/** @param {Point[]} points */
const listOf = (...points) => points.map(({ x, y }) => `${x},${y}`).join(' ');

/**
 * Curves through the points, and runs along `axis` at each.
 * @param {Point[]} points
 * @param {'x' | 'y'} axis
 * @returns {Wire}
 */
function curve(points, axis) {
  const parts = points.slice(1).map((to, index) => {
    const middle = { [axis]: (points[index][axis] + to[axis]) / 2 };
    return `C${listOf({ ...points[index], ...middle }, { ...to, ...middle }, to)}`;
  });
  const [from, to] = points;
  // Past the middle, where the labels of a fork's edges are further apart.
  const x = from.x + (to.x - from.x) * (axis === 'y' ? 0.8 : 0.5);
  const y = axis === 'y' ? (from.y + to.y) / 2 : Math.min(from.y, to.y) - 14;
  return { path: `M${listOf(from)} ${parts.join(' ')}`, label: { x, y }, points };
}

/**
 * Whether the straight line between two points meets the box.
 * @param {Point} a
 * @param {Point} b
 * @param {Box} box
 */
function meets(a, b, box) {
  let [enters, leaves] = [0, 1];
  for (const [start, end, low, high] of [
    [a.x, b.x, box.x - box.width / 2, box.x + box.width / 2],
    [a.y, b.y, box.y, bottomOf(box)],
  ]) {
    const times = [low, high].map((bound) => (bound - start) / (end - start));
    enters = Math.max(enters, Math.min(...times));
    leaves = Math.min(leaves, Math.max(...times));
  }
  return enters < leaves;
}

/**
 * The corners of a way out of one side, past all that lies between, and in at the same side.
 * @param {Link} link
 * @param {Box[]} obstacles
 * @param {['x' | 'y', number]} direction The axis that it leaves along, and -1 or 1.
 */
function wayAround({ from, to }, obstacles, [axis, side]) {
  const along = axis === 'x' ? 'y' : 'x';
  /** @param {Box} box */
  const portOf = (box) => (axis === 'x' ? sideOf(box, side) : { x: box.x, y: side < 0 ? box.y : bottomOf(box) });
  /** @param {Box} box */
  const spanOf = (box) => (axis === 'x' ? [box.y, bottomOf(box)] : [box.x - box.width / 2, box.x + box.width / 2]);
  const [start, end] = [portOf(from), portOf(to)];
  // Off the middle, where other edges meet the box.
  start[along] += 10;
  end[along] -= 10;
  const [low, high] = [Math.min(start[along], end[along]), Math.max(start[along], end[along])];
  const passed = obstacles.filter((box) => spanOf(box)[0] <= high && spanOf(box)[1] >= low);
  const furthest = passed.reduce((most, box) => Math.max(most, portOf(box)[axis] * side), -Infinity);
  const outside = { [axis]: side * (furthest + 2 * margin) };
  return [start, { ...start, ...outside }, { ...end, ...outside }, end];
}

/**
 * Goes around by the first side on which nothing is in the way, or else by the right.
 * @param {Link} link
 * @param {Box[]} obstacles It adds the room that it takes, so that the next one passes outside.
 * @param {(ends: Point[]) => boolean} isClear
 * @returns {Wire}
 */
function detour(link, obstacles, isClear) {
  /** @type {['x' | 'y', number][]} */
  const directions = [
    ['x', 1],
    ['x', -1],
    ['y', 1],
    ['y', -1],
  ];
  const ways = directions.map((direction) => wayAround(link, obstacles, direction));
  const points = ways.find((way) => isClear(way.slice(0, 2)) && isClear(way.slice(2))) ?? ways[0];
  const [start, first, second, end] = points;
  /**
   * @param {Point} corner
   * @param {Point} towards
   */
  const near = ({ x, y }, towards) => ({ x: x + 8 * Math.sign(towards.x - x), y: y + 8 * Math.sign(towards.y - y) });
  const path = [
    `M${listOf(start, near(first, start))} Q${listOf(first, near(first, second))}`,
    `L${listOf(near(second, first))} Q${listOf(second, near(second, end))} L${listOf(end)}`,
  ].join(' ');
  const label = { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2 };
  const [width, height] = [Math.abs(first.x - second.x), Math.abs(first.y - second.y)];
  obstacles.push({ x: label.x, y: Math.min(first.y, second.y), width, height });
  return { path, label, points };
}

/**
 * Gives a wire for each link, in the links' order.
 * @param {Link[]} links
 * @param {Box[]} boxes
 */
export function wiresOf(links, boxes) {
  const obstacles = [...boxes, ...links.flatMap(({ lanes }) => lanes ?? [])];
  return links.map((link) => {
    const { edge, from, to, lanes } = link;
    const [out, into] = [
      { x: from.x, y: bottomOf(from) },
      { x: to.x, y: to.y },
    ];
    if (lanes) {
      const passes = lanes.flatMap((lane) => [lane, { x: lane.x, y: bottomOf(lane) }]);
      return curve([out, ...passes, into], 'y');
    }
    /** @param {Point[]} ends */
    const isClear = ([a, b]) => !boxes.some((box) => box !== from && box !== to && meets(a, b, box));
    if (edge.type !== 'back') {
      if (into.y - out.y >= margin && isClear([out, into])) return curve([out, into], 'y');
      const side = Math.sign(to.x - from.x);
      const ends = [sideOf(from, side), sideOf(to, -side)];
      if ((ends[1].x - ends[0].x) * side >= margin && isClear(ends)) return curve(ends, 'x');
    }
    return detour(link, obstacles, isClear);
  });
}
