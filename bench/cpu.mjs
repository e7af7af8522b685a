// Processor time from /proc, in microseconds, user and system together.
import fs from 'node:fs';

const tick = 10_000;

/** Nothing, if the process has gone. */
function read(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
    return '';
  }
}

function statOf(pid) {
  const fields = read(pid, 'stat')
    .replace(/^.*\) /s, '')
    .split(' ')
    .map(Number);
  return { pid, parent: fields[1], own: tick * (fields[11] + fields[12]), reaped: tick * (fields[13] + fields[14]) };
}

/** A process, and then all its descendants. */
export function familyOf(pid) {
  const stats = fs.readdirSync('/proc').map(Number).filter(Boolean).map(statOf);
  const family = stats.filter((stat) => stat.pid === pid);
  for (const member of family) family.push(...stats.filter(({ parent }) => parent === member.pid));
  return family;
}

/** Of a process and all its descendants, those that have ended too. It moves in steps of 10 ms. */
export function familyTime(pid) {
  const family = familyOf(pid);
  if (family.length === 0) throw new Error(`process ${pid} has ended`);
  // A child that was reaped during the scan is in neither place.
  if (statOf(pid).reaped !== family[0].reaped) return familyTime(pid);
  return family.reduce((total, { own, reaped }) => total + own + reaped, 0);
}

/** Of a living process with one thread, exactly. */
export const exactTime = (pid) => Number(read(pid, 'schedstat').split(' ')[0]) / 1000;

export const postmasterOf = async (database) => parseInt(await database.sql(`SELECT pg_read_file('postmaster.pid')`));

/** Runs a load. Adds to its result, under each key of `pids`, what that family spent for each request. */
export async function withCpu(pids, load) {
  const watched = Object.entries(pids).filter(([, pid]) => pid);
  const before = watched.map(([, pid]) => familyTime(pid));
  const result = await load();
  const costs = watched.map(([key, pid], index) => [key, (familyTime(pid) - before[index]) / result.count]);
  return { ...result, ...Object.fromEntries(costs) };
}
