// The page's address: `#/tasks`, `#/runs/FLOW/RUN`, or an item of the history as `#TYPE/NAME/VERSION`.

/** @param {(string | number)[]} parts */
export const addressOfParts = (parts) => `#${parts.map(encodeURIComponent).join('/')}`;

/** Nothing, if the address is malformed. */
export function addressParts() {
  try {
    return location.hash.slice(1).split('/').map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** @param {string[]} names A flow's name, and then perhaps a run's id. */
export const addressOfRuns = (...names) => addressOfParts(['', 'runs', ...names]);
