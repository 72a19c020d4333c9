// SPDX-License-Identifier: MIT
// The selection and the view. Both live only in the URL's fragment, so that back, reload and a
// copied link work.
import { about, dimensions } from './data.js';

/**
 * @typedef {Record<string, string | string[] | null>} Changes Null removes a parameter.
 *
 * @typedef {object} Filter
 * @property {string} column Of a dimension.
 * @property {(string | null)[]} cells A row passes if it has one of these.
 *
 * @typedef {object} Facet Something that can be selected, besides time.
 * @property {string} column It is also the name of the parameter and of the option.
 * @property {string} dimension
 * @property {string} title
 * @property {string} view The one that lists it.
 */

/** @type {Facet[]} */
export const facets = [
	{ column: 'pid', dimension: 'process', title: 'Process', view: 'processes' },
	{ column: 'tid', dimension: 'thread', title: 'Thread', view: 'threads' },
	{ column: 'cpu', dimension: 'cpu', title: 'CPU', view: 'cpus' },
	{ column: 'dso', dimension: 'program', title: 'Program', view: 'programs' },
	{ column: 'op', dimension: 'operation', title: 'Operation', view: 'operations' },
].filter(facet => dimensions.has(facet.dimension));

const SELECTION = ['time', ...facets.map(facet => facet.column)];

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** @type {(name: string) => string | null} */
export const parameter = name => parameters().get(name);

/** @type {(column: string) => string[]} */
export const chosen = column => parameters().getAll(column);

/** @type {(changes: Changes, base: URLSearchParams) => string} */
function fragment(changes, base) {
	for (const [name, value] of Object.entries(changes)) {
		base.delete(name);
		for (const item of [value ?? []].flat())
			base.append(name, item);
	}
	return `#${base}`;
}

/**
 * A link to a view, under the same selection.
 * @type {(view: string, subject?: Changes) => string}
 */
export function linkTo(view, subject = {}) {
	const kept = [...parameters()].filter(([name]) => SELECTION.includes(name));

	return fragment({ view, ...subject }, new URLSearchParams(kept));
}

/**
 * A step that the browser's back button undoes. The page is drawn again.
 * @type {(changes: Changes) => void}
 */
export function go(changes) {
	history.pushState(null, '', fragment(changes, parameters()));
	dispatchEvent(new PopStateEvent('popstate'));
}

/**
 * For a small change, such as a letter typed, that the caller draws itself.
 * @type {(changes: Changes) => void}
 */
export function remember(changes) {
	history.replaceState(null, '', fragment(changes, parameters()));
}

export function clearSelection() {
	go(Object.fromEntries(SELECTION.map(name => [name, null])));
}

/** @type {(column: string, cell: string) => void} */
export function toggle(column, cell) {
	const cells = chosen(column);

	go({ [column]: cells.includes(cell) ? cells.filter(c => c !== cell) : [...cells, cell] });
}

/** @type {(step: number) => number} */
export const timeAt = step => about.axis ? about.axis.origin + step * about.axis.step : 0;

/**
 * The selected steps of the time axis, without the last; null if time is not selected.
 * @returns {[number, number] | null}
 */
export function selectedSteps() {
	const [from, to] = (parameter('time') ?? '').split('-').map(Number), { axis } = about;

	if (!axis || !(from < to))
		return null;
	const first = Math.max(Math.floor((from - axis.origin) / axis.step), 0);
	const end = Math.min(Math.ceil((to - axis.origin) / axis.step), axis.steps);

	return first < end ? [first, end] : null;
}

/** @type {(first: number, end: number) => void} */
export function selectSteps(first, end) {
	const all = end - first === about.axis?.steps;

	go({ time: all ? null : `${timeAt(first)}-${timeAt(end)}` });
}

/**
 * The selection, but for the column `except`.
 * @type {(except?: string) => Filter[]}
 */
export function selection(except) {
	const [first, end] = selectedSteps() ?? [0, 0];
	const times = Array.from({ length: end - first }, (_, i) => String(timeAt(first + i)));

	return [{ column: 'time', cells: times },
		...facets.map(({ column }) => ({ column, cells: chosen(column) }))]
		.filter(({ column, cells }) => cells.length && column !== except);
}

/**
 * The selection, narrowed to the rows that have all these cells.
 * @type {(cells: Record<string, string | null>) => Filter[]}
 */
export const within = cells =>
	[...selection(), ...Object.entries(cells).map(([column, cell]) => ({ column, cells: [cell] }))];
