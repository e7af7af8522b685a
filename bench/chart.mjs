// Usage: node bench/chart.mjs FIGURES.json > docs/performance.svg
// Draws the workloads' rates from a file that `scripts/bench --json` saved. Each workload has a scale of its own.
import fs from 'node:fs';

import { format, median } from './report.mjs';

const order = ['get-by-id', 'get-with-policy', 'page', 'create', 'update'];
const bars = [
  { key: 'pgbench', label: 'Bare SQL (the limit)', colour: '#8c959f' },
  { key: 'lockstep', label: 'Lockstep', colour: '#1f6feb' },
  { key: 'postgraphile', label: 'PostGraphile', colour: '#c2690a' },
  { key: 'objectstack', label: 'ObjectStack', colour: '#c2690a' },
];
const [width, margin, barStart, longestBar, rowHeight] = [720, 16, 160, 430, 19];

function fail(message) {
  console.error(`chart: ${message}`);
  process.exit(2);
}

const text = (x, y, words, rest = '') => `<text x="${x}" y="${y}"${rest}>${words}</text>`;

function rowsOf(name, figures = []) {
  const rows = bars.flatMap((bar) =>
    figures.filter(({ key }) => key === bar.key).map(({ samples }) => ({ ...bar, samples, rate: median(samples) })),
  );
  if (rows[0]?.key !== 'pgbench' || rows[1]?.key !== 'lockstep') fail(`${name} lacks the rate of pgbench or Lockstep`);
  return rows;
}

function drawRow({ label, colour, samples, rate }, top, scale) {
  const [low, length, high] = [Math.min(...samples), rate, Math.max(...samples)].map((value) =>
    Math.ceil(value * scale),
  );
  return [
    text(barStart - 8, top + 11, label, ' text-anchor="end"'),
    `<rect x="${barStart}" y="${top}" width="${length}" height="14" fill="${colour}"/>`,
    `<path d="M${barStart + low} ${top + 7}H${barStart + high}" stroke="#1f2328"/>`,
    text(barStart + high + 6, top + 11, format(Math.round(rate))),
  ];
}

if (process.argv.length !== 3) fail('give the file that scripts/bench --json saved');
const { scenarios } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const caption = 'Requests a second on PostgreSQL: the median, with a line from the lowest to the highest';
const shapes = [text(margin, 26, caption)];
let top = 38;
for (const name of order) {
  const rows = rowsOf(name, scenarios[name]?.figures);
  const scale = longestBar / Math.max(...rows.flatMap(({ samples }) => samples));
  shapes.push(text(margin, top + 18, scenarios[name].title, ' font-weight="bold"'));
  top += 26;
  for (const row of rows) {
    shapes.push(...drawRow(row, top, scale));
    top += rowHeight;
  }
}

// It has a background of its own, because an image cannot know the theme of the page around it.
const height = top + margin;
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"
  viewBox="0 0 ${width} ${height}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>${caption}</title>
<rect width="100%" height="100%" rx="6" fill="#f6f8fa"/>
${shapes.join('\n')}
</svg>`);
