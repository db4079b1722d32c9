// What a dump was written for.

import { listOf } from 'flyrec/address';
import { data } from 'flyrec/data';
import { element, span } from 'flyrec/dom';
import { showMeanwhile } from 'flyrec/meanwhile';
import { eventAt } from 'flyrec/view';

const SECOND = 1e9;
const SAME_MOMENT = 2000; // Starts are rounded to microseconds.

const triggerType = data.types.find(({ name }) => name === 'flyrec.DumpTrigger');
const triggers = (triggerType?.listed ?? []).map((_, row) => eventAt(triggerType, row)).sort((a, b) => a.start - b.start);

// The event that fired it, if the page has that.
function eventOf(trigger) {
  for (const type of data.types.filter((each) => each !== triggerType && !each.isSample)) {
    const row = type.start.findIndex((start, at) => type.count[at] === 1 && type.thread[at]
      && Math.abs(start - trigger.start) <= SAME_MOMENT && Math.abs(type.time[at] - trigger.time) <= SAME_MOMENT);
    if (row >= 0) return { ...eventAt(type, row), fields: type.listed[row] ?? trigger.fields };
  }
  return trigger;
}

export const triggerNotes = (most) => triggers.slice(0, most).map((trigger) => {
  const { cause, trigger: rule, count, traceId, remark } = trigger.fields;
  const onclick = () => showMeanwhile(eventOf(trigger));
  return span('', 'Dumped because ', element('button', { className: 'link crash', title: 'Show it', onclick }, cause),
    ` (${rule}${count === '1' ? '' : `, the first of ${count}`})${traceId ? `, in trace ${traceId}` : ''}`,
    remark ? `; ${remark}.` : '.');
});

// An address that names nothing opens at the first trigger. A moment gets the second before it.
export function addressTrigger() {
  if (location.hash || !triggers.length) return;
  const [{ start, time }] = triggers;
  const range = time ? [start - time / 10, start + time * 1.1] : [start - SECOND, start + SECOND / 10];
  history.replaceState(null, '', `#range=${listOf(range.map(Math.round))}`);
}
