// What lets someone who cannot read SQL judge an answer.

import { h } from "./dom.js";

const percent = ({ confidence }) => `${Math.round(confidence * 100)}%`;

export function doubtText(answer) {
  return answer.confident === false && `sqlparley is not sure of this answer: about ${percent(answer)} likely to be right.`;
}

/** `take` is the button that takes the rival reading. */
export function doubtNotice(answer, take) {
  const text = doubtText(answer);
  const offer = answer.rival && [h("p", {}, "You may have meant: ", answer.rival.account), take];
  return text && h("div.doubt.notice.warn", {}, h("b", {}, text), offer);
}

export function accountLine(answer) {
  const mark = answer.confident && h("span.tag", { title: `About ${percent(answer)} likely` }, "✓ Probably right");
  return (answer.account || mark) && h("p.account", {}, answer.account, " ", mark);
}
