import fs from 'node:fs';

/** The most resident memory that a server has held since it started. */
export function peakMegabytes({ child }) {
  const [, kibibytes] = fs.readFileSync(`/proc/${child.pid}/status`, 'utf8').match(/^VmHWM:\s+(\d+)/m);
  return (kibibytes * 1024) / 1e6;
}
