// The dialog that confirms a rollback.
import { messageOf, pathOf, post } from './api.js';
import { diffOf } from './diff.js';
import { control, make, part, say } from './dom.js';
import { addressOf } from './entries.js';
import { Versions } from './versions.js';

/** @import { Change } from './api.js' */

const dialog = control('rollback', HTMLDialogElement);
const message = control('rollback-message', HTMLInputElement);
const confirm = control('rollback-confirm', HTMLButtonElement);

/** @type {Change | null} */
let target = null;

export const closeRollback = () => dialog.close();

/** @param {Change} event The version to go back to. */
export async function offerRollback(event) {
  target = event;
  part('rollback-title').textContent = `Roll ${event.ref.name} back to version ${event.version}?`;
  part('rollback-diff').replaceChildren(make('p', 'empty', 'Comparing…'));
  say('rollback-refusal', '');
  message.value = '';
  confirm.disabled = true;
  dialog.showModal();
  try {
    const versions = await Versions.of(event.ref);
    const [live, old] = await Promise.all([versions.bodyOf(versions.live), versions.bodyOf(event)]);
    if (target !== event) return;
    part('rollback-diff').replaceChildren(diffOf(live, old));
    confirm.disabled = false;
  } catch (error) {
    say('rollback-refusal', messageOf(error));
  }
}

part('rollback-cancel').addEventListener('click', closeRollback);
part('rollback-form').addEventListener('submit', async (submission) => {
  submission.preventDefault();
  if (!target) return;
  const { ref, version } = target;
  confirm.disabled = true;
  try {
    await post(`${pathOf(ref)}/rollback`, { toVersion: version, message: message.value.trim() || undefined });
    dialog.close();
    location.hash = addressOf(ref);
  } catch (error) {
    say('rollback-refusal', messageOf(error));
  } finally {
    confirm.disabled = false;
  }
});
