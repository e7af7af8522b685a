// Decides what the visitor may see, and keeps that current.
import { addressParts } from './address.js';
import { Refusal, get, messageOf, post } from './api.js';
import { Changes } from './changes.js';
import { closeConfirm } from './confirm.js';
import { control, part, say } from './dom.js';
import { refreshHistory, startHistory } from './history.js';
import { showReplicas } from './replicas.js';
import { closeRollback } from './rollback.js';
import { refreshRuns } from './runs.js';
import { refreshTasks } from './tasks.js';

// The tabs. The overview's changes and history keep themselves current.
const views = [
  { name: 'overview', pollMs: 1000, refresh: async () => {} },
  { name: 'tasks', pollMs: 2000, refresh: refreshTasks },
  { name: 'runs', pollMs: 3000, refresh: refreshRuns },
];

function addressedView() {
  const [type, name] = addressParts();
  return views.find((view) => !type && view.name === name) ?? views[0];
}

/** @type {Changes | null} Set while an admin is signed in. */
let changes = null;
let wake = () => {};

/** @param {'sign-in' | 'denied' | 'panels'} screen */
function show(screen) {
  for (const id of ['sign-in', 'denied', 'panels']) part(id).hidden = id !== screen;
  part('sign-out').hidden = screen === 'sign-in';
  part('tabs').hidden = screen !== 'panels';
}

/** @param {string} chosen */
function showView(chosen) {
  for (const { name } of views) {
    part(`${name}-view`).hidden = name !== chosen;
    part(`${name}-tab`).ariaCurrent = name === chosen ? 'page' : null;
  }
}

/** Shows the screen that fits the session, and says whether that is the admin's. */
async function admit() {
  const found = await get('/auth/get-session');
  say('user', found?.user.email ?? '');
  if (!found) {
    show('sign-in');
    return false;
  }
  const { user, session } = found;
  if (!user.isPlatformAdmin || user.authGate) {
    const reason = user.isPlatformAdmin
      ? 'You must change your password first. Do that in the console.'
      : `It is for platform admins, and ${user.email} is not one. Sign out to use another account.`;
    say('denied-reason', reason);
    show('denied');
    return false;
  }
  await startHistory();
  changes = new Changes(['env', session.activeOrganizationId].filter(Boolean), refreshHistory);
  return true;
}

/** Gives whether to ask again soon. */
async function refresh() {
  try {
    const isAdmin = changes !== null || (await admit());
    if (isAdmin) {
      showReplicas(await get('/cluster'));
      const view = addressedView();
      await view.refresh();
      showView(view.name);
      show('panels');
      if (!document.hidden) changes?.start();
      if (!part('outage').hidden) refreshHistory();
    }
    say('outage', '');
    return isAdmin;
  } catch (error) {
    if (error instanceof Refusal && [401, 403].includes(error.status)) {
      changes?.stop();
      changes = null;
      closeRollback();
      closeConfirm();
      part('panels').hidden = true;
    } else {
      say('outage', `${messageOf(error)} This page is not current, and keeps trying.`);
    }
    return true;
  }
}

part('sign-in').addEventListener('submit', async (submission) => {
  submission.preventDefault();
  const [email, password] = ['email', 'password'].map((id) => control(id, HTMLInputElement));
  try {
    await post('/auth/sign-in/email', { email: email.value, password: password.value });
    password.value = '';
    say('sign-in-refusal', '');
    wake();
  } catch (error) {
    say('sign-in-refusal', messageOf(error));
  }
});

part('sign-out').addEventListener('click', () =>
  post('/auth/sign-out', {}).then(
    () => location.reload(),
    (error) => say('outage', messageOf(error)),
  ),
);

// A browser opens only six connections to a server, so a tab that nobody sees gives its streams back.
document.addEventListener('visibilitychange', () => (document.hidden ? changes?.stop() : wake()));
for (const event of ['hashchange', 'refresh']) addEventListener(event, () => wake());

for (;;) {
  const woken = new Promise((resolve) => (wake = () => resolve(null)));
  if (!document.hidden && (await refresh())) setTimeout(wake, addressedView().pollMs);
  await woken;
}
