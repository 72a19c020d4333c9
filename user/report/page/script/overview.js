// SPDX-License-Identifier: MIT
// The first view: findings, what was lost, the hottest functions and the latencies.
import { histogram } from './charts.js';
import { commandLine, reportLine } from './command.js';
import { about, dimension, dimensions, fixed } from './data.js';
import { CARD_ROWS } from './details.js';
import { card, h, heading, note } from './dom.js';
import { linesOf } from './format.js';
import { functionLink, topRows, upTo } from './listing.js';
import { FIGURES } from './metrics.js';
import { query } from './query.js';
import { rankingListing } from './rankings.js';
import { linkTo, selection } from './state.js';
import { drawTable } from './table.js';

/**
 * @import { Table } from './data.js'
 * @import { Child } from './dom.js'
 */

/** @type {(findings: Table, row: number) => HTMLElement} */
function finding(findings, row) {
	/** @type {(name: string) => string | null} */
	const cell = name => findings.cell(name, row);
	const href = cell('kind') === 'sharing' ? linkTo('cacheline', { cacheline: cell('cacheline') }) :
		functionLink(cell('symbol'), cell('dso'), cell('address'));

	return h('li', {}, h('a', { href }, cell('summary')), h('p', {}, cell('evidence')),
		commandLine(cell('command') ?? ''));
}

function findingsCard() {
	const findings = fixed.get('findings');

	return !!findings?.rows && card('findings', 'Findings',
		[findings.title.replace(/^Findings,? ?/, ''), selection().length > 0 && 'not narrowed by the selection']
			.filter(Boolean).join('; '),
		h('ol', {}, upTo(findings.rows).map(row => finding(findings, row))));
}

export function lossCard() {
	return !!(about.loss || about.notes) && card('loss', 'What is missing', null,
		linesOf(about.loss).map(text => h('p', {}, h('b', { class: 'loss' }, 'Loss: '), text)),
		linesOf(about.notes).map(text => h('p', {}, text.replace(/^note/, 'Note'))));
}

function latencyCard() {
	if (!dimensions.has('operation'))
		return null;
	const groups = query(['operation'], selection()), rows = groups.rows('operation');
	const counts = groups.seen('has_latency');
	const shown = topRows(upTo(groups.size).filter(group => counts[group]), counts, true, groups.size);

	return shown.length > 0 && card('latency', 'Latency', 'in cycles, by operation',
		h('div', { class: 'histograms' }, shown.map(group =>
			histogram(groups, group, dimension('operation').cell('op', rows[group]) ?? 'unknown'))),
		reportLine([['by', 'operation']]));
}

/** @returns {Child[]} */
export const overviewView = () => [
	heading('Overview', about.simulated && note(`Simulated: ${about.simulated}.`)),
	findingsCard(), lossCard(),
	card('functions', 'Hottest functions', h('a', { href: linkTo('functions') }, 'all their figures'),
		drawTable('functions', rankingListing('functions', FIGURES.brief), reportLine([]), CARD_ROWS)),
	latencyCard(),
	about.no_stacks && note(`There is no flame graph: ${about.no_stacks}.`),
];
