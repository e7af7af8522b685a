// A figure is `{ name, unit, samples, atLeast?, under? }`. A target is judged on the median of the samples.

function median(samples) {
  const sorted = [...samples].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const format = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });

export const isMissed = ({ samples, atLeast = -Infinity, under = Infinity }) =>
  !(median(samples) >= atLeast && median(samples) < under);

function describeTarget(figure) {
  const { unit, atLeast, under } = figure;
  if (atLeast === undefined && under === undefined) return '';
  const bound = under === undefined ? `at least ${format(atLeast)}` : `under ${format(under)}`;
  return `target ${bound} ${unit}: ${isMissed(figure) ? 'MISSED' : 'met'}`;
}

export function printFigures(figures) {
  for (const figure of figures) {
    const { name, unit, samples } = figure;
    const spread = samples.length > 1 ? `(${format(Math.min(...samples))} to ${format(Math.max(...samples))})` : '';
    const columns = [name.padEnd(36), format(median(samples)).padStart(8), unit.padEnd(3), spread.padEnd(20)];
    console.log(`  ${columns.join(' ')} ${describeTarget(figure)}`.trimEnd());
  }
}
