// SPDX-License-Identifier: MIT
// The views of "pmukit diff --html": a table of changes for each key, and a flame graph.
import { commandFor, commandLine } from './command.js';
import { about, dimensions, fixed } from './data.js';
import { h, heading, note } from './dom.js';
import { Flame } from './flame.js';
import { fixedListing } from './listing.js';
import { lossCard } from './overview.js';
import { Stacks } from './stacks.js';
import { go, parameter } from './state.js';
import { drawTable, numberText } from './table.js';

/**
 * @import { Table } from './data.js'
 * @import { Child } from './dom.js'
 * @import { View } from './views.js'
 */

/**
 * A bar from the middle, to the right for a rise. Only a change beyond noise has colour.
 * @type {(change: number, peak: number, significant: boolean) => Child}
 */
const changeBar = (change, peak, significant) => h('span', {
	class: `change-bar ${change > 0 ? 'rise' : 'fall'}${significant ? ' significant' : ''}`,
	style: `--part:${50 * Math.abs(change) / peak || 0}%`,
}, numberText('change', change));

/** @type {(table: Table) => Child[]} */
function changesView(table) {
	const listing = fixedListing(table), significant = table.values('significant');
	const only = parameter('changed') !== null, changed = table.values('changed');

	listing.columns = listing.columns.filter(({ name }) => name !== 'significant');
	for (const column of listing.columns) {
		const peak = column.values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

		column.link = undefined;
		if (column.type === 'change')
			column.draw = row => changeBar(column.values[row], peak, significant[row] > 0);
	}
	if (only) {
		listing.rows = listing.rows.filter(row => significant[row] || changed[row] >= 0);
		listing.whyEmpty = 'Nothing changed beyond noise.';
	}
	return [
		heading(table.title, h('button', {
			'aria-pressed': String(only), 'data-focus': 'changed',
			click: () => go({ changed: only ? null : '1' }),
		}, 'Only changes beyond noise')),
		note(`Change is in points of share. ${about.method}`),
		drawTable('main', listing, commandLine(commandFor('diff', [['by', table.name]]))),
	];
}

/** @returns {Child[]} */
function changedFlameView() {
	const [before, after] = about.inputs.map(name => new Stacks([{ column: 'recording', cells: [name] }]));
	const older = parameter('before') !== null;
	const words = commandFor('report', [['call-tree', null]], [about.inputs[older ? 0 : 1]]);

	return [
		heading('Flame graph', note(`Widths are those ${older ? 'before' : 'after'}. `,
			'Red frames gained share and blue ones lost it; colours are not tested against noise.')),
		h('div', { class: 'listing' }, new Flame(older ? before : after, [before, after]).draw(
			h('button', {
				'aria-pressed': String(older), 'data-focus': 'before',
				click: () => go({ before: older ? null : '1' }),
			}, 'Widths from before')), commandLine(words)),
	];
}

/** @returns {View[]} */
export const comparisonViews = () => [
	// Without debug data, a table by line or by type names nothing.
	...[...fixed.values()].filter((table, i) => !i || [...table.columns.values()][0].values().some(isFinite))
		.map(table =>
		({ id: table.name, group: 'Changes', title: table.title, draw: () => changesView(table) })),
	...dimensions.has('stack') ?
		[{ id: 'flame', group: 'Changes', title: 'Flame graph', draw: changedFlameView }] : [],
	...about.loss || about.notes ?
		[{ id: 'loss', group: 'Recordings', title: 'Notes', draw: () => [heading('Notes'), lossCard()] }] :
		[],
];
