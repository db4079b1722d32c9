// Unpacks what src/tools/analysis/report/data.c wrote. Times are nanoseconds from the recording's start.

const FRAME_KINDS = 8;
const [HIDDEN, HIDES_CALLERS] = [0, 2]; // Of enum frame_showing.
const KINDS = ['interpreted', 'jit', 'inlined', 'native', 'native', 'kernel'];

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Columns {
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  // Fills an array with the next numbers.
  read(column) {
    const { bytes } = this;
    let { at } = this;
    for (let i = 0; i < column.length; i++) {
      let value = 0;
      let scale = 1;
      for (; bytes[at] > 127; scale *= 128) value += (bytes[at++] - 128) * scale;
      column[i] = value + bytes[at++] * scale;
    }
    this.at = at;
    return column;
  }
}

// Node 0 is above the roots, and stands for "no stack". A table of functions counts a stack for
// `shown[leaf]`, and its total also for each `above` that, until -1. `host` is -1 unless inlined.
function readTree(columns, count, noStack) {
  const [parent, frame, host, shown, above] = Array.from({ length: 5 }, () => new Int32Array(count + 1));
  for (const column of [parent, frame, host]) columns.read(column.subarray(1));
  [frame[0], host[0], above[0]] = [noStack, -1, -1];
  for (let node = 1; node <= count; node++) {
    const showing = host[node] % 3;
    parent[node] = node - parent[node];
    host[node] = (host[node] - showing) / 3 - 1;
    shown[node] = showing === HIDDEN ? shown[parent[node]] : node;
    above[node] = showing === HIDES_CALLERS || !parent[node] ? -1 : shown[parent[node]];
  }
  return { parent, frame, host, shown, above };
}

function readRows(columns, type) {
  const start = columns.read(new Float64Array(type.length));
  for (let row = 0, time = 0; row < start.length; row++) {
    time += (start[row] % 2 ? -(start[row] + 1) : start[row]) * 500;
    start[row] = time;
  }
  return {
    ...type,
    start,
    thread: columns.read(new Int32Array(type.length)),
    node: columns.read(new Int32Array(type.length)),
    count: columns.read(new Float64Array(type.length)),
    time: columns.read(new Float64Array(type.length)),
    bytes: columns.read(new Float64Array(type.length)),
    state: type.isWall ? columns.read(new Uint8Array(type.length)) : null,
    span: type.isWall ? columns.read(new Float64Array(type.length)).map((ms) => ms * 1e6) : null,
  };
}

function describeFunction([owner, method, isJava, shortName]) {
  return {
    owner,
    method,
    lines: [],
    inModule: !isJava && /^[^[]/.test(owner),
    name: isJava ? `${owner}.${method}` : method,
    brief: isJava ? `${owner.slice(owner.lastIndexOf('.') + 1)}.${method}` : shortName || method,
    place: isJava ? owner.slice(0, Math.max(owner.lastIndexOf('.'), 0)) : owner,
  };
}

// Each function's lines come hottest first.
function describeFunctions(functions, lines) {
  const described = functions.map(describeFunction);
  for (const [number, file, line, time, text] of lines.sort((a, b) => b[3] - a[3])) {
    described[number].lines.push({ file, line, time, text });
  }
  return described;
}

// Gives each periodic reading the times of its neighbours in the same process. Those at the ends are estimates.
function withNeighbours(readings) {
  const latest = new Map();
  for (const reading of readings.sort((a, b) => a.time - b.time)) {
    const before = latest.get(reading.process);
    const period = before ? reading.time - before.time : 1e9;
    Object.assign(reading, { since: reading.time - period, until: reading.time + period, isFirst: !before, isLast: true });
    if (before) Object.assign(before, { until: reading.time, isLast: false });
    if (before?.isFirst) before.since = Math.max(before.time - period, 0);
    latest.set(reading.process, reading);
  }
  return readings;
}

async function load() {
  const bytes = await inflate(document.getElementById('data').textContent);
  const lineEnd = bytes.indexOf(10);
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd)));
  const columns = new Columns(bytes.subarray(lineEnd + 1));
  const tree = readTree(columns, head.nodeCount, head.functions.length * FRAME_KINDS);
  const types = head.types.map((type) => readRows(columns, type));
  const gaps = [['', '[no stack]'], ['', '[filtered]']];
  return {
    ...head,
    tree,
    end: Math.max(head.end, head.begin + 1000),
    types: types.filter((type) => !type.inBaseline),
    baselineTypes: types.filter((type) => type.inBaseline),
    functions: describeFunctions([...head.functions, ...gaps], head.lines),
    threads: [['No thread', 0, 0], ...head.threads].map(([name, id, process]) => ({ name: name || `${id}`, id, process })),
    loads: withNeighbours(head.loads.map(([time, process, share, machine]) => (
      { time, process, share: share / 1e6, machine: machine / 1e6 }))),
    memory: withNeighbours(head.memory.map(([time, process, size]) => ({ time, process, size }))),
  };
}

export const data = await load();
export const cpuTypes = data.types.filter((type) => type.isCpu && type.length);
// A pause stops all threads of its process.
export const pauseTypes = data.types.filter((type) => type.name.endsWith('jdk.GCPhasePause') && type.length);
export const waitTypes = data.types.filter((type) => type.wait);

// A recorder's own bookkeeping is not what a thread did.
export const isActivity = (type) => type.isCpu || type.isWall
  || !(type.isSample || /\.(ActiveSetting|ActiveRecording|ThreadCPULoad|DumpTrigger)$/.test(type.name));

// A frame is a function and the way in which it ran.
const gapFrame = (fromEnd) => (data.functions.length - fromEnd) * FRAME_KINDS;
export const NO_STACK = gapFrame(2);
export const FILTERED = gapFrame(1);
export const functionOf = (frame) => frame >> 3;

export function kindOf(frame) {
  const { owner, method } = data.functions[functionOf(frame)];
  if (owner === '<guest>') return 'guest';
  if (!owner && method.startsWith('[')) return 'gap';
  const kind = KINDS[frame % FRAME_KINDS];
  return kind === 'native' && /\.so($|\.)/.test(owner) ? 'library' : kind;
}

const isInlinedNative = (frame) => KINDS[frame % FRAME_KINDS] === 'inlined'
  && data.functions[functionOf(frame)].inModule;

// The function into which a stack's leaf was inlined, if it is native and was; or else -1.
export function hostOf(frames) {
  const host = isInlinedNative(frames.at(-1)) ? frames.findLast((frame) => !isInlinedNative(frame)) : undefined;
  return host === undefined ? -1 : functionOf(host);
}

export const briefOf = (number, host) => data.functions[number].brief + (host < 0 ? '' : ` in ${data.functions[host].brief}`);

// The fields of each distinct event of a type that tells of the whole run.
export const factsOf = (name) => data.facts.filter(([type]) => type === name).map(([, fields]) => fields);

export const processors = Number(factsOf('jdk.CPUInformation')[0]?.hwThreads) || 0;
