// SPDX-License-Identifier: MIT
// The views that a recording's page has.
import { commandFor, commandLine, reportLine } from './command.js';
import { about, dimensions, fixed } from './data.js';
import { functionView, lineView, typeView, variableView } from './details.js';
import { h, heading } from './dom.js';
import { Flame } from './flame.js';
import { fixedListing } from './listing.js';
import { overviewView } from './overview.js';
import { RANKINGS, hasRanking, rankingView } from './rankings.js';
import { cacheLineView, sharingView } from './sharing.js';
import { Stacks } from './stacks.js';
import { parameter, selection } from './state.js';
import { drawTable } from './table.js';

/**
 * @import { Table } from './data.js'
 * @import { Child } from './dom.js'
 *
 * @typedef {object} View
 * @property {string} id
 * @property {string} title
 * @property {() => Child | Child[]} draw
 * @property {string} [group] Its heading in the list of views.
 * @property {string} [under] Instead of being listed itself, it counts as this view.
 */

/** @returns {Child[]} */
function flameView() {
	const option = parameter('invert') === null ? 'call-tree' : 'invert';

	return [heading('Flame graph'), h('div', { class: 'listing' },
		new Flame(new Stacks(selection()), null).draw(), reportLine([[option, null]]))];
}

/** @type {(table: Table) => Child[]} */
function askedView(table) {
	const listing = fixedListing(table);

	if (selection().length)
		listing.notes?.push('This table is of the whole page. The command gives the selection\'s.');
	return [heading(table.title),
		drawTable('main', listing, commandLine(commandFor('report', about.asked)))];
}

/** @type {(group: string, ...ids: string[]) => View[]} */
const rankings = (group, ...ids) => ids.filter(hasRanking)
	.map(id => ({ id, group, title: RANKINGS[id].title, draw: () => rankingView(id) }));

/**
 * The first is shown at first.
 * @returns {View[]}
 */
export function recordingViews() {
	const asked = fixed.get('asked');
	const views = [
		asked && { id: 'asked', group: '', title: asked.title, draw: () => askedView(asked) },
		{ id: 'overview', group: '', title: 'Overview', draw: overviewView },
		dimensions.has('stack') && { id: 'flame', group: 'Code', title: 'Flame graph', draw: flameView },
		...rankings('Code', 'functions', 'inlined', 'lines', 'instructions', 'branches'),
		...rankings('Data', 'variables', 'types'),
		fixed.has('sharing') &&
			{ id: 'sharing', group: 'Data', title: 'Shared cache lines', draw: sharingView },
		...rankings('Data', 'sources'),
		...rankings('Context', 'programs', 'processes', 'threads', 'cpus', 'operations'),
		{ id: 'function', under: 'functions', title: 'Function', draw: functionView },
		{ id: 'line', under: 'lines', title: 'Source line', draw: lineView },
		{ id: 'variable', under: 'variables', title: 'Variable', draw: variableView },
		{ id: 'type', under: 'types', title: 'Type', draw: typeView },
		{ id: 'cacheline', under: 'sharing', title: 'Cache line', draw: cacheLineView },
	].filter(view => !!view);

	return views.filter(view => !('under' in view) || views.some(({ id }) => id === view.under));
}
