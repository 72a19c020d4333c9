// SPDX-License-Identifier: MIT
// The views that are one table, by one key.
import { reportLine } from './command.js';
import { dimension, dimensions } from './data.js';
import { heading } from './dom.js';
import { groupListing } from './listing.js';
import { FIGURES, countError } from './metrics.js';
import { isKnown, query } from './query.js';
import { checkbox } from './selection.js';
import { Stacks, shape } from './stacks.js';
import { facets, selection } from './state.js';
import { drawTable } from './table.js';

/**
 * @import { Child } from './dom.js'
 * @import { ListColumn, Listing } from './listing.js'
 * @import { Groups } from './query.js'
 *
 * @typedef {object} Ranking
 * @property {string} title
 * @property {string} key As --by takes it; it is also the dimension, unless that is given.
 * @property {string} [dimension]
 * @property {string[]} names The dimension's columns to show. The first must be known somewhere.
 * @property {string[]} [figures]
 */

const CODE = ['address', 'symbol', 'symbol_offset', 'file', 'line', 'dso', 'build_id'];

/** @type {Record<string, Ranking>} */
export const RANKINGS = {
	functions: { title: 'Functions', key: 'symbol', names: ['symbol', 'dso', 'build_id'] },
	inlined: {
		title: 'Inlined functions', key: 'inline', names: ['function', 'symbol', 'dso', 'build_id'],
	},
	lines: { title: 'Source lines', key: 'line', names: ['file', 'line', 'dso', 'build_id'] },
	instructions: { title: 'Instructions', key: 'instruction', names: CODE },
	branches: {
		title: 'Branches', key: 'branch', dimension: 'instruction', names: CODE,
		figures: FIGURES.branches,
	},
	variables: { title: 'Variables', key: 'data', names: ['object', 'member'], figures: FIGURES.data },
	types: { title: 'Types', key: 'type', names: ['type', 'member'], figures: FIGURES.data },
	sources: { title: 'Data sources', key: 'source', names: ['source', 'source_name'] },
	programs: { title: 'Programs', key: 'program', names: ['dso', 'build_id'] },
	processes: { title: 'Processes', key: 'process', names: ['pid', 'comm', 'recording'] },
	threads: { title: 'Threads', key: 'thread', names: ['tid', 'comm', 'pid', 'recording'] },
	cpus: { title: 'CPUs', key: 'cpu', names: ['cpu', 'recording'] },
	operations: { title: 'Operations', key: 'operation', names: ['op'] },
};

/** @type {(id: string) => boolean} */
export function hasRanking(id) {
	const { key, dimension: name = key, names } = RANKINGS[id];

	if (id === 'branches')
		return ['branch', 'taken', 'not_taken'].some(figure => query([], []).cube.columns.has(figure));
	if (id === 'inlined' && dimensions.has(name))
		return dimension(name).values('function')
			.some((inner, row) => !Object.is(inner, dimension(name).values('symbol')[row]));
	return id === 'functions' || isKnown(name, names[0]);
}

/** @type {(groups: Groups) => ListColumn} */
function inclusiveColumn(groups) {
	const stacks = new Stacks(selection()), sums = stacks.inclusiveByFrame();
	const table = dimension('symbol'), { estimated, cube } = stacks.groups;
	const byName = new Map(shape().frames.filter(frame => frame.symbol !== null)
		.map(frame => [`${frame.symbol}\0${frame.dso}`, sums[frame.id]]));
	const values = Float64Array.from(groups.rows('symbol'), row =>
		byName.get(`${table.cell('symbol', row)}\0${table.cell('dso', row)}`) ?? NaN);

	return {
		name: 'inclusive', title: 'Inclusive', type: 'amount', values,
		error: estimated ? row => countError(stacks.groups, values[row] / cube.weight) : undefined,
	};
}

/** @type {(id: string, figures?: string[]) => Listing} */
export function rankingListing(id, figures) {
	const ranking = RANKINGS[id], name = ranking.dimension ?? ranking.key;
	const groups = query([name], selection()), facet = facets.find(({ view }) => view === id);
	const listing = groupListing(groups, [ranking.names], figures ?? ranking.figures ?? FIGURES.all);
	const { columns } = listing, at = columns.findIndex(column => column.name === listing.order);

	if (id === 'branches')
		listing.rows = listing.rows.filter(row => columns[at]?.values[row]);
	if (id === 'functions' && dimensions.has('stack') && at >= 0) {
		columns[at].title = 'Self';
		columns[at + 1].title = 'Self share';
		columns.splice(at + 2, 0, inclusiveColumn(groups));
	}
	if (facet) {
		const rows = groups.rows(name);

		columns.unshift({
			name: 'select', title: 'Select', type: 'box', unsorted: true,
			values: new Float64Array(groups.size), draw: group => checkbox(facet, rows[group]),
		});
	}
	return listing;
}

/** @type {(id: string) => Child} */
export const rankingView = id => [
	heading(RANKINGS[id].title),
	drawTable('main', rankingListing(id), reportLine([['by', RANKINGS[id].key]])),
];
