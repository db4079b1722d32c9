// A profile is a list of paths: { node, frames (root first), weight, base (its weight in the baseline) }.

import { FILTERED, NO_STACK, data, functionOf } from 'flyrec/data';
import { EVERYTHING, eachRow } from 'flyrec/view';

const { parent, frame, host, shown, above } = data.tree;
const stacks = new Map([[0, [NO_STACK]]]);

export function framesOf(leaf) {
  if (!stacks.has(leaf)) {
    const frames = [];
    for (let node = leaf; node; node = parent[node]) frames.push(frame[node]);
    stacks.set(leaf, frames.reverse());
  }
  return stacks.get(leaf);
}

function weighNodes(types, measure, part) {
  const weights = new Float64Array(types.length && parent.length);
  for (const type of types) {
    const { node, [measure]: amounts } = type;
    // Other profilers' wall-clock samples of a running thread have no state, as CPU samples have that time.
    eachRow(type, part, measure === 'time'
      ? (row, time) => { if (type.state?.[row] !== 0) weights[node[row]] += time; }
      : (row) => { weights[node[row]] += amounts[row]; });
  }
  return weights;
}

function makeProfile(types, measure, part, baselineTypes) {
  const weights = weighNodes(types, measure, part);
  const bases = weighNodes(baselineTypes, measure, { ...EVERYTHING, state: part.state });
  const paths = [];
  for (let node = 0; node < parent.length; node++) {
    const weight = types.length && weights[node];
    const base = baselineTypes.length && bases[node];
    if (weight || base) paths.push({ node, frames: framesOf(node), weight, base });
  }
  return paths;
}

// The overview and the flame graph mostly ask for the same one.
let latest = {};

// The baseline is always taken whole: its clock and its threads are not those of `part`.
export function profileOf(types, measure, part, baselineTypes = []) {
  const numbers = (some, all) => some.map((type) => all.indexOf(type));
  const key = [numbers(types, data.types), numbers(baselineTypes, data.baselineTypes),
    measure, part.from, part.to, part.state, [...part.threads ?? []]].join(';');
  if (latest.key !== key) latest = { key, paths: makeProfile(types, measure, part, baselineTypes) };
  return latest.paths;
}

export const sum = (paths, key = 'weight') => paths.reduce((total, path) => total + path[key], 0);

export function filtered(paths, removes) {
  return paths.map((path) => {
    let top = path.frames.length - 1;
    while (top >= 0 && removes(functionOf(path.frames[top]), true)) top--;
    const frames = path.frames.filter((each, at) => at <= top && !removes(functionOf(each), false));
    let { node } = path;
    for (let at = path.frames.length - 1; at > top; at--) node = parent[node];
    return { ...path, node, frames: frames.length ? frames : [FILTERED] };
  });
}

// The paths through a function, starting at it. In a recursion, its outermost call counts.
export function around(paths, number, direction) {
  return paths.flatMap((path) => {
    const at = path.frames.findIndex((each) => functionOf(each) === number);
    if (at < 0) return [];
    const frames = direction === 'callers' ? path.frames.slice(0, at + 1).reverse() : path.frames.slice(at);
    return [{ ...path, frames }];
  });
}

// The rows of `flyrec view functions`: each function's own weight, and its weight with all that it calls.
export function byFunction(paths) {
  const rows = new Map();
  const keyOf = (node) => (host[node] + 1) * data.functions.length + functionOf(frame[node]);
  for (const path of paths) {
    const leaf = shown[path.node];
    const key = keyOf(leaf);
    if (!rows.has(key)) rows.set(key, { number: functionOf(frame[leaf]), host: host[leaf], self: 0, total: 0, last: null });
    rows.get(key).self += path.weight;
  }
  for (const path of paths) {
    for (let node = shown[path.node]; node >= 0; node = above[node]) {
      const caller = rows.get(keyOf(node));
      if (!caller || caller.last === path) continue;
      caller.total += path.weight;
      caller.last = path;
    }
  }
  return [...rows.values()].filter(({ self }) => self).sort((a, b) => a.number - b.number);
}

// The rows of `flyrec diff`, where an inlined function counts for the one that was really called.
export function byCalledFunction(paths) {
  const rows = new Map();
  for (const { node, frames, weight, base } of paths) {
    const called = host[shown[node]] < 0 ? functionOf(frame[shown[node]]) : host[shown[node]];
    const number = frames[0] === FILTERED ? functionOf(FILTERED) : called;
    if (!rows.has(number)) rows.set(number, { number, host: -1, self: 0, base: 0 });
    rows.get(number).self += weight;
    rows.get(number).base += base;
  }
  return [...rows.values()].sort((a, b) => a.number - b.number);
}

// A box of the flame graph. Its children are only worked out once it is wide enough to be drawn.
export class Box {
  #children = null;
  #onlyFrame; // Of all its paths; -1 if they differ.
  paths = [];
  weight = 0;
  base = 0;

  constructor(parentBox, firstFrame) {
    this.parent = parentBox;
    this.number = parentBox && functionOf(firstFrame);
    this.#onlyFrame = firstFrame;
    this.depth = parentBox ? parentBox.depth + 1 : 0;
  }

  static of(paths) {
    const root = new Box(null, -1);
    for (const path of paths) root.add(path);
    return root;
  }

  add(path) {
    this.paths.push(path);
    this.weight += path.weight;
    this.base += path.base;
  }

  get name() {
    return this.parent ? data.functions[this.number].name : 'all';
  }

  get children() {
    if (!this.#children) {
      const boxes = new Map();
      let box = null;
      for (const path of this.paths) {
        if (path.frames.length <= this.depth) continue;
        const each = path.frames[this.depth];
        if (box?.number !== functionOf(each)) box = boxes.get(functionOf(each));
        if (!box) boxes.set(functionOf(each), box = new Box(this, each));
        if (box.#onlyFrame !== each) box.#onlyFrame = -1;
        box.add(path);
      }
      this.#children = [...boxes.values()].filter(({ weight }) => weight)
        .sort((a, b) => b.weight - a.weight || a.number - b.number);
    }
    return this.#children;
  }

  // A method may have run interpreted, compiled and inlined: [frame, weight], heaviest first.
  get frames() {
    if (this.#onlyFrame >= 0) return [[this.#onlyFrame, this.weight]];
    const weights = new Map();
    for (const path of this.paths) {
      const each = path.frames[this.depth - 1];
      weights.set(each, (weights.get(each) ?? 0) + path.weight);
    }
    return [...weights].filter(([, weight]) => weight).sort((a, b) => b[1] - a[1]);
  }
}
