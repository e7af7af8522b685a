// The dialog that confirms an act on a task or a run.
import { messageOf } from './api.js';
import { control, part, say } from './dom.js';

const dialog = control('confirm', HTMLDialogElement);
const button = control('confirm-act', HTMLButtonElement);

/** @type {(() => Promise<unknown>) | null} */
let pending = null;

export const closeConfirm = () => dialog.close();

/**
 * The dialog stays open, with the reason, if `act` throws.
 * @param {{ question: string, detail: string, verb: string, isDangerous?: boolean }} words
 * @param {() => Promise<unknown>} act
 */
export function askToConfirm({ question, detail, verb, isDangerous }, act) {
  pending = act;
  say('confirm-title', question);
  say('confirm-detail', detail);
  say('confirm-refusal', '');
  button.textContent = verb;
  button.className = isDangerous ? 'danger' : 'primary';
  dialog.showModal();
}

part('confirm-back').addEventListener('click', closeConfirm);
part('confirm-form').addEventListener('submit', async (submission) => {
  submission.preventDefault();
  button.disabled = true;
  try {
    await pending?.();
    dialog.close();
  } catch (error) {
    say('confirm-refusal', messageOf(error));
  } finally {
    button.disabled = false;
  }
});
