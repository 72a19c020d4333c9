// SPDX-License-Identifier: MIT
// The call tree under a selection, read downward from threads or upward from where samples fell.
// Its nodes are the rows of the dimension "stack", each followed by its callees.
import { dimension, once } from './data.js';
import { query } from './query.js';

/**
 * @import { Filter } from './state.js'
 *
 * @typedef {object} Frame A function or a thread, wherever in the tree it is.
 * @property {number} id
 * @property {string} name For people.
 * @property {string | null} symbol Null if it is no function of its own, or has no name.
 * @property {string | null} dso
 * @property {'thread' | 'function' | 'inlined' | 'rest'} kind
 * @property {number} node Its first.
 */

/** @type {(node: number, id: number) => Frame} */
function frameOf(node, id) {
	const table = dimension('stack'), name = table.cell('frame', node);
	const dso = table.cell('frame_dso', node), entry = table.cell('entry', node);
	const kind = /** @type {Frame['kind']} */ (table.cell('kind', node));
	const nameless = kind === 'rest' ? '[calls too small for the page]' :
		[dso ?? '[unknown]', entry].filter(Boolean).join(' ');

	return { id, name: name ?? nameless, symbol: kind === 'function' ? name : null, dso, kind, node };
}

/** What no selection changes. */
export const shape = once(() => {
	const table = dimension('stack'), depths = table.values('depth');
	const columns = ['frame', 'frame_dso', 'entry', 'kind'].map(name => table.values(name));
	const parents = new Int32Array(table.rows), frameIds = new Int32Array(table.rows);
	/** Whether a node has no caller that is the same function, so that recursion counts once. */
	const outermost = new Uint8Array(table.rows);
	/** @type {Frame[]} */
	const frames = [];
	/** @type {number[]} */
	const path = [], onPath = [];
	const ids = new Map();

	for (let node = 0; node < table.rows; node++) {
		const key = `${columns[0][node]} ${columns[1][node]} ${columns[2][node]} ${columns[3][node]}`;

		if (!ids.has(key)) {
			ids.set(key, frames.length);
			frames.push(frameOf(node, frames.length));
			onPath.push(0);
		}
		while (path.length > depths[node])
			onPath[frameIds[path.pop() ?? 0]]--;
		frameIds[node] = ids.get(key);
		parents[node] = path.at(-1) ?? -1;
		outermost[node] = +!onPath[frameIds[node]]++;
		path.push(node);
	}
	return { parents, frameIds, outermost, frames };
});

/** The count of each node, alone and with all that is under it. */
export class Stacks {
	/** @param {Filter[]} filters */
	constructor(filters) {
		const { parents } = shape();

		this.groups = query(['stack'], filters, true);
		const counts = this.groups.sum('count');

		this.self = new Float64Array(parents.length);
		this.groups.rows('stack').forEach((node, group) => {
			this.self[node] = counts[group];
		});
		this.inclusive = this.self.slice();
		for (let node = parents.length - 1; node >= 0; node--) {
			if (parents[node] >= 0)
				this.inclusive[parents[node]] += this.inclusive[node];
		}
		this.total = this.groups.total('count');
	}

	/** For each frame, what ran in and under it on any path. */
	inclusiveByFrame() {
		const { frameIds, outermost, frames } = shape(), sums = new Float64Array(frames.length);

		frameIds.forEach((id, node) => {
			sums[id] += outermost[node] * this.inclusive[node];
		});
		return sums;
	}

	/**
	 * What ran in or under a frame that passes `test`.
	 * @param {(frame: Frame) => boolean} test
	 */
	matched(test) {
		const { parents, frameIds, frames } = shape(), passes = frames.map(test);
		const under = new Uint8Array(parents.length);

		return this.self.reduce((sum, count, node) => {
			under[node] = +(passes[frameIds[node]] || parents[node] >= 0 && under[parents[node]]);
			return sum + under[node] * count;
		}, 0);
	}

	/**
	 * The direct callers, or callees, of the frames that pass `test`, with what ran through each.
	 * @param {(frame: Frame) => boolean} test
	 * @param {boolean} callers
	 */
	neighbours(test, callers) {
		const { parents, frameIds, outermost, frames } = shape(), passes = frames.map(test);
		/** @type {Map<Frame, number>} */
		const sums = new Map();

		parents.forEach((parent, node) => {
			const [own, other] = callers ? [node, parent] : [parent, node];

			if (parent < 0 || !passes[frameIds[own]] || !outermost[own] || !this.inclusive[node])
				return;
			const frame = frames[frameIds[other]];

			sums.set(frame, (sums.get(frame) ?? 0) + this.inclusive[node]);
		});
		return sums;
	}
}

/** A box of a flame graph: a frame that was reached by one path of frames. */
export class Box {
	/** @param {Box | null} parent @param {Frame | null} frame @param {boolean} inverted */
	constructor(parent, frame, inverted) {
		this.parent = parent;
		this.frame = frame;
		this.inverted = inverted;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** The nodes whose own counts make it up. @type {number[]} */
		this.leaves = [];
		/** Inverted, how far up from each leaf the path has come. @type {number[]} */
		this.cursors = [];
		/** Not inverted, the one node that it is. */
		this.node = -1;
		/** @type {Box[] | null} */
		this.found = null;
	}

	/** @param {Stacks} stacks */
	count(stacks) {
		if (!this.frame)
			return stacks.total;
		if (!this.inverted)
			return stacks.inclusive[this.node];
		return this.leaves.reduce((sum, leaf) => sum + stacks.self[leaf], 0);
	}

	callees() {
		const { frameIds, frames } = shape();

		return (childrenOf().get(this.node) ?? []).map(node =>
			Object.assign(new Box(this, frames[frameIds[node]], false), { node }));
	}

	/** @param {Stacks[]} all Leaves that count in none of these are dropped. */
	callers(all) {
		const { parents, frameIds, frames } = shape();
		/** @type {Map<number, Box>} */
		const boxes = new Map();
		/** @type {(leaf: number, node: number) => void} */
		const add = (leaf, node) => {
			const box = boxes.get(frameIds[node]) ?? new Box(this, frames[frameIds[node]], true);

			if (box.leaves.push(leaf) === 1)
				boxes.set(frameIds[node], box);
			box.cursors.push(node);
		};

		for (let node = 0; !this.frame && node < parents.length; node++) {
			if (all.some(stacks => stacks.self[node]))
				add(node, node);
		}
		this.cursors.forEach((node, i) => parents[node] >= 0 && add(this.leaves[i], parents[node]));
		return [...boxes.values()];
	}

	/** @param {Stacks[]} all */
	children(all) {
		this.found ??= this.inverted ? this.callers(all) : this.callees();
		return this.found;
	}

	/** @returns {Box[]} From the root to this box. */
	path() {
		const boxes = [];

		for (let box = /** @type {Box | null} */ (this); box; box = box.parent)
			boxes.push(box);
		return boxes.reverse();
	}
}

const childrenOf = once(() => {
	/** @type {Map<number, number[]>} */
	const children = new Map();

	shape().parents.forEach((parent, node) => {
		if (!children.get(parent)?.push(node))
			children.set(parent, [node]);
	});
	return children;
});
