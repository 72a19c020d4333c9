// SPDX-License-Identifier: MIT
// The bar that always shows the selection, with a list to choose from for each of its facets.
import { about, dimension } from './data.js';
import { fill, h, note, searchBox } from './dom.js';
import { grouped, offset, percent, unit } from './format.js';
import { topRows, upTo } from './listing.js';
import { countError } from './metrics.js';
import { grandTotal, query } from './query.js';
import {
	chosen, clearSelection, facets, go, selectedSteps, selection, timeAt, toggle,
} from './state.js';

/** @import { Facet } from './state.js' */

const CHOICES_SHOWN = 100;

/** @type {(facet: Facet, row: number) => string} */
function choiceName(facet, row) {
	const table = dimension(facet.dimension);

	return [facet.column, 'comm'].flatMap(name => table.cell(name, row) ?? []).join(' ');
}

/**
 * The box that puts a row of a facet's dimension in the selection. What is unknown has none, since
 * no option of the command could ask for it.
 * @type {(facet: Facet, row: number) => HTMLInputElement | null}
 */
export function checkbox(facet, row) {
	const cell = dimension(facet.dimension).cell(facet.column, row);

	return cell === null ? null : h('input', {
		type: 'checkbox', checked: chosen(facet.column).includes(cell),
		'aria-label': `Select ${facet.title} ${choiceName(facet, row)}`,
		'data-focus': `${facet.column} ${row}`, change: () => toggle(facet.column, cell),
	});
}

/**
 * Every value can be chosen. Its count is under the rest of the selection.
 * @type {(facet: Facet, wanted: string) => HTMLElement[]}
 */
function choices(facet, wanted) {
	const groups = query([facet.dimension], selection(facet.column), true);
	const table = dimension(facet.dimension), counts = new Float64Array(table.rows);
	const sums = groups.sum('count');
	const found = upTo(table.rows).filter(row => table.cell(facet.column, row) !== null &&
		choiceName(facet, row).toLowerCase().includes(wanted.trim().toLowerCase()));

	groups.rows(facet.dimension).forEach((row, group) => {
		counts[row] = sums[group];
	});
	return [
		...topRows(found, counts, true, CHOICES_SHOWN).map(row => h('label', {}, checkbox(facet, row),
			h('span', {}, choiceName(facet, row)),
			h('span', { class: 'note' }, groups.estimated && '≈', grouped(counts[row])))),
		note(found.length > CHOICES_SHOWN && 'Search to find the other ' +
			`${grouped(found.length - CHOICES_SHOWN)}.`, !found.length && 'There is none.'),
	];
}

/** @type {(facet: Facet) => HTMLElement[]} */
function picker(facet) {
	const id = `pick-${facet.column}`, list = h('div', { class: 'choices' });
	const search = searchBox('Search', '', text => fill(list, choices(facet, text)));
	const button = h('button', { class: 'pick', popovertarget: id }, facet.title);
	const popover = h('div', {
		id, popover: true, role: 'group', 'aria-label': facet.title,
		beforetoggle: event => {
			const { left, bottom } = button.getBoundingClientRect();

			if (event.newState !== 'open')
				return;
			search.value = '';
			fill(list, choices(facet, ''));
			popover.style.top = `${bottom + 4}px`;
			popover.style.left = `max(8px, min(${left}px, 100vw - 336px))`;
		},
	}, search, list);

	search.autofocus = true;
	return [button, popover];
}

/** @type {(title: string, text: string, name: string) => HTMLElement} */
const chip = (title, text, name) => h('button', {
	class: 'chip', 'aria-label': `${title} ${text}: remove from the selection`, title: text,
	'data-focus': 'chip', click: () => go({ [name]: null }),
}, h('b', {}, title), ' ', h('span', {}, text));

function selectedAmount() {
	const groups = query([], selection(), true), count = groups.total('count');
	const error = countError(groups, count / groups.cube.weight);

	if (!selection().length)
		return `All ${grouped(count)} ${unit}`;
	return `${error ? `≈${grouped(count)} ±${grouped(error)}` : grouped(count)} of ` +
		`${grouped(grandTotal())} ${unit}, ${percent(count, grandTotal())}`;
}

export function selectionBar() {
	const chips = h('div', { class: 'chips' }), amount = h('span', { id: 'amount', role: 'status' });

	function update() {
		const steps = selectedSteps();

		fill(chips, steps && chip('Time', steps.map(step => offset(timeAt(step))).join(' to '), 'time'),
			facets.map(({ column, title }) =>
				chosen(column).length > 0 && chip(title, chosen(column).join(', '), column)),
			selection().length > 0 &&
				h('button', { class: 'clear', 'data-focus': 'chip', click: clearSelection }, 'Clear'));
		fill(amount, selectedAmount(), about.filters.length > 0 && ' that pass the page\'s filter');
	}

	return {
		update,
		node: h('section', { id: 'selection', 'aria-label': 'Selection' },
			h('div', { class: 'pickers' }, facets.map(picker)), chips, amount),
	};
}
