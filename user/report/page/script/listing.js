// SPDX-License-Identifier: MIT
// What a table shows, apart from how it is drawn: columns of values, and where their cells lead.
import { dimension } from './data.js';
import { counted, grouped, unit } from './format.js';
import { figureColumns } from './metrics.js';
import { linkTo } from './state.js';

/**
 * @import { Column, Table } from './data.js'
 * @import { Child } from './dom.js'
 * @import { Groups } from './query.js'
 *
 * @typedef {object} ListColumn
 * @property {string} name
 * @property {string} title
 * @property {string} type As in the page's tables.
 * @property {Float64Array} values What it sorts by. NaN is an empty cell.
 * @property {string} [absent] What an empty cell shows.
 * @property {(row: number) => string | null} [cell] Of a name or an address. These are searched.
 * @property {(row: number) => string | null} [link]
 * @property {(row: number) => number} [error] Of an estimate; Infinity if it cannot be stated.
 * @property {(row: number) => Child} [draw] In place of the value.
 * @property {boolean} [bar] The percentage is also drawn.
 * @property {boolean} [unsorted]
 *
 * @typedef {object} Listing
 * @property {ListColumn[]} columns
 * @property {number[]} rows Those to show.
 * @property {string} [order] The column that they are sorted by at first, from the largest down.
 * @property {string} [whyEmpty]
 * @property {string[]} [notes] What is estimated or left out.
 */

export const COMMAND_HAS_ALL = 'With -n 0, the command has all.';

/** @type {(size: number) => number[]} */
export function upTo(size) {
	const numbers = new Array(size);

	for (let i = 0; i < size; i++)
		numbers[i] = i;
	return numbers;
}

/**
 * The link to a function's view. With `address`, that instruction is shown.
 * @type {(symbol: string | null, dso: string | null, address?: string | null) => string}
 */
export const functionLink = (symbol, dso, address = null) =>
	linkTo('function', { symbol, in: dso, at: address });

/**
 * Where a cell leads, given the other cells of its row.
 * @type {Record<string, (cell: (name: string) => string | null) => string | null>}
 */
const LINKS = {
	symbol: cell => functionLink(cell('symbol'), cell('dso'), cell('address')),
	file: cell => cell('file') &&
		linkTo('line', { file: cell('file'), line: cell('line'), in: cell('dso') }),
	type: cell => cell('type') && linkTo('type', { type: cell('type') }),
	object: cell => cell('object') && linkTo('variable', { object: cell('object') }),
	cacheline: cell => cell('first_row') &&
		linkTo('cacheline', { cacheline: cell('cacheline'), row: cell('first_row') }),
};

/**
 * A column of `table`, in which row i is the table's row `rows[i]`.
 * @type {(table: Table, column: Column, rows: number[]) => ListColumn}
 */
function tableColumn(table, column, rows) {
	const { name, title, type, absent } = column, all = column.values();
	const scale = ['hundredths', 'percent', 'change'].includes(type) ? 100 : 1;
	const isName = column.isText || ['hex', 'number', 'time'].includes(type);
	const values = new Float64Array(rows.length);

	for (let row = 0; row < rows.length; row++)
		values[row] = all[rows[row]] / scale;
	return {
		name, title, type, absent, values,
		bar: name === 'share_pct',
		cell: isName ? row => column.cell(rows[row]) : undefined,
		link: LINKS[name] && (row => LINKS[name](other => table.cell(other, rows[row]))),
	};
}

/**
 * The columns `names` of `table`, or all of them. Those that are empty are left out.
 * @type {(table: Table, rows: number[], names?: string[]) => ListColumn[]}
 */
export function tableColumns(table, rows, names = [...table.columns.keys()]) {
	return names.flatMap(name => table.columns.get(name) ?? [])
		.filter((column, i) => !i || column.hasCells() && rows.some(row => column.low()[row] >= 0))
		.map(column => tableColumn(table, column, rows));
}

/** @type {(table: Table) => string[]} */
export const leftOut = table => table.hidden ?
	[`The page leaves out ${table.leftOut || counted(table.hidden, 'more row')}. ${COMMAND_HAS_ALL}`] : [];

/** @type {(table: Table, rows?: number[], names?: string[]) => Listing} */
export const fixedListing = (table, rows = upTo(table.rows), names = undefined) => ({
	columns: tableColumns(table, rows, names), rows: upTo(rows.length), whyEmpty: table.whyEmpty,
	notes: leftOut(table),
});

/**
 * What a reader must know of where these figures come from.
 * @type {(groups: Groups) => string[]}
 */
export function caveats({ cube, estimated }) {
	if (estimated)
		return [`Estimates (≈), from one in ${grouped(cube.weight)} ${unit}; errors (±) hold 19 ` +
			`times in 20. Rows of under about ${grouped(3 * cube.weight)} may be missing. ` +
			'The command is exact.'];
	if (!cube.hidden)
		return [];
	return [`The page leaves out ${counted(cube.hidden, 'row')}, each with ${cube.leftOut}. A search, ` +
		`or an order that would bring such a row to the top, misses it. ${COMMAND_HAS_ALL}`];
}

/**
 * `names` has, for each of the groups' dimensions, the columns to show of it.
 * @type {(groups: Groups, names: string[][], figures: string[]) => Listing}
 */
export function groupListing(groups, names, figures) {
	const keys = groups.by.flatMap((name, i) =>
		tableColumns(dimension(name), groups.rows(name), names[i]));

	return {
		columns: [...keys, ...figureColumns(groups, figures)], rows: upTo(groups.size),
		order: figures[0], notes: caveats(groups),
		whyEmpty: groups.filters.length ? 'Nothing in the selection belongs in this table.' :
			groups.cube.whyEmpty,
	};
}

/**
 * The rows in which some name holds `text`, in any letter case.
 * @type {(listing: Listing, text: string) => number[]}
 */
export function searchRows({ columns, rows }, text) {
	const wanted = text.trim().toLowerCase();

	if (!wanted)
		return rows;
	const names = columns.filter(column => column.cell &&
		(isTextual(column) || /^(0x)?[\da-f]*$/.test(wanted)));

	const tests = names.map(({ values, cell, absent }) => {
		let holds = false;

		// Most rows have the same name as the row before.
		return (/** @type {number} */ row, /** @type {number} */ before) => {
			if (before < 0 || !Object.is(values[row], values[before]) || values[row] > 2 ** 53)
				holds = (cell?.(row) ?? absent ?? '').toLowerCase().includes(wanted);
			return holds;
		};
	});

	return rows.filter((row, i) =>
		tests.reduce((found, test) => test(row, rows[i - 1] ?? -1) || found, false));
}

/** @type {(column: ListColumn) => boolean} */
export const isTextual = ({ type }) => ['text', 'path', 'function'].includes(type);

/**
 * The first `limit` of `rows` by `values`, without sorting them all. Empty cells come last.
 * @type {(rows: number[], values: Float64Array, descending: boolean, limit: number) => number[]}
 */
export function topRows(rows, values, descending, limit) {
	/** @type {(row: number) => number} */
	const rank = row => Number.isNaN(values[row]) ? Infinity : values[row] * (descending ? -1 : 1);
	/** @type {(some: number[]) => number[]} */
	const best = some => some.sort((a, b) => rank(a) - rank(b) || a - b).slice(0, limit);
	let top = rows.slice(0, limit), worst = Infinity;

	for (let i = limit; i < rows.length; i++) {
		if (rank(rows[i]) < worst && top.push(rows[i]) >= 4 * limit) {
			top = best(top);
			worst = rank(top[limit - 1]);
		}
	}
	return best(top);
}
