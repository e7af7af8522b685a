// A link to Redis that can also tamper with the messages that a subscriber is sent.
import { Link } from './link.mjs';

/** Where the RESP value that starts at `at` ends, or Infinity if it has not all come. */
function endOf(text, at) {
  const lineEnd = text.indexOf('\r\n', at);
  if (lineEnd < 0) return Infinity;
  const size = Number(text.slice(at + 1, lineEnd));
  let end = lineEnd + 2;
  if (text[at] === '$' && size >= 0) end += size + 2;
  for (let member = 0; '*>'.includes(text[at]) && member < size && end < Infinity; member++) end = endOf(text, end);
  return end <= text.length ? end : Infinity;
}

const message = /^([*>]3\r\n\$7\r\nmessage\r\n\$\d+\r\n[^\r]*\r\n)\$\d+\r\n([^]*)\r\n$/;

export class BusLink extends Link {
  #tamper = null;

  /** Each message is replaced by the list that `tamper` gives for it. Texts have one character for each byte. */
  tamper(tamper) {
    this.#tamper = tamper;
    return () => (this.#tamper = null);
  }

  replyHandler(send) {
    let unread = '';
    return (chunk) => {
      unread += chunk.toString('latin1');
      for (let end; (end = endOf(unread, 0)) < Infinity; unread = unread.slice(end)) {
        const text = this.#pass(unread.slice(0, end));
        if (text) send(Buffer.from(text, 'latin1'));
      }
    };
  }

  #pass(frame) {
    const [, head, payload] = (this.#tamper && frame.match(message)) ?? [];
    if (!head) return frame;
    const payloads = this.#tamper(payload);
    if (payloads.length > 0) this.hits++;
    return payloads.map((text) => `${head}$${text.length}\r\n${text}\r\n`).join('');
  }
}
