// SPDX-License-Identifier: MIT
// The views of one thing: a function, a source line, a variable or a type.
import { histogram } from './charts.js';
import { codeCard } from './code.js';
import { reportLine } from './command.js';
import { about, dimension, dimensions } from './data.js';
import { card, h, heading, note } from './dom.js';
import { percent, unit } from './format.js';
import { layoutCard } from './layout.js';
import { caveats, functionLink, groupListing, upTo } from './listing.js';
import { FIGURES, countError, figureColumns } from './metrics.js';
import { isKnown, query } from './query.js';
import { RANKINGS, hasRanking } from './rankings.js';
import { Stacks } from './stacks.js';
import { linkTo, parameter, selection, within } from './state.js';
import { drawTable, figureText } from './table.js';

/**
 * @import { Option } from './command.js'
 * @import { Child } from './dom.js'
 * @import { Listing } from './listing.js'
 * @import { Frame } from './stacks.js'
 * @typedef {Record<string, string | null>} Cells
 */

export const CARD_ROWS = 10;

/**
 * A title, after a link up to the view that lists such things.
 * @type {(view: string, above: string, title: string, ...more: Child[]) => HTMLElement[]}
 */
export const subjectHeading = (view, above, title, ...more) => [
	h('a', { class: 'up', href: linkTo(view) }, `‹ ${above}`), heading(title, ...more),
];

/** @type {(label: string, value: string, more?: string) => HTMLElement} */
const fact = (label, value, more) =>
	h('div', {}, h('dt', {}, label), h('dd', {}, value, more && h('small', {}, ` ${more}`)));

/** @type {(cells: Cells, countLabel?: string, ...more: HTMLElement[]) => HTMLElement} */
function summaryCard(cells, countLabel, ...more) {
	const groups = query([], within(cells)), whole = query([], selection(), true);
	const [count, ...rest] = figureColumns(groups, FIGURES.all)
		.filter(column => !column.draw && column.name !== 'share_pct').map(column => {
			const { text, margin } = figureText(column, 0);

			return fact(column.name === 'count' && countLabel || column.title, text, margin);
		});
	const share = percent(groups.total('count'), whole.total('count'));
	const buckets = groups.hasHistograms ? groups : groups.sampled();

	return h('section', { class: 'card summary', id: 'summary', 'aria-label': 'Figures' },
		h('dl', { class: 'facts' }, count ?? fact(countLabel ?? unit, groups.estimated ? '≈0' : '0'),
			fact(countLabel ? 'Self share' : 'Share',
				`${groups.estimated || whole.estimated ? '≈' : ''}${share}`), more, rest),
		buckets.total('has_latency') > 0 && histogram(buckets, 0, 'Latency in cycles'));
}

/**
 * What `cells` narrow the selection to, by another view's key. `options` narrow the command
 * likewise; where none can, it groups by the key `also` too.
 * @type {(id: string, cells: Cells, options: Option[], also?: string) => Child}
 */
function breakdown(id, cells, options, also) {
	const { title, key, names, figures } = RANKINGS[id];

	if (!hasRanking(id))
		return null;
	const groups = query([key], within(cells));
	const listing = groupListing(groups, [names], figures ?? FIGURES.brief);
	const command = also ?
		reportLine([...options, ['by', `${also},${key}`]], `has every ${also}'s rows`) :
		reportLine([...options, ['by', key]]);

	return groups.size > 0 && card(id, title, null, drawTable(id, listing, command, CARD_ROWS));
}

/** @type {(stacks: Stacks, test: (frame: Frame) => boolean, callers: boolean) => Listing} */
function neighbourListing(stacks, test, callers) {
	const sums = [...stacks.neighbours(test, callers)], { groups } = stacks;
	const values = Float64Array.from(sums, ([, count]) => count), whole = stacks.matched(test);
	/** @type {(frame: Frame) => string} */
	const nameOf = ({ kind, name }) => ({
		thread: `[no caller is known] ${name}`, inlined: `${name} (inlined)`, function: name, rest: name,
	}[kind]);
	const rows = upTo(sums.length), names = sums.map(([frame]) => nameOf(frame));
	const sorted = [...names].sort();

	return {
		rows, order: 'count', notes: caveats(groups), whyEmpty: 'There are none in the selection.',
		columns: [{
			name: 'symbol', title: 'Function', type: 'function', cell: row => names[row],
			values: Float64Array.from(names, name => sorted.indexOf(name)),
			link: row => sums[row][0].symbol && functionLink(sums[row][0].symbol, sums[row][0].dso),
		}, {
			name: 'count', title: 'Inclusive', type: 'amount', values,
			error: row => countError(groups, values[row] / groups.cube.weight),
		}, {
			name: 'part', title: 'Of this function', type: 'percent', bar: true,
			values: values.map(count => 100 * count / whole),
			error: () => groups.estimated ? Infinity : 0,
		}],
	};
}

/** @type {(symbol: string, dso: string | null) => { inclusive: HTMLElement, cards: Child }} */
function callsOf(symbol, dso) {
	const stacks = new Stacks(selection()), { groups } = stacks;
	/** @type {(frame: Frame) => boolean} */
	const test = frame => frame.symbol === symbol && frame.dso === dso;
	const count = stacks.matched(test);
	const { text, margin } = figureText({
		name: 'count', title: '', type: 'amount', values: Float64Array.of(count),
		error: () => countError(groups, count / groups.cube.weight),
	}, 0);

	return {
		inclusive: fact(`Inclusive ${unit}`, text, margin),
		cards: h('div', { class: 'pair' },
			card('callers', 'Callers',
				h('a', { href: linkTo('flame', { find: symbol }) }, 'in the flame graph'),
				drawTable('callers', neighbourListing(stacks, test, true),
					reportLine([['callers', symbol]]), CARD_ROWS)),
			card('callees', 'Callees', null, drawTable('callees', neighbourListing(stacks, test, false),
				reportLine([['call-tree', null]], 'has them by path'), CARD_ROWS))),
	};
}

/** @type {(symbol: string) => Child} */
const otherCallers = symbol => about.stacks_in && card('callers', 'Callers', null,
	note(`These ${unit} have no stacks, but the samples of ${about.stacks_in} do. The command shows `,
		`their callers, and a page made with --from ${about.stacks_in} their flame graph.`),
	reportLine([['callers', symbol]]));

/** @returns {Child[]} */
export function functionView() {
	const symbol = parameter('symbol'), dso = parameter('in'), cells = { symbol, dso };
	/** @type {Option[]} */
	const options = [['symbol', symbol], ['dso', dso]];
	const known = options.filter(([, value]) => value !== null);
	const also = symbol === null ? 'symbol' : undefined, code = dimension('instruction');
	// The addresses of two builds do not make one listing.
	const builds = new Set(code.find(cells).map(row => code.cell('build_id', row)));
	const calls = symbol !== null && dimensions.has('stack') ? callsOf(symbol, dso) : null;

	return [
		subjectHeading('functions', 'Functions', symbol ?? '[unknown]', note(dso)),
		calls ? summaryCard(cells, `Self ${unit}`, calls.inclusive) : summaryCard(cells),
		builds.size > 1 ? breakdown('instructions', cells, known, also) : codeCard(cells, known),
		calls?.cards ?? (symbol !== null && otherCallers(symbol)),
		...['types', 'variables', 'threads'].map(id => breakdown(id, cells, known, also)),
	];
}

/** @returns {Child[]} */
export function lineView() {
	const cells = { file: parameter('file'), line: parameter('line'), dso: parameter('in') };

	return [
		subjectHeading('lines', 'Source lines', `${cells.file}:${cells.line}`, note(cells.dso)),
		summaryCard(cells),
		...['instructions', 'types', 'variables'].map(id => breakdown(id, cells, [], 'line')),
	];
}

/** @returns {Child[]} */
export function variableView() {
	const cells = { object: parameter('object') };

	return [
		subjectHeading('variables', 'Variables', cells.object ?? ''), summaryCard(cells),
		isKnown('data', 'member') && card('members', 'Members and elements', null, drawTable('members',
			groupListing(query(['data'], within(cells)), [['member']], FIGURES.data),
			reportLine([['by', 'data']], 'has every variable\'s rows'), CARD_ROWS)),
		...['instructions', 'threads'].map(id => breakdown(id, cells, [], 'data')),
	];
}

/** @returns {Child[]} */
export function typeView() {
	const cells = { type: parameter('type') };
	const groups = query(['type', 'instruction'], within(cells));

	return [
		subjectHeading('types', 'Types', cells.type ?? ''), summaryCard(cells),
		layoutCard(cells.type ?? ''),
		card('instructions', 'Instructions', null, drawTable('instructions',
			groupListing(groups, [['member'], RANKINGS.instructions.names], FIGURES.brief),
			reportLine([['by', 'type,instruction']], 'has every type\'s rows'), CARD_ROWS)),
	];
}
