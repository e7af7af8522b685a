// The history of the item that the page's address names.
import { get, messageOf } from './api.js';
import { diffOf } from './diff.js';
import { badge, control, make, part, say } from './dom.js';
import { addressOf, addressed, entryOf } from './entries.js';
import { offerRollback } from './rollback.js';
import { Versions } from './versions.js';

/** @import { Change } from './api.js' */

const typeField = control('item-type', HTMLSelectElement);
const nameField = control('item-name', HTMLInputElement);

let isLoading = false;
let isOutdated = false;

/** @param {string} text */
function showNote(text) {
  say('history-note', text);
  part('item').hidden = text !== '';
}

/**
 * @param {Versions} versions
 * @param {Change} chosen
 */
function listVersions({ events, live }, chosen) {
  const entries = events.toReversed().map((event) => {
    const title = [make('strong', '', `v${event.version} `), event === live && event.hash ? badge('live', 'good') : ''];
    const link = entryOf(event, title, '');
    if (event === chosen) link.setAttribute('aria-current', 'true');
    return make('li', '', link);
  });
  const hadFocus = part('version-list').contains(document.activeElement);
  part('version-list').replaceChildren(...entries);
  if (hadFocus)
    part('version-list')
      .querySelector(/** @type {'a'} */ ('a[aria-current]'))
      ?.focus();
}

async function load() {
  const item = addressed();
  if (!item) return showNote('Choose a change, or name an item.');
  const versions = await Versions.of(item);
  const chosen = versions.events.find(({ version }) => version === item.version) ?? versions.events.at(-1);
  if (!chosen) return showNote(`The ${item.type} '${item.name}' has no history: nobody has saved it here.`);
  const earlier = versions.before(chosen);
  const [before, after] = await Promise.all([versions.bodyOf(earlier), versions.bodyOf(chosen)]);

  listVersions(versions, chosen);
  part('version-title').textContent = `${item.name}, version ${chosen.version}`;
  part('version-basis').textContent = earlier?.hash ? `Compared with version ${earlier.version}` : 'Its whole body';
  part('version-diff').replaceChildren(diffOf(before, after));
  part('roll-back').hidden = chosen === versions.live || !chosen.hash || chosen.draft === true;
  part('roll-back').onclick = () => offerRollback(chosen);
  showNote('');
}

/**
 * Loads the history again, unless the change is another item's. Loads take turns, so an old answer never wins.
 * @param {Change} [change]
 */
export async function refreshHistory(change) {
  const item = addressed();
  if (change && (change.ref.type !== item?.type || change.ref.name !== item.name)) return;
  isOutdated = true;
  if (isLoading) return;
  for (isLoading = true; isOutdated;) {
    isOutdated = false;
    await load().catch((error) => showNote(messageOf(error)));
  }
  isLoading = false;
}

async function suggestNames() {
  const type = typeField.value;
  /** @type {{ items: { name: string }[] }} */
  const { items } = await get(`/meta/${encodeURIComponent(type)}`).catch(() => ({ items: [] }));
  if (type === typeField.value) part('item-names').replaceChildren(...items.map(({ name }) => new Option(name)));
}

function followAddress() {
  const item = addressed();
  typeField.value = item?.type ?? 'object';
  nameField.value = item?.name ?? '';
  refreshHistory();
}

export async function startHistory() {
  /** @type {{ types: string[] }} */
  const { types } = await get('/meta/types');
  typeField.replaceChildren(...types.toSorted().map((type) => new Option(type)));
  followAddress();
}

addEventListener('hashchange', () => part('panels').hidden || followAddress());
typeField.addEventListener('change', () => (nameField.value = ''));
nameField.addEventListener('focus', suggestNames);
part('picker').addEventListener('submit', (submission) => {
  submission.preventDefault();
  const address = addressOf({ type: typeField.value, name: nameField.value.trim() });
  if (address === location.hash) refreshHistory();
  else location.hash = address;
});
