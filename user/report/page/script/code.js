// SPDX-License-Identifier: MIT
// A function's instructions in order, under their source lines, with the selection's figures.
import { largest } from './charts.js';
import { commandFor, commandLine } from './command.js';
import { about, dimension, fixed } from './data.js';
import { card, h, note } from './dom.js';
import { counted, linesOf } from './format.js';
import { caveats, topRows, upTo } from './listing.js';
import { FIGURES, figureColumns } from './metrics.js';
import { query } from './query.js';
import { linkTo, parameter, within } from './state.js';
import { columnHeading, drawCell, scroller } from './table.js';

/**
 * @import { Option } from './command.js'
 * @import { ListColumn } from './listing.js'
 * @import { Groups } from './query.js'
 *
 * @typedef {object} Instruction
 * @property {string} address
 * @property {(name: string) => string | null} cell
 * @property {number} group Its figures; or -1.
 */

/** The hottest this many instructions are shown, each with a few around it. The rest fold. */
const HOT_SHOWN = 150;
const CONTEXT = 3;
const SHORTEST_FOLD = 6;

/**
 * Those that were disassembled, and any others that have figures.
 * @type {(cells: Record<string, string | null>, groups: Groups) => Instruction[]}
 */
function instructionsOf(cells, groups) {
	const code = fixed.get('code'), table = dimension('instruction');
	/** @type {Map<string, Instruction>} */
	const all = new Map();

	for (const row of code?.find(cells) ?? []) {
		const address = code?.cell('address', row) ?? '0';

		all.set(address, { address, cell: name => code?.cell(name, row) ?? null, group: -1 });
	}
	groups.rows('instruction').forEach((row, group) => {
		const address = table.cell('address', row) ?? '0';

		all.set(address, { cell: name => table.cell(name, row), ...all.get(address), address, group });
	});
	return [...all.values()].sort((a, b) =>
		a.address.length - b.address.length || (a.address < b.address ? -1 : 1));
}

class Annotation {
	/** @param {Instruction[]} instructions @param {Groups} groups */
	constructor(instructions, groups) {
		this.instructions = instructions;
		this.columns = figureColumns(groups, FIGURES.code);
		this.heat = groups.seen(groups.total('latency_sum') ? 'latency_sum' : 'count');
		this.peak = largest(this.heat);
		this.width = this.columns.length + 2;
		this.hot = new Set(topRows(upTo(groups.size), this.heat, true, HOT_SHOWN));
		this.body = h('tbody');
		/** For each folded address, what unfolds it. @type {Map<string, () => void>} */
		this.folded = new Map();
		this.fold();
	}

	fold() {
		const { instructions } = this, at = parameter('at');
		const shown = new Uint8Array(instructions.length);

		instructions.forEach(({ group, address }, i) => {
			if (this.hot.has(group) || address === at)
				shown.fill(1, Math.max(i - CONTEXT, 0), i + CONTEXT + 1);
		});
		for (let first = 0, end; first < instructions.length; first = end) {
			end = shown.indexOf(1 - shown[first], first);
			if (end < 0)
				end = instructions.length;
			const folds = !shown[first] && end - first >= SHORTEST_FOLD;

			this.body.append(...folds ? [this.foldRow(first, end)] : this.rows(first, end));
		}
	}

	/** @param {number} first @param {number} end */
	foldRow(first, end) {
		const cold = this.instructions.slice(first, end);
		const what = cold.some(({ group }) => group >= 0) ? 'colder' : 'cold';
		const unfold = () => {
			row.replaceWith(...this.rows(first, end));
			this.reveal(cold[0].address);
		};
		const row = h('tr', { class: 'fold' }, h('td', { colspan: this.width },
			h('button', { click: unfold }, `Show ${counted(cold.length, `${what} instruction`)}`)));

		for (const { address } of cold)
			this.folded.set(address, unfold);
		return row;
	}

	/** @param {number} first @param {number} end */
	rows(first, end) {
		/** @type {(instruction: Instruction) => string} */
		const lineOf = ({ cell }) => ['file', 'line', 'inlined'].map(cell).join('\0');

		return this.instructions.slice(first, end).flatMap((instruction, i, all) => {
			const isNew = instruction.cell('file') && (!i || lineOf(all[i - 1]) !== lineOf(instruction));

			this.folded.delete(instruction.address);
			return isNew ? [this.lineRow(instruction), this.row(instruction)] : this.row(instruction);
		});
	}

	/** @param {Instruction} instruction */
	lineRow({ cell }) {
		const file = cell('file') ?? '';
		const href = linkTo('line', { file, line: cell('line'), in: cell('dso') });

		return h('tr', { class: 'source' },
			h('td', { class: 'text' }, h('a', { href, title: file },
				`${file.replace(/.*\//, '')}:${cell('line')}`)),
			h('td', { colspan: this.width - 1, class: 'text' },
				h('code', {}, cell('source')?.trim().replaceAll('\t', ' ')),
				cell('inlined') && h('span', { class: 'note' }, ` inlined: ${cell('inlined')}`)));
	}

	/** @param {Instruction} instruction */
	row({ address, cell, group }) {
		const target = cell('target'), text = cell('instruction')?.replaceAll('\t', ' ');

		return h('tr', {
			'data-address': address, tabindex: -1, class: address === parameter('at') && 'asked',
			style: group >= 0 && `--heat:${this.heat[group] / this.peak}`,
		},
		h('td', { class: cell('is_target') === '1' ? 'hex heat target' : 'hex heat' }, address),
		h('td', { class: 'text', title: text }, h('code', {}, text),
			target && h('button', {
				class: 'jump', 'aria-label': `Go to ${target}`, click: () => this.reveal(target),
			}, BigInt(target) > BigInt(address) ? '↓' : '↑'),
			cell('member') && h('span', { class: 'note' }, ` ${cell('member')}`)),
		this.columns.map(column => group < 0 ? h('td') : drawCell(column, group)));
	}

	/** @param {string} address */
	reveal(address) {
		this.folded.get(address)?.();
		[...this.body.rows].find(row => row.dataset.address === address)?.focus();
	}

	draw() {
		/** @type {ListColumn[]} */
		const keys = ['Address', 'Instruction'].map(title =>
			({ name: title.toLowerCase(), title, type: 'text', values: new Float64Array() }));

		return scroller('Instructions', h('table', { class: 'code' }, h('thead', {}, h('tr', {},
			[...keys, ...this.columns].map(column => columnHeading(column, column.title)))), this.body));
	}
}

/** @type {(cells: Record<string, string | null>, options: Option[]) => HTMLElement} */
export function codeCard(cells, options) {
	const exact = query(['instruction'], within(cells)), whole = query([], within(cells)).total('count');
	// Of a cold function, a table that was cut may have less to say than the subsample.
	const groups = exact.cube.hidden && exact.total('count') < whole / 2 ? exact.sampled() : exact;
	const instructions = instructionsOf(cells, groups);
	const listed = fixed.get('code')?.find(cells).length;
	const hasLines = instructions.some(({ cell }) => cell('file'));

	return card('code', 'Code', 'shares are of this function', h('div', { class: 'listing' },
		(groups.estimated || groups.total('count') < whole ? caveats(groups) : [])
			.map(text => h('p', { class: 'caveat' }, text)),
		instructions.length ? new Annotation(instructions, groups).draw() : note(whole ?
			'Its instructions are all too cold to be in the page.' : 'None of it is in the selection.'),
		listed ? linesOf(about.code_notes).map(text => note(text)) :
			note('The page holds the disassembly of the hottest functions only. The command has it.'),
		hasLines && !about.with_source &&
			note('The source is left out, since pages get shared. Add --with-source to include it.'),
		commandLine(commandFor('annotate', options))));
}
