// What ran, how it ended, how far the figures can be trusted, and where the time went.

import { briefOf, cpuTypes, data, factsOf, functionOf, hostOf, processors, waitTypes } from 'flyrec/data';
import { byId, element, emptyNote, span, table } from 'flyrec/dom';
import { showCallers } from 'flyrec/flame';
import * as format from 'flyrec/format';
import { hottestTable } from 'flyrec/functions';
import { showMeanwhile } from 'flyrec/meanwhile';
import { command, commandName, labelOf, processes, recordedCount, threadLabel } from 'flyrec/processes';
import { framesOf, profileOf, sum } from 'flyrec/profile';
import { triggerNotes } from 'flyrec/triggers';
import { eachRow, eventAt, hasRange, isNarrowed, listedEvents, onView, totalOf, view } from 'flyrec/view';

const ROWS = 7;
const lastFact = (name) => factsOf(name).at(-1);

function showProgram() {
  const process = command.first;
  const [jvm] = factsOf('jdk.JVMInformation');
  const name = commandName || data.title;
  const pid = process ? command.pid : jvm?.pid;
  const system = lastFact('jdk.OSInformation')?.osVersion ?? '';
  document.title = `${name} · flyrec report`;
  byId('program').textContent = name;
  byId('command').textContent = process?.commandLine
    ?? [jvm?.jvmArguments, jvm?.javaArguments].filter(Boolean).join(' ');
  byId('setting').textContent = [
    data.title,
    pid && `pid ${pid}`,
    recordedCount > 1 && `${format.count(recordedCount)} processes`,
    jvm?.jvmVersion?.split(' for ')[0],
    /(?:DISTRIB_DESCRIPTION|PRETTY_NAME)="(.*)"/.exec(system)?.[1] ?? system.split('\n')[0].slice(0, 80),
    processors && format.counted(processors, 'processor'),
    data.baselineTitle && `compared with ${data.baselineTitle}`,
  ].filter(Boolean).join(' · ');
}

// A button that shows the stack of a process's crash; plain text if the selection has left that out.
function crashLink({ pid }, text) {
  const type = data.types.find(({ name }) => name === 'flyrec.Crash');
  const row = type?.thread.findIndex((thread) => data.threads[thread].process === pid) ?? -1;
  if (row < 0) return text;
  const onclick = () => showMeanwhile(eventAt(type, row));
  return element('button', { className: 'link crash', title: 'Show the stack', onclick }, text);
}

const crashedChildren = processes.filter((process) => process.hasCrashed && process !== command);
const killedChildren = processes.filter((process) => process.signal && !process.hasCrashed && process !== command);

// A tile is [figure, remark, class].
function ending() {
  const { hasCrashed, signal, status } = command;
  const shutdown = lastFact('jdk.Shutdown');
  // A child's crash leaves a reason for a dump too.
  const dump = factsOf('jdk.DumpReason').findLast(({ reason }) => reason !== 'Crash' || !crashedChildren.length);
  if (hasCrashed) return [crashLink(command, 'Crashed'), signal, 'bad'];
  if (signal) return ['Killed', `by ${signal}`, 'bad'];
  if (status !== undefined) return ['Exited', `with status ${status}`, status ? 'bad' : 'good'];
  if (dump) return ['Dumped', dump.reason, /crash|memory/i.test(dump.reason) ? 'bad' : ''];
  if (shutdown) return ['Shut down', shutdown.reason];
  return ['Not recorded', 'it may have run on'];
}

// A load is the mean since the one before.
function usedByLoad() {
  return data.loads.reduce((used, { since, time, share }) => (
    used + Math.max(Math.min(time, view.to) - Math.max(since, view.from, 0), 0) * share * processors), 0);
}

function cpuTile() {
  const { count, time } = totalOf(cpuTypes, view);
  const figure = count ? `${cpuTypes.some((type) => type.isEstimated) ? '≈ ' : ''}${format.time(time)}` : 'None';
  const samples = format.counted(count, 'sample');
  if (data.selection || view.threads) return [figure, samples];
  if (data.used && !hasRange()) return [figure, `${format.percent(time, data.used)} of ${format.time(data.used)} used`];
  const used = data.used ? 0 : usedByLoad();
  return [figure, used ? `of about ${format.time(used)} used` : samples];
}

function lossTile() {
  const losses = [
    data.lostSamples && format.counted(data.lostSamples, 'sample'),
    data.lostBytes && `${format.bytes(data.lostBytes)} of events`,
    data.damagedPlaces && format.counted(data.damagedPlaces, 'damaged place'),
  ].filter(Boolean);
  if (!losses.length) return ['Nothing', 'no loss is on record', 'good'];
  return [losses[0], losses.length > 1 ? `and ${losses.slice(1).join(', ')}` : 'in the whole recording', 'bad'];
}

// All the time of `flyrec view waits`, and its two largest kinds.
function waitingTile() {
  const times = data.states.map(() => 0);
  for (const type of data.types.filter(({ isWall }) => isWall)) {
    eachRow(type, view, (row, time) => { times[type.state[row]] += time; });
  }
  const kinds = data.states.map((name, state) => ({ name, time: times[state] }))
    .filter(({ name, time }) => name && name !== 'CPU' && time).sort((a, b) => b.time - a.time);
  if (!kinds.length) return ['None', 'no wait is on record'];
  return [format.time(sum(kinds, 'time')), kinds.slice(0, 2).map(({ name, time }) => `${name} ${format.time(time)}`).join(', ')];
}

function showTiles() {
  const whole = format.time(data.end - data.begin);
  const tiles = {
    Duration: hasRange() ? [format.time(view.to - view.from), `of ${whole}`]
      : [whole, format.date(data.origin + data.begin, data.zoneSeconds)],
    Ending: ending(),
    'CPU sampled': cpuTile(),
    Waiting: waitingTile(),
    Lost: lossTile(),
  };
  byId('tiles').replaceChildren(...Object.entries(tiles).map(([name, [figure, remark, mood = '']]) => element('div', {},
    element('dt', {}, name),
    element('dd', { className: `figure ${mood}` }, figure),
    element('dd', { className: 'quiet' }, remark))));
}

function showNotes() {
  const holder = data.selection ? 'selection' : 'recording';
  const notices = factsOf('flyrec.Notice');
  const unlisted = (data.factCounts['flyrec.Notice'] ?? 0) - notices.length;
  const merged = [...data.types, ...data.baselineTypes].filter((type) => type.mergedWithin);
  const notes = [
    ...triggerNotes(ROWS),
    !data.types.length && `This ${holder} has no events.`,
    data.types.length && !cpuTypes.length && `This ${holder} has no CPU samples.`,
    data.selection && `Made with ${data.selection}`,
    ...crashedChildren.slice(0, ROWS).map((child) => (
      span('', 'The child ', crashLink(child, `${labelOf(child)} crashed`), ` with ${child.signal}.`))),
    crashedChildren.length > ROWS && `${format.count(crashedChildren.length - ROWS)} more crashed; Events lists them.`,
    ...killedChildren.slice(0, ROWS).map((child) => `The child ${labelOf(child)} was killed by ${child.signal}.`),
    killedChildren.length > ROWS && `${format.count(killedChildren.length - ROWS)} more were killed.`,
    ...notices.map(({ message }) => `The recorder says: ${message}`),
    ...factsOf('flyrec.Module').map(({ name, problem }) => `${name} has no function names: ${problem}`),
    unlisted && `The recorder left ${format.count(unlisted)} more notices; flyrec print shows them.`,
    ...merged.map((type) => `Thinned out: similar events of ${type.name}${type.inBaseline ? ' in the baseline' : ''} `
      + `are merged within ${format.time(type.mergedWithin)}. Totals are exact; stacks and percentiles are estimates.`),
    ...data.excesses.map((words) => `Thinned out: there are too many ${words}.`),
    data.thinnedStacks && `Thinned out: the ${format.count(data.thinnedStacks)} lightest stacks have [thinned] `
      + 'for some of their callers. Totals and self times are not changed by that.',
  ];
  byId('notes').replaceChildren(...notes.filter(Boolean).map((note) => element('li', {}, note)));
}

function showHottest() {
  const paths = profileOf(cpuTypes, 'time', view);
  byId('hottest').replaceChildren(paths.length
    ? hottestTable(paths, ROWS, ({ number }) => showCallers(number))
    : emptyNote(`No CPU samples${isNarrowed() ? ' in this part' : ''}.`));
}

// The runtime's own frames say little about who waited.
function waiterOf({ node }) {
  const frames = framesOf(node);
  const at = frames.findLastIndex((frame) => !/^(java|jdk|sun)[./]/.test(data.functions[functionOf(frame)].owner));
  const callers = at < 0 ? frames : frames.slice(0, at + 1);
  return briefOf(functionOf(callers.at(-1)), hostOf(callers));
}

// One for each kind and waiter, or else a thread that idles would fill the table.
function longestWaits() {
  const waits = new Map();
  for (const wait of listedEvents(waitTypes, view)) {
    const key = `${wait.type.name} ${waiterOf(wait)}`;
    if (!waits.has(key)) waits.set(key, wait);
  }
  return [...waits.values()].slice(0, ROWS);
}

function showLongest() {
  const waits = longestWaits();
  const none = totalOf(waitTypes, view).count ? 'The waits in this part are too short to be listed.'
    : `No waits were recorded${isNarrowed() ? ' in this part' : ''} as events. The flame graph has the wall clock.`;
  byId('longest').replaceChildren(waits.length ? table([
    ['Wait', '', ({ type }) => span(`key ${type.wait}`, type.label || type.name)],
    ['In', 'wide code', waiterOf],
    ['Thread', 'wide optional', ({ thread }) => threadLabel(thread)],
    ['Longest', 'number', ({ time }) => format.time(time)],
  ], waits, showMeanwhile) : emptyNote(none));
}

export function startOverview() {
  showProgram();
  showNotes();
  [showTiles, showHottest, showLongest].forEach(onView);
}
