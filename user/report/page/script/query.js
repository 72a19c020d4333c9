// SPDX-License-Identifier: MIT
// Answers "group by these dimensions, under these filters". The answer comes from the smallest
// exact cube that has all of them, or else from the subsample, which has every dimension.
import { cubes, dimension, dimensions, once } from './data.js';

/**
 * @import { Table } from './data.js'
 * @import { Filter } from './state.js'
 */

export const LATENCY_BUCKETS = 32;
/** Up to this many possible groups are numbered through an array, which is quicker than a Map. */
const DENSE_GROUPS = 1 << 20;
const PAUSE_MS = 10;

/**
 * Dimensions that follow from others: which others, and how to find a row from one of theirs.
 * @type {Record<string, [string[], (child: Table, parent: Table) => Int32Array]>}
 */
const PARENTS = {
	program: [['symbol', 'instruction'], join],
	symbol: [['instruction'], join],
	inline: [['instruction'], join],
	line: [['instruction'], join],
	process: [['thread'], join],
	layout: [['type'], joinMembers],
};

export const subsample = cubes.get('subsample');

/** @type {Map<string, Int32Array>} */
const rowsByTable = new Map();

/** @type {(cube: Table) => string[]} */
const dimensionsOf = cube =>
	[...cube.columns.values()].filter(column => column.type === 'row').map(column => column.name);

/**
 * For each row of `child`, the row of `parent` that has the same cells; or -1.
 * @type {(child: Table, parent: Table) => Int32Array}
 */
function join(child, parent) {
	// A thread's name need not be its process's.
	const names = [...parent.columns.keys()].filter(name => name !== 'comm');
	/** @type {(of: Float64Array[], row: number) => string} */
	const keyOf = (of, row) => of.reduce((key, values) => `${key} ${values[row]}`, '');
	const [columns, own] = [child, parent].map(table => names.map(name => table.values(name)));
	const parents = new Map(), rows = new Int32Array(child.rows);

	for (let row = 0; row < parent.rows; row++)
		parents.set(keyOf(own, row), row);
	for (let row = 0; row < child.rows; row++) {
		// Rows are sorted, so most have the parent of the one before.
		let same = row > 0;

		for (let i = 0; same && i < columns.length; i++)
			same = Object.is(columns[i][row], columns[i][row - 1]);
		rows[row] = same ? rows[row - 1] : parents.get(keyOf(columns, row)) ?? -1;
	}
	return rows;
}

/**
 * Likewise from what was accessed, such as "slots[].key", to the member of a layout that holds it.
 * @type {(child: Table, parent: Table) => Int32Array}
 */
function joinMembers(child, parent) {
	const members = new Map();

	for (let row = 0; row < parent.rows; row++) {
		for (const name of parent.cell('slot', row)?.split('|') ?? [])
			members.set(`${parent.cell('type', row)}\0${name}`, row);
	}
	return new Int32Array(child.rows).map((_, row) => {
		const path = (child.cell('member', row) ?? '').split(/(?=[.[])/);

		while (path.length && !members.has(`${child.cell('type', row)}\0${path.join('')}`))
			path.pop();
		return members.get(`${child.cell('type', row)}\0${path.join('')}`) ?? -1;
	});
}

/** @type {(cube: Table, name: string) => string | undefined} */
const routeTo = (cube, name) =>
	[name, ...PARENTS[name]?.[0] ?? []].find(via => cube.columns.get(via)?.type === 'row');

/** @type {(child: string, parent: string) => Int32Array} */
function parentsOf(child, parent) {
	const rows = rowsByTable.get(`${child} > ${parent}`) ??
		PARENTS[parent][1](dimension(child), dimension(parent));

	rowsByTable.set(`${child} > ${parent}`, rows);
	return rows;
}

/**
 * For each row of `cube`, its row of the dimension `name`; or -1 if it has none.
 * @type {(cube: Table, name: string) => Int32Array}
 */
function rowsOf(cube, name) {
	const via = routeTo(cube, name) ?? name;
	let rows = rowsByTable.get(`${cube.name} ${name}`);

	if (rows)
		return rows;
	const own = cube.values(via), parents = via === name ? null : parentsOf(via, name);

	rows = new Int32Array(cube.rows);
	for (let row = 0; row < cube.rows; row++)
		rows[row] = own[row] >= 0 ? parents?.[own[row]] ?? own[row] : -1;
	rowsByTable.set(`${cube.name} ${name}`, rows);
	return rows;
}

/** @type {(cube: Table, column: string) => string | undefined} */
const holderOf = (cube, column) =>
	dimensionsOf(cube).find(name => dimension(name).columns.has(column));

/** @type {(cube: Table, by: string[], filters: Filter[], countsOnly: boolean) => boolean} */
function answers(cube, by, filters, countsOnly) {
	const own = dimensionsOf(cube);
	// These leave out the samples that have no data address, data source or type.
	const partial = ['data', 'type', 'source'].filter(name => own.includes(name));

	if (cube.name.endsWith(' counts') && !countsOnly)
		return false;
	if (cube.hidden && !own.every(name => by.includes(name)))
		return false;
	if (!partial.every(name => by.includes(name) ||
			   filters.some(({ column }) => holderOf(cube, column) === name)))
		return false;
	return by.every(name => routeTo(cube, name)) &&
		filters.every(({ column }) => holderOf(cube, column));
}

/**
 * False for a filter such as the only thread there is, which need not cost an exact answer.
 * @type {(filter: Filter) => boolean}
 */
function excludesAny({ column, cells }) {
	const name = { time: 'time', pid: 'process', tid: 'thread', cpu: 'cpu', dso: 'program',
		op: 'operation' }[column];

	return !name || dimension(name).match(column, cells).includes(0);
}

/** @type {(values: Float64Array) => number} */
export function sumOf(values) {
	let sum = 0;

	for (let i = 0; i < values.length; i++)
		sum += values[i];
	return sum;
}

/** @type {(latency: number) => number} */
function bucketOf(latency) {
	const power = 31 - Math.clz32(latency);

	if (latency < 2)
		return latency;
	return Math.min(2 * power + (latency >> (power - 1) & 1), LATENCY_BUCKETS - 1);
}

/** @type {(bucket: number) => number} */
export const bucketStart = bucket =>
	bucket < 2 ? bucket : (2 + bucket % 2) * 2 ** ((bucket >> 1) - 1);

/** The groups of one cube. Figures are added up at their first use. */
export class Groups {
	/** @param {Table} cube @param {string[]} by @param {Filter[]} filters */
	constructor(cube, by, filters) {
		this.cube = cube;
		this.by = by;
		this.filters = filters;
		this.estimated = cube.weight > 1;
		/** For each row of the cube, its group; or -1. */
		this.groupOf = new Int32Array(cube.rows);
		/** For each group, a number made of its rows of the dimensions. @type {number[]} */
		this.keys = [];
		/** For each group, its first row of the cube. @type {number[]} */
		this.firsts = [];
		/** @type {Map<string, Float64Array>} */
		this.sums = new Map();
		this.filter();
		/** The rows of the cube that are in some group. */
		this.passed = this.group();
		this.size = this.keys.length;
		/** @type {() => Groups} */
		this.sampled = once(() => subsample && cube !== subsample ?
			new Groups(subsample, by, filters) : this);
		this.zeros = once(() => new Float64Array(this.size));
		this.percentiles = once(() => this.findPercentiles());
		this.sampledBuckets = once(() => this.countBuckets());
	}

	filter() {
		const { cube, groupOf } = this;

		for (const { column, cells } of this.filters) {
			const name = holderOf(cube, column);
			const passes = name ? dimension(name).match(column, cells) : new Uint8Array();
			const rows = name ? rowsOf(cube, name) : groupOf;

			for (let row = 0; row < cube.rows; row++) {
				if (rows[row] < 0 || !passes[rows[row]])
					groupOf[row] = -1;
			}
		}
	}

	group() {
		const { cube, groupOf, keys, firsts } = this;
		const rows = this.by.map(name => rowsOf(cube, name));
		const sizes = this.by.map(name => dimension(name).rows);
		const possible = sizes.reduce((product, size) => product * size, 1);
		const dense = possible <= DENSE_GROUPS ? new Int32Array(possible) : null;
		const sparse = new Map(), passed = new Int32Array(cube.rows);
		let size = 0;

		for (let row = 0; row < cube.rows; row++) {
			let key = groupOf[row];

			for (let i = 0; i < rows.length && key >= 0; i++)
				key = rows[i][row] < 0 ? -1 : key * sizes[i] + rows[i][row];
			let number = key < 0 ? 0 : dense?.[key] ?? sparse.get(key);

			if (!number && key >= 0) {
				number = keys.push(key);
				firsts.push(row);
				if (dense)
					dense[key] = number;
				else
					sparse.set(key, number);
			}
			groupOf[row] = number - 1;
			passed[size] = row;
			size += +(number > 0);
		}
		return passed.subarray(0, size);
	}

	/**
	 * For each group, its row of the dimension `name`.
	 * @param {string} name
	 */
	rows(name) {
		const rows = rowsOf(this.cube, name);

		return this.firsts.map(first => rows[first]);
	}

	/**
	 * What the cube holds of a figure, for each group. In a subsample that is a part of the whole.
	 * @param {string} name
	 */
	seen(name) {
		let sums = this.sums.get(name);

		if (sums)
			return sums;
		const values = this.cube.columns.get(name)?.values(), { groupOf, passed } = this;

		if (!values)
			return this.zeros();
		if (this.size === values.length)
			return values;
		sums = new Float64Array(this.size);
		for (let i = 0; i < passed.length; i++)
			sums[groupOf[passed[i]]] += values[passed[i]];
		this.sums.set(name, sums);
		return sums;
	}

	/** @param {string} name */
	sum(name) {
		const { weight } = this.cube;

		return weight > 1 ? this.seen(name).map(seen => seen * weight) : this.seen(name);
	}

	/** @param {string} name */
	total(name) {
		return sumOf(this.seen(name)) * this.cube.weight;
	}

	/**
	 * In a subsample, visit each latency of each group, from the shortest up.
	 * @param {(group: number, latency: number, count: number) => void} visit
	 */
	eachLatency(visit) {
		if (!this.cube.columns.has('latency'))
			return;
		const rows = rowsOf(this.cube, 'latency'), counts = this.cube.values('count');
		const latencies = dimension('latency').values('latency');

		for (const row of this.passed) {
			if (rows[row] >= 0)
				visit(this.groupOf[row], latencies[rows[row]], counts[row]);
		}
	}

	/**
	 * Percentiles do not add up. A group that is several rows of a cube takes the subsample's.
	 * @returns {{ median: Float64Array, p99: Float64Array, estimated: Uint8Array }}
	 */
	findPercentiles() {
		const median = new Float64Array(this.size).fill(NaN), p99 = median.slice();
		const estimated = new Uint8Array(this.size), counts = this.seen('has_latency');

		if (this.cube === subsample) {
			const below = new Float64Array(this.size);

			this.eachLatency((group, latency, count) => {
				if (below[group] < Math.ceil(counts[group] / 2))
					median[group] = latency;
				if (below[group] < Math.ceil(counts[group] * 99 / 100))
					p99[group] = latency;
				below[group] += count;
			});
			return { median, p99, estimated: estimated.fill(+this.estimated) };
		}
		const own = this.cube.values('has_latency');
		const medians = this.cube.values('median'), p99s = this.cube.values('p99');
		const sampledGroups = once(() => new Map(this.sampled().keys.map((key, i) => [key, i])));

		this.firsts.forEach((first, group) => {
			if (!counts[group])
				return;
			if (own[first] === counts[group]) {
				median[group] = medians[first] || 0;
				p99[group] = p99s[first] || 0;
				return;
			}
			const other = sampledGroups().get(this.keys[group]) ?? -1;

			median[group] = this.sampled().percentiles().median[other];
			p99[group] = this.sampled().percentiles().p99[other];
			estimated[group] = +this.sampled().estimated;
		});
		return { median, p99, estimated };
	}

	countBuckets() {
		const buckets = new Uint32Array(this.size * LATENCY_BUCKETS);

		this.eachLatency((group, latency, count) => {
			buckets[group * LATENCY_BUCKETS + bucketOf(latency)] += count;
		});
		return buckets;
	}

	/** Whether histogram() works. A cube of very many rows goes without. */
	get hasHistograms() {
		return [...this.cube.columns.keys()].some(name => /^(bucket_|latency$)/.test(name));
	}

	/** @param {number} group */
	histogram(group) {
		return Array.from({ length: LATENCY_BUCKETS }, (_, bucket) => this.cube !== subsample ?
			this.seen(`bucket_${bucket}`)[group] :
			this.sampledBuckets()[group * LATENCY_BUCKETS + bucket] * this.cube.weight);
	}
}

/**
 * With `countsOnly`, no figure but the count will be asked for.
 * @type {(by: string[], filters: Filter[], countsOnly?: boolean) => Groups}
 */
export function query(by, filters, countsOnly = false) {
	const needed = filters.filter(excludesAny);
	const [exact] = [...cubes.values()]
		.filter(cube => cube !== subsample && answers(cube, by, needed, countsOnly))
		.sort((a, b) => dimensionsOf(a).length - dimensionsOf(b).length || a.rows - b.rows);
	const cube = exact ?? subsample;

	if (!cube)
		throw new Error(`the page has no figures by ${by.join()}`);
	return new Groups(cube, by, needed);
}

/**
 * Whether some row of the dimension `name` has a cell in `column`.
 * @type {(name: string, column: string) => boolean}
 */
export const isKnown = (name, column) =>
	dimensions.get(name)?.columns.get(column)?.hasCells() ?? false;

/** Decode the subsample a little at a time, so that the first selection need not wait for that. */
export function prepareSubsample() {
	if (!subsample)
		return;
	const steps = [...subsample.columns.values()].map(column => column.values);
	const next = () => steps.length && setTimeout(() => steps.shift()?.() && next(), PAUSE_MS);

	steps.push(() => new Groups(subsample, ['symbol'], []).seen('count'));
	next();
}

/** The count of all that is in the page. */
export const grandTotal = once(() => query([], [], true).total('count'));
