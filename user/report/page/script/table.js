// SPDX-License-Identifier: MIT
// Draws a listing as a table that sorts and searches all its rows, and shows the first of them.
import { fill, h, note, searchBox } from './dom.js';
import { counted, decimal, grouped } from './format.js';
import { isTextual, searchRows, topRows } from './listing.js';
import { parameter, remember } from './state.js';

/**
 * @import { Child } from './dom.js'
 * @import { ListColumn, Listing } from './listing.js'
 */

const FIRST_ROWS = 50;

/** @type {(type: string, value: number) => string} */
export function numberText(type, value) {
	if (type === 'percent')
		return `${decimal(value)}%`;
	if (type === 'change')
		return `${value > 0 ? '+' : ''}${value.toFixed(2)}`;
	if (type === 'flag')
		return value ? 'yes' : 'no';
	return type === 'hundredths' ? decimal(value) : grouped(value);
}

/** @type {(column: ListColumn) => string} */
const styleOf = column => isTextual(column) ? `text ${column.type}` : column.type;

/** @type {(column: ListColumn, row: number) => HTMLElement} */
function nameCell(column, row) {
	const text = column.cell?.(row) ?? column.absent ?? '', href = column.link?.(row);
	const name = h('bdi', {}, text);

	return h('td', { class: styleOf(column), title: text.length > 24 && text },
		href && text ? h('a', { href }, name) : name);
}

/**
 * A figure, marked if it is an estimate.
 * @type {(column: ListColumn, row: number) => { text: string, margin: string, title: string }}
 */
export function figureText(column, row) {
	const error = column.error?.(row) ?? 0, text = numberText(column.type, column.values[row]);
	const margin = error && error < Infinity ? `±${numberText(column.type, error)}` : '';

	if (!error)
		return { text, margin, title: '' };
	return { text: `≈${text}`, margin, title: `An estimate, ${margin || 'with no stated error'}` };
}

/** @type {(column: ListColumn, row: number) => HTMLElement} */
export function drawCell(column, row) {
	const value = column.values[row];

	if (column.draw)
		return h('td', { class: styleOf(column) }, column.draw(row));
	if (column.cell)
		return nameCell(column, row);
	if (Number.isNaN(value ?? NaN))
		return h('td', {}, column.absent);
	const { text, margin, title } = figureText(column, row);

	return h('td', {
		class: `${column.type}${column.bar ? ' share' : ''}${title && ' estimate'}`,
		style: column.bar && `--part:${value}%`, title: title || null,
	}, text, margin && ['count', 'branches'].includes(column.name) && h('small', {}, ` ${margin}`));
}

/** @type {(column: ListColumn, ...children: Child[]) => HTMLElement} */
export const columnHeading = (column, ...children) =>
	h('th', { scope: 'col', class: styleOf(column), 'data-name': column.name }, ...children);

/**
 * A box that scrolls, by the keyboard too.
 * @type {(label: string, ...children: Child[]) => HTMLElement}
 */
export const scroller = (label, ...children) =>
	h('div', { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': label }, ...children);

/** Its order and its search are in the URL. */
class SortedTable {
	/** @param {string} id @param {Listing} listing @param {number} limit */
	constructor(id, listing, limit) {
		this.sortName = id === 'main' ? 'sort' : `sort-${id}`;
		this.findName = id === 'main' ? 'find' : `find-${id}`;
		this.listing = listing;
		this.firstLimit = this.limit = limit;
		this.body = h('tbody');
		this.status = h('span', { class: 'note', role: 'status' });
		this.more = h('button', { click: () => this.showMore() }, 'Show more');
		this.headings = listing.columns.map(column => columnHeading(column, column.unsorted ?
			column.title : h('button', { click: () => this.sort(column) }, column.title)));
		this.box = scroller('Table',
			h('table', {}, h('thead', {}, h('tr', {}, this.headings)), this.body));
		this.draw();
	}

	/** A '-' before the column's name means from the largest down. */
	order() {
		const [column] = [parameter(this.sortName), `-${this.listing.order}`].flatMap(text =>
			this.listing.columns.filter(({ name }) => text === name || text === `-${name}`));

		return { column, descending: parameter(this.sortName) !== column?.name };
	}

	draw() {
		const { columns, rows: all } = this.listing, { column, descending } = this.order();
		const found = searchRows(this.listing, parameter(this.findName) ?? '');
		const rows = column ? topRows(found, column.values, descending, this.limit) :
			found.slice(0, this.limit);
		const direction = descending ? 'descending' : 'ascending';

		this.headings.forEach((cell, i) => {
			cell.ariaSort = columns[i] === column ? direction : null;
		});
		fill(this.body, rows.map(row => h('tr', {}, columns.map(each => drawCell(each, row)))));
		fill(this.status, rows.length < found.length && `${grouped(rows.length)} of `,
			found === all ? counted(all.length, 'row') :
				`${counted(found.length, 'match', 'matches')} in ${counted(all.length, 'row')}`);
		this.more.hidden = rows.length === found.length;
	}

	/** @param {Record<string, string | null>} changes */
	change(changes) {
		remember(changes);
		this.limit = this.firstLimit;
		this.draw();
		this.box.scrollTop = 0;
	}

	/** @param {ListColumn} column */
	sort(column) {
		const now = this.order();
		const descending = now.column === column ? !now.descending : !column.cell;

		this.change({ [this.sortName]: `${descending ? '-' : ''}${column.name}` });
	}

	showMore() {
		const shown = this.limit;

		this.limit *= 4;
		this.draw();
		this.body.rows[shown].scrollIntoView({ block: 'nearest' });
		if (this.more.hidden)
			this.box.focus();
	}
}

/**
 * `id` tells a view's tables apart. `footer` is as a rule the command.
 * @type {(id: string, listing: Listing, footer: Child, limit?: number) => HTMLElement}
 */
export function drawTable(id, listing, footer, limit = FIRST_ROWS) {
	const notes = (listing.notes ?? []).map(text => h('p', { class: 'caveat' }, text));

	if (!listing.rows.length)
		return h('div', { class: 'listing' }, note(listing.whyEmpty || 'There is nothing to count.'),
			notes, footer);
	const table = new SortedTable(id, listing, limit);
	const search = searchBox('Search names', parameter(table.findName) ?? '',
		text => table.change({ [table.findName]: text || null }));
	const isLong = id === 'main' || listing.rows.length > limit;

	return h('div', { class: 'listing' }, notes,
		isLong && h('div', { class: 'tools' }, search, table.status, table.more), table.box, footer);
}
