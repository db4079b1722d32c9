// Run by tests/e2e/report.bats, in a folder that holds its recordings, with $FLYREC set.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { after, afterEach, test } from 'node:test';
import { launch, visit } from './browser.mjs';
import { Recording, seededRandom } from './recording.mjs';

const MS = 1e6;
const ROW = 18;
const WIDE = { width: 1280, height: 1800 };

const browser = await launch();
const page = await browser.newPage({ viewport: WIDE });
const complaints = [];
page.on('pageerror', (error) => complaints.push(error.message));
page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
page.on('request', (request) => /^(file|data):/.test(request.url()) || complaints.push(request.url()));
after(() => browser.close());
afterEach(() => assert.deepEqual(complaints.splice(0), []));

const flyrec = (...words) => execFileSync(process.env.FLYREC, words, { encoding: 'utf8' });
const tidy = (text) => text.replace(/\s+/g, ' ').trim();
const textOf = async (selector) => tidy(await page.innerText(selector));
const rowsOf = async (selector) => (await page.locator(`${selector} tbody tr`).allInnerTexts()).map(tidy);
const native = (...methods) => methods.map((method) => ['app', method]);

async function shows(selector, ...parts) {
  const text = await textOf(selector);
  for (const part of parts) assert.ok(text.includes(part), `${selector} lacks "${part}": ${text}`);
}

async function open(file, ...options) {
  flyrec('report', '-o', 'page.html', ...options, file);
  await visit(page, 'page.html');
}

function save(file, duration, fill) {
  const recording = new Recording(duration);
  fill(recording);
  writeFileSync(file, recording.finish());
  return file;
}

function sample(recording, thread, frames, fromMs, count) {
  const stack = recording.stack(frames);
  for (let at = 0; at < count; at++) {
    recording.emit('jdk.CPUTimeSample', (fromMs + 5 + 10 * at) * MS, thread, stack, { samplingPeriod: 10 * MS });
  }
}

// Ten seconds. The first half parses for 3 s, and the second renders for 1 s.
const SHOP = save('shop.jfr', 10000 * MS, (recording) => {
  const [front, back] = [recording.thread('front', 1), recording.thread('back', 2)];
  sample(recording, front, native('main', 'parse', 'copy'), 0, 200);
  sample(recording, front, native('main', 'parse'), 2000, 100);
  sample(recording, back, native('main', 'render', 'copy'), 7000, 100);
  recording.emit('jdk.JavaMonitorEnter', 8000 * MS, back, recording.stack(native('main', 'lock_cart')), { duration: 500 * MS });
  const serve = recording.stack(native('main', 'serve'));
  recording.emit('shop.Request', 7500 * MS, back, serve, { duration: 2000 * MS, path: '/slow' });
  for (let ms = 1; ms < 100; ms++) recording.emit('shop.Request', ms * MS, front, serve, { duration: ms * MS, path: '/tea' });
  recording.emit('flyrec.Notice', 0, 0, 0, { message: 'no perf events' });
  recording.emit('jdk.DataLoss', 0, 0, 0, { amount: 2048 });
  recording.emit('flyrec.CPUTimeUsage', 0, 0, 0, { used: 5000 * MS, recorder: 100 * MS });
  recording.emit('flyrec.Exit', 0, 0, 0, { status: 3n, signal: 0n });
});

function started(recording, pid, commandLine, executable = '') {
  const id = BigInt(pid);
  recording.emit('flyrec.Process', 0, 0, 0, { pid: id, commandLine, executable, processStartTime: id, processId: id });
}

function waited(recording, thread, frames, fromMs, ms, systemCall, state = 'STATE_SLEEPING') {
  recording.emit('flyrec.WaitSample', fromMs * MS, thread, recording.stack(frames),
    { state, weight: ms * MS, timeSpan: ms * MS, systemCall });
}

// A server and two children of the same name. The second crashes, and is too brief to have its load measured.
const FAMILY = save('family.jfr', 10000 * MS, (recording) => {
  const [parent, saver, helper, crasher] = [[10, 10], [11, 11], [13, 11], [12, 12]]
    .map(([id, pid]) => recording.thread('server', id, pid));
  for (const pid of [12, 11]) started(recording, pid, `server: save ${pid}`);
  started(recording, 10, './my app/server --port 1', '/srv/my app/server');
  recording.emit('jdk.CPUInformation', 0, 0, 0, { hwThreads: 4n });
  for (let second = 1; second <= 10; second++) {
    for (const [processId, share, late] of [[11n, 0.25, 0], [10n, 0, 1]]) {
      const time = second * 1000 * MS - late;
      recording.emit('jdk.CPULoad', time, 0, 0, { jvmUser: { share }, machineTotal: { share: 0.75 }, processId });
      recording.emit('jdk.ResidentSetSize', time, 0, 0, { size: BigInt(second * 2 ** 20) * (processId - 9n), processId });
    }
  }
  sample(recording, saver, native('main', 'save'), 0, 1000);
  sample(recording, helper, native('main', 'flush'), 0, 10);
  sample(recording, crasher, native('main', 'pack'), 4000, 200);
  waited(recording, parent, native('main', 'reap'), 0, 6000, 'wait4');
  waited(recording, parent, native('main', 'commit'), 6000, 3000, 'fsync');
  waited(recording, parent, native('main', 'serve'), 9000, 1000, '', 'STATE_RUNNABLE');
  recording.emit('flyrec.Crash', 6000 * MS, crasher, recording.stack(native('main', 'overrun')),
    { signal: 'SIGSEGV', number: 11n });
  recording.emit('jdk.DumpReason', 6000 * MS, 0, 0, { reason: 'Crash' });
  recording.emit('flyrec.Exit', 10000 * MS, 0, 0, { status: 0n, signal: 0n, processId: 10n });
});

const laneNames = async () => (await page.locator('#lane-names .name').allInnerTexts()).map(tidy);
const chooseLane = (text) => page.click(`#lane-names .name:has-text("${text}")`);

// `y` is from the top of the plot.
async function pointAt(share, y) {
  const { width } = await page.locator('#plot').boundingBox();
  await page.hover('#plot', { position: { x: share * width, y } });
}

async function drag(from, to) {
  const { x, y, width } = await page.locator('#plot').boundingBox();
  await page.mouse.move(x + from * width, y + 40);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 40, { steps: 2 });
  await page.mouse.up();
}

async function clickFrame(depth, share) {
  const { width } = await page.locator('#graph canvas').boundingBox();
  await page.click('#graph canvas', { position: { x: share * width, y: (depth + 0.5) * ROW } });
}

async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

const pixelAt = (depth) => page.$eval('#graph canvas',
  (canvas, y) => canvas.getContext('2d').getImageData(canvas.width - 9, y, 1, 1).data.slice(0, 3).join(), depth * ROW + 3);

test('the overview and the events give the true figures', async () => {
  await open(SHOP);
  await shows('#tiles', 'Duration 10 s', 'Exited with status 3', '4 s 80.0% of 5 s used', 'Waiting 500 ms', '2 KiB of events');
  await shows('#notes', 'no perf events');
  assert.deepEqual(await rowsOf('#hottest'), ['copy app 75.0% 3 s 75.0%', 'parse app 25.0% 1 s 75.0%']);
  assert.deepEqual(await rowsOf('#longest'), ['jdk.JavaMonitorEnter lock_cart back 500 ms']);
  assert.equal((await rowsOf('#types'))[0], 'shop.Request 100 6.95 s 50 ms 90 ms 99 ms 2 s');
});

test('tables show an inlined function with each host, and shorten template arguments', async () => {
  const inlined = (method) => ['app', method, 'Inlined', 0x100]; // As symbolize writes it.
  const at = inlined('std::vector<std::pair<const char*, int> >::at');
  await open(save('inlined.jfr', 1000 * MS, (recording) => {
    const thread = recording.thread('main', 1);
    sample(recording, thread, [...native('main', 'parse'), inlined('peek'), at], 0, 30);
    sample(recording, thread, [...native('main', 'render'), at], 300, 10);
    sample(recording, thread, [...native('main', 'render'), at, ...native('fail')], 400, 20);
  }));
  assert.deepEqual(await rowsOf('#hottest'), ['std::vector<...>::at in parse app 50.0% 300 ms 50.0%',
    'fail app 33.3% 200 ms 33.3%', 'std::vector<...>::at in render app 16.7% 100 ms 50.0%']);
});

test('the page has the figures of the terminal', async () => {
  const script = (method) => ['[guest]', method, 'JIT compiled'];
  const file = save('mixed.jfr', 10000 * MS, (recording) => {
    const [main, late] = [recording.thread('main', 1), recording.thread('late', 2)];
    const route = [...native('main', 'eval'), script('route')];
    sample(recording, main, [...route, ...native('eval'), script('parse'), ...native('copy')], 0, 30);
    sample(recording, main, route, 300, 15);
    sample(recording, main, native('main', 'copy'), 450, 5);
    waited(recording, main, native('main', 'commit'), 1000, 3000, 'fsync');
    // The samples of `main` have missed the 2 s of its wait that they cover.
    for (const thread of [main, late]) {
      recording.emit('jdk.JavaMonitorEnter', 2000 * MS, thread, recording.stack(native('main', 'lock_cart')),
        { duration: 3500 * MS });
    }
  });
  await open(file);
  const rows = flyrec('view', '--json', 'functions', file).trim().split('\n').map(JSON.parse).filter((row) => row.Self);
  const percent = (share) => `${share.toFixed(1)}%`;
  assert.deepEqual((await rowsOf('#hottest')).map((row) => row.replace(/ \S+ (\S+%) .* (\S+%)$/, ' $1 $2')),
    rows.map((row) => `${row.Function} ${percent(row['Self %'])} ${percent(row['Total %'])}`));
  assert.match(flyrec('view', 'waits', file), /lock 7.00 s, disk 960 ms/);
  await shows('#tiles', 'Waiting 7.96 s lock 7 s, disk 960 ms');
});

test('a baseline matches functions by name alone, as diff does', async () => {
  const run = (file, owner) => save(file, 1000 * MS, (recording) => (
    sample(recording, recording.thread('main', 1), [[owner, 'work']], 0, 50)));
  await open(run('new.jfr', 'app-2'), '--baseline', run('old.jfr', 'app-1'));
  assert.deepEqual([await rowsOf('#grew'), await rowsOf('#shrank')], [[], []]);
});

test('a drag or a thread narrows everything, and a chip widens it again', async () => {
  await open(SHOP);
  await drag(0.9, 0.5);
  assert.deepEqual(await rowsOf('#hottest'), ['copy app 100.0% 1 s 100.0%']);
  await shows('#flame-total', '1 s in all');
  await shows('#types', 'shop.Request 1 1.5 s 2 s');
  await page.click('#chips button');
  await shows('#flame-total', '4 s in all');
  await page.click('#lane-names button:has-text("front")');
  await shows('#flame-total', '3 s in all');
  await shows('#longest', 'No waits were recorded in this part');
});

test('the flame graph zooms, searches, and shows callers, callees and other events', async () => {
  await open(SHOP);
  await clickFrame(2, 0.9);
  await shows('#frame', 'render · 1 s, 25.0%');
  await clickFrame(3, 0.1);
  await shows('#frame', 'copy · 1 s, 25.0%');
  await page.click('button[value=callers]');
  await shows('#flame-total', 'Callers of copy: 3 s of 4 s');
  await clickFrame(2, 0.1);
  await shows('#frame', 'parse · 2 s, 50.0%');
  await page.click('button[value=callees]');
  await shows('#flame-total', 'Callees of parse: 3 s of 4 s');
  await page.click('button[value=all]');
  await page.fill('#search', 'P');
  await shows('#matched', '100.0% (4 s)');
  await page.fill('#search', 'rend');
  await shows('#matched', '25.0% (1 s)');
  await page.selectOption('#source', 'Waiting time');
  await shows('#flame-total', '500 ms in all');
  await page.selectOption('#source', 'shop.Request, count');
  await shows('#flame-total', '100 in all');
});

test('a slow event shows what its thread did meanwhile', async () => {
  await open(SHOP);
  await page.click('#listed tr:has-text("/slow")');
  await shows('dialog', 'shop.Request, 2 s', 'on the CPU: 500 ms', 'jdk.JavaMonitorEnter 1 500 ms', 'serve app main app');
  await page.click('text=Narrow the page to it');
  await shows('#chips', '7.50 s to 9.50 s', 'back');
});

test('keys work the timeline, the flame graph and the tables', async () => {
  await open(SHOP);
  await page.focus('#plot');
  await press('+', 'ArrowRight');
  await shows('#chips', '5.00 s to 10.00 s');
  await press('Escape', '/', 'c', 'o');
  await shows('#matched', '75.0%');
  await page.focus('#graph');
  await press('ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
  await shows('#frame', 'render');
  await page.focus('#longest button');
  await press('Enter');
  await shows('dialog', 'lock_cart');
});

test('kinds of frame have their colours, in light and dark, and a narrow window holds the page', async () => {
  const frames = [['app', 'start'], ['libc.so.6', 'write'], ['a/B', 'slow', 'Interpreted'], ['a/B', 'fast', 'JIT compiled'],
    ['a/B', 'tiny', 'Inlined'], ['[guest]', 'script', 'JIT compiled'], ['', 'sys_write', 'Kernel']];
  await open(save('kinds.jfr', 100 * MS, (recording) => sample(recording, recording.thread('main', 1), frames, 0, 5)));
  await shows('#flame-legend', 'native native library JIT inlined interpreted guest kernel');
  const colours = () => Promise.all(frames.map((_, at) => pixelAt(at + 1)));
  const light = await colours();
  await page.click('#theme');
  assert.equal(new Set([...light, ...await colours()]).size, 2 * frames.length);
  await page.setViewportSize({ width: 360, height: 700 });
  await open(SHOP);
  assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'));
  await page.setViewportSize(WIDE);
});

test('a baseline shows what grew, and what shrank or vanished', async () => {
  const old = save('old.jfr', 5000 * MS, (recording) => {
    sample(recording, recording.thread('front', 9), native('main', 'parse', 'copy'), 0, 100);
    sample(recording, recording.thread('front', 9), native('main', 'gone'), 1000, 100);
  });
  await open(SHOP, '--baseline', old);
  assert.deepEqual(await rowsOf('#grew'), ['copy app 1 s 50.0% 3 s 75.0% +2 s', 'parse app 0 0.0% 1 s 25.0% +1 s']);
  assert.deepEqual(await rowsOf('#shrank'), ['gone app 1 s 50.0% 0 0.0% −1 s']);
  await shows('#flame-total', '4 s in all (baseline: 2 s)');
  await page.fill('#filter', 'copy');
  await shows('#grew tbody', 'parse app 1 s 50.0% 3 s 75.0% +2 s', 'render app');
  await page.fill('#filter', '');
  await page.click('#grew tr:has-text("copy")');
  await shows('#flame-total', 'Callers of copy');
  await page.click('#shrank button');
  await shows('#flame-empty', 'No CPU samples of gone. The baseline has 1 s.');
});

test('a function grows by its time, whatever its share does, and noise is marked', async () => {
  const run = (file, counts) => save(file, 10000 * MS, (recording) => Object.entries(counts)
    .forEach(([name, count]) => sample(recording, recording.thread('main', 1), native(name), 0, count)));
  // From 100 samples, 147 is the last within three standard deviations.
  const old = run('old.jfr', { much: 200, over: 100, under: 100 });
  await open(run('new.jfr', { much: 705, over: 148, under: 147 }), '--baseline', old);
  assert.deepEqual(await rowsOf('#grew'), ['much app 2 s 50.0% 7.05 s 70.5% +5.05 s', 'over app 1 s 25.0% 1.48 s 14.8% +480 ms',
    'under app 1 s 25.0% 1.47 s 14.7% +470 ms, within noise']);
  assert.deepEqual(await rowsOf('#shrank'), []);
});

test('lanes are grouped by process, and several can be chosen', async () => {
  await open(FAMILY);
  assert.deepEqual(await laneNames(),
    ['server: save 11 11', 'server 11', 'server 13', 'server: save 12 12', 'server --port 1 10']);
  await chooseLane('save 12');
  await shows('#flame-total', '2 s in all');
  await chooseLane('save 11');
  await shows('#flame-total', '12.1 s in all');
  await shows('#chips', 'server (pid 11)', 'server (pid 12)');
  await page.focus('#chips button');
  await press('Enter');
  assert.equal(await textOf(':focus'), 'server (pid 12) ✕');
  await press('Enter');
  assert.equal(await page.getAttribute(':focus', 'id'), 'plot');
});

test('a build of 500 processes has a lane for each program, and keeps its axis in sight', async () => {
  await open(save('build.jfr', 10000 * MS, (recording) => {
    for (let pid = 1; pid <= 500; pid++) {
      const name = pid % 5 ? 'cc1' : 'as';
      started(recording, pid, `/usr/bin/${name} file${pid}.c`);
      sample(recording, recording.thread(name, pid, pid), native(name), 19 * pid, 2);
    }
  }));
  assert.deepEqual(await laneNames(), ['cc1 × 400', 'as × 100']);
  await chooseLane('× 100');
  await shows('#flame-total', '2 s in all');
  await page.click('#lane-names button.fold');
  assert.equal((await laneNames()).length, 402);
  await page.locator('#lane-names .name').last().scrollIntoViewIfNeeded();
  const { x, y } = await page.locator('#axis canvas').boundingBox();
  assert.equal(await page.evaluate(`document.elementFromPoint(${x + 5}, ${y + 5}).parentElement.id`), 'axis');
  await page.fill('#lane-search', 'file77.c');
  assert.deepEqual(await laneNames(), ['cc1 file77.c 77']);
});

test("the title and the ending are the command's, and a child's crash is the child's", async () => {
  await open(FAMILY);
  assert.equal(await textOf('#program'), 'server');
  await shows('#command', './my app/server --port 1');
  await shows('#tiles', 'Exited with status 0');
  await shows('#notes', 'The child server (pid 12) crashed with SIGSEGV.');
  await page.click('#notes button');
  await shows('dialog', 'overrun');
  await open(save('killed.jfr', MS, (recording) => recording.emit('flyrec.Exit', 0, 0, 0, { status: 0n, signal: 9n })));
  await shows('#tiles', 'Killed by SIGKILL');
});

test('the load and the memory add the processes up', async () => {
  await open(FAMILY);
  await pointAt(0.25, 30);
  await shows('#tip', '1.00 processors used', 'machine 75.0% busy');
  await pointAt(0.55, 30);
  await shows('#tip', '2.00 processors used');
  await pointAt(0.55, 80);
  await shows('#tip', '15 MiB resident', 'most in server (pid 11): 10 MiB');
  await shows('#lane-names', 'Resident memory');
});

test('a short child counts in the load and the memory while it lives, and its kill is told', async () => {
  await open(save('short.jfr', 10000 * MS, (recording) => {
    recording.emit('jdk.CPUInformation', 0, 0, 0, { hwThreads: 4n });
    for (const [pid, ms] of [[10n, 0], [11n, 4000]]) {
      recording.emit('flyrec.Process', 0, 0, 0, { pid, commandLine: 'gzip', processStartTime: { ticks: ms * MS } });
    }
    for (let ms = 0; ms < 10000; ms += 1000) {
      recording.emit('jdk.ResidentSetSize', ms * MS, 0, 0, { size: 2n ** 20n, processId: 10n });
    }
    recording.emit('flyrec.ChildEnd', 6000 * MS, 0, 0,
      { pid: 11n, signal: 9n, userTime: 1000 * MS, peakResidentSize: 2n ** 22n });
  }));
  await shows('#notes', 'The child gzip (pid 11) was killed by SIGKILL.');
  const tips = [[0.5, 30, '0.50 processors used'], [0.5, 80, '5 MiB resident'], [0.65, 80, '1 MiB resident']];
  for (const [share, y, words] of tips) {
    await pointAt(share, y);
    await shows('#tip', words);
  }
});

test('GC pauses have a lane, where there are any', async () => {
  await open(save('pauses.jfr', 1000 * MS, (recording) => {
    recording.emit('jdk.GCPhasePause', 200 * MS, recording.thread('VM Thread', 2), 0, { duration: 100 * MS });
    sample(recording, recording.thread('GC Thread#0', 3), native('main', 'sweep'), 200, 10);
  }));
  await shows('#lane-names', 'GC pauses 0 to 100 ms');
  await pointAt(0.25, 80);
  await shows('#tip', '1 GC pause, 100 ms');
  await pointAt(0.6, 80);
  assert.doesNotMatch(await textOf('#tip'), /GC pause/);
  await open(FAMILY);
  assert.doesNotMatch(await textOf('#lane-names'), /GC pauses/);
});

test('lanes show states, and the flame graph the wall clock', async () => {
  await open(FAMILY);
  for (const [share, state] of [[0.3, 'idle'], [0.7, 'disk'], [0.95, 'run queue']]) {
    await pointAt(share, 2 * 52 + 4.5 * 22);
    await shows('#tip', 'pid 10', `${state} 100.0%`);
  }
  await page.selectOption('#source', 'Wall clock');
  await shows('#flame-total', '22.1 s in all');
  await page.selectOption('#source', 'Wall clock: disk');
  await shows('#flame-total', '3 s in all');
  await drag(0.5, 0.75);
  await shows('#flame-total', '1.5 s in all');
  await open(FAMILY, '--begin', '+7s');
  await page.selectOption('#source', 'Wall clock: disk');
  await shows('#flame-total', '2 s in all');
});

test('native blocks have flame graphs of allocated and of live bytes', async () => {
  await open('maps.jfr');
  await page.selectOption('#source', 'Allocated bytes');
  assert.match(await textOf('#flame-total'), /\b4[1-3](\.\d+)? MiB in all/);
  await page.selectOption('#source', 'Live bytes');
  assert.match(await textOf('#flame-total'), /\b2[4-6](\.\d+)? MiB in all/);
});

test('a chosen function shows its lines', async () => {
  await open(save('lines.jfr', 1000 * MS, (recording) => {
    for (const [line, count] of [[7, 10], [9, 30]]) {
      sample(recording, recording.thread('main', 1), [['a/B', 'run', 'Interpreted', 0, line]], 0, count);
    }
  }));
  await page.click('#hottest button');
  assert.deepEqual(await rowsOf('#lines'), ['line 9 75.0% 300 ms', 'line 7 25.0% 100 ms']);
});

test('Back, Forward, a reload and a link bring back what was shown', async () => {
  const shown = async () => [...await Promise.all(['#chips', '#flame-total', '#frame', '#matched', '#timeline-zoom'].map(textOf)),
    ...await Promise.all(['#source', '#search', '#filter'].map((box) => page.inputValue(box)))];
  await open(SHOP);
  const states = [await shown()];
  for (const step of [() => drag(0.1, 0.9), () => page.click('#timeline-zoom'), () => chooseLane('front'),
    () => page.click('#hottest button'), () => clickFrame(2, 0.5), () => page.type('#search', 'pa*e '),
    () => page.type('#filter', 'main')]) {
    await step();
    assert.notDeepEqual(await shown(), states.at(-1));
    states.push(await shown());
  }
  await page.click('nav a:has-text("Events")');
  const link = page.url();
  for (const state of states.slice(0, -1).reverse()) {
    await page.goBack();
    assert.deepEqual(await shown(), state);
  }
  for (const state of states.slice(1)) {
    await page.goForward();
    assert.deepEqual(await shown(), state);
  }
  const garbled = `${link.split('#')[0]}#range=9_x&threads=99_-1&callers=1e9&zoom=0.5&show=%&timeline=0_1e300&events=y`;
  for (const [address, state] of [[link, states.at(-1)], [garbled, states[0]]]) {
    await page.goto(address);
    await page.reload();
    await page.waitForSelector('html[data-ready]');
    assert.deepEqual(await shown(), state);
  }
});

test('search takes stars and blanks, and a filter owns up to what it removed', async () => {
  await open(SHOP);
  await page.fill('#search', ' R*der ');
  await shows('#matched', '25.0% (1 s)');
  await page.fill('#search', 'render in main');
  await shows('#matched', '25.0% (1 s)');
  await page.fill('#filter', 'absent');
  await shows('#filter-problem', 'No function matches.');
  await page.fill('#filter', 'copy in parse');
  await page.click('#hottest button');
  await shows('#flame-empty', 'The filter removes copy.');
});

test('a narrowed range lists its own slowest events', async () => {
  await open(save('quick.jfr', 10000 * MS, (recording) => {
    const thread = recording.thread('main', 1);
    for (let ms = 0; ms < 10000; ms++) {
      recording.emit('shop.Request', ms * MS, thread, 0, { duration: ms < 3000 ? MS : 1000 + ms, path: `/${ms}/` });
    }
    recording.emit('shop.Request', 7000 * MS, thread, 0, { duration: MS / 2, path: '/odd' });
  }));
  await drag(0.6, 0.8);
  const rows = await rowsOf('#listed');
  assert.equal(rows.length, 200);
  assert.equal(rows[0], '7.000 s 500 µs main path = /odd');
});

test("the events open on the program's own, not on settings", async () => {
  await open(save('settings.jfr', MS, (recording) => {
    for (const name of ['jdk.ActiveSetting', 'jdk.ActiveSetting', 'shop.Start']) recording.emit(name, 0, 0, 0, {});
  }));
  assert.equal(await textOf('#listed-title'), 'shop.Start');
});

test("the recorder's own recording of a script whose child crashes", async () => {
  await open('script.jfr');
  await shows('#tiles', 'Exited with status 0');
  assert.match(await textOf('#notes'), /The child bash \(pid \d+\) crashed with SIGSEGV/);
  assert.ok((await laneNames()).some((name) => /^bash -c .* \d+$/.test(name)));
  await page.selectOption('#source', 'Wall clock: idle');
  await page.fill('#search', 'wait');
  assert.match(await textOf('#matched'), /Matched [1-9]/);
});

test('the filter box removes what --filter does', async () => {
  const frames = [['libssl.so.3', 'SSL_read'], ['app', 'log_line'], ['app', 'std::vector<int>::push_back'],
    ['app', '<alloc::Vec<T> as core::Drop>::drop'], ['app', 'a::operator<<'], ['app', 'stdx::sort(int)'],
    ['java/util/Map', 'get', 'Inlined'], ['app', 'log_flush']];
  const file = save('names.jfr', 100 * MS, (recording) => sample(recording, recording.thread('main', 1), frames, 0, 1));
  await open(file);
  for (const filter of ['log_*', ' ^log_* ; ^java.util.Map', 'libssl.so*;std', 'std::vector::push_back', 'alloc::Vec::drop',
    'core::Drop', 'a::operator<<;app::log_line', '*::sort', 'java.util.*::get', '*']) {
    const expected = flyrec('convert', '--to', 'collapsed', '--filter', filter, file).replace(/ 1\n$/, '').split(';');
    await page.fill('#filter', filter);
    const shown = await page.$eval('#graph', (graph, depth) => Array.from({ length: depth }, () => {
      graph.dispatchEvent(new globalThis.KeyboardEvent('keydown', { key: 'ArrowDown' }));
      return graph.nextElementSibling.textContent.split(' · ')[0];
    }), frames.length);
    assert.deepEqual([...new Set(shown)], expected, filter);
  }
  await page.fill('#filter', 'a,b');
  await shows('#filter-problem', "separated by ';'");
});

test('names and values stay text', async () => {
  const odd = '</script><!--<script><img src=x>&amp;"\'\\ü';
  await open(save('<b>.jfr', 100 * MS, (recording) => {
    const thread = recording.thread(odd, 1);
    sample(recording, thread, [[odd.replace('/', ''), odd]], 0, 5);
    recording.emit(odd, 0, thread, recording.stack(native(odd)), { duration: MS, [odd]: odd });
    recording.emit('flyrec.Process', 0, 0, 0, { commandLine: odd });
    recording.emit('flyrec.Notice', 0, 0, 0, { message: odd });
  }));
  await page.click('#listed button');
  for (const selector of ['#command', '#notes', '#hottest', '#lane-names', '#source', '#types', '#listed', 'dialog']) {
    await shows(selector, odd);
  }
  await shows('#setting', '<b>.jfr');
  assert.equal(await page.locator('img, b, body script').count(), 0);
});

test('a recording without samples, or without events, says so', async () => {
  await open(save('quiet.jfr', MS, (recording) => recording.emit('shop.Start', 0, 0, 0, {})));
  await shows('#notes', 'This recording has no CPU samples.');
  await open(save('empty.jfr', 0, () => {}));
  await shows('#notes', 'This recording has no events.');
  await drag(0.2, 0.8);
  await open(SHOP, '--thread', 'nobody');
  await shows('#notes', 'This selection has no events.', 'Made with --thread nobody');
});

test('merged events keep their totals, their shares and their slowest', async () => {
  await open(save('many.jfr', 10000 * MS, (recording) => {
    const random = seededRandom(7);
    const thread = recording.thread('main', 1);
    const [rare, usual] = ['rare', 'usual'].map((name) => recording.stack(native(name)));
    for (let at = 0; at < 500000; at++) {
      recording.emit('shop.Step', at * 20000, thread, random() < 0.2 ? rare : usual, { duration: at % 4 ? 2000 : 10000 });
    }
    recording.emit('shop.Step', 5 * MS, thread, 0, { duration: 50 * MS });
  }));
  await shows('#notes', 'Thinned out: similar events of shop.Step');
  assert.deepEqual(await rowsOf('#types'), ['shop.Step 500,001 2.05 s ≈ 2 µs ≈ 10 µs ≈ 10 µs 50 ms']);
  await page.selectOption('#source', 'shop.Step, count');
  await page.fill('#search', 'rare');
  assert.match(await textOf('#matched'), /Matched (19\.[5-9]|20\.[0-5])%/);
});

test('thinned stacks keep the total and the self times', async () => {
  await open(save('deep.jfr', 100000 * MS, (recording) => {
    const deep = native(...Array(200).fill('recurse'));
    for (let at = 0; at < 4000; at++) {
      const frames = [...native('main', `route_${at}`), ...deep, ...native(at % 4 ? 'copy' : 'hash')];
      sample(recording, recording.thread('main', 1), frames, 10 * at, 1);
    }
  }));
  await shows('#notes', 'lightest stacks have [thinned]');
  assert.deepEqual(await rowsOf('#hottest'), ['copy app 75.0% 30 s 75.0%', 'hash app 25.0% 10 s 25.0%']);
});

test("the recorder's own recording of a crash", async () => {
  await open('crash.jfr');
  await shows('#tiles', 'Crashed SIGSEGV');
  await shows('#command', 'kill -SEGV');
  assert.match(await textOf('#tiles'), /CPU sampled \S+ m?s /);
  await page.click('#tiles button');
  await shows('dialog', 'Stack', 'kill');
});

test('a dump opens at its trigger, and shows the ids of the slow event', async () => {
  await open('dump.jfr');
  assert.match(page.url(), /#range=/);
  await shows('#notes', 'Dumped because test.Request took', `in trace ${'4'.repeat(32)}`);
  await shows('#hottest', 'dawdle');
  assert.ok(!(await textOf('#hottest')).includes('serve_first'));
  await page.click('#notes button');
  await shows('dialog', 'test.Request', '4'.repeat(32), '40'.repeat(8));
});

test('a chunk that cannot be read counts as lost', async () => {
  const whole = readFileSync(save('whole.jfr', 100 * MS, () => {}));
  writeFileSync('cut.jfr', Buffer.concat([whole, whole.subarray(0, 80)]));
  await open('cut.jfr');
  await shows('#tiles', '1 damaged place');
});

test("a JVM's recording", { skip: !existsSync('java.jfr') && 'no corpus' }, async () => {
  await open('java.jfr');
  await shows('#setting', 'VM');
  const [, samples] = /jdk\.ExecutionSample +(\d+)/.exec(flyrec('summary', 'java.jfr'));
  await shows('#types tr:has-text("jdk.ExecutionSample")', ` ${Number(samples).toLocaleString('en-US')} `);
  await shows('#flame-legend', 'JIT');
});
