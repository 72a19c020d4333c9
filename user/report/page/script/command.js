// SPDX-License-Identifier: MIT
// The command that gives in a terminal what a view shows.
import { about } from './data.js';
import { h } from './dom.js';
import { offset, visible } from './format.js';
import { chosen, facets, selectedSteps, timeAt } from './state.js';

/** @typedef {[string, string | null]} Option */

/** @type {(word: string) => string} */
function quoted(word) {
	if (/^[\w%+,./:=@-]+$/.test(word))
		return word;
	if (visible(word) === word)
		return `'${word.replaceAll('\'', '\'\\\'\'')}'`;
	return `$'${visible(word.replace(/['\\]/g, '\\$&'))}'`;
}

/** @type {(options: Option[]) => string[]} */
export const wordsOf = options =>
	options.flatMap(([name, value]) => value === null ? `--${name}` : [`--${name}`, quoted(value)]);

/** @returns {Option[]} */
function selectionOptions() {
	const steps = selectedSteps(), { axis } = about;
	/** @type {Option[]} */
	const options = [];

	// The option includes its end, and the page's own filter may cut the outermost steps.
	if (steps && axis)
		options.push(['time', `${offset(Math.max(timeAt(steps[0]), axis.first))},` +
			offset(Math.min(timeAt(steps[1]) - 1, axis.last))]);
	for (const { column } of facets) {
		const cells = chosen(column);

		for (const value of column === 'dso' ? cells : [cells.join()].filter(Boolean))
			options.push([column, value]);
	}
	return options;
}

/**
 * A repeated filter adds to its list, so of each filter only the narrowest is given: one in
 * `options`, else the selection's, else the page's own.
 * @type {(verb: string, options: Option[], inputs?: string[]) => string}
 */
export function commandFor(verb, options, inputs = about.inputs) {
	const all = [about.filters, selectionOptions(), options].reduce((wider, narrower) =>
		[...wider.filter(([name]) => !narrower.some(([other]) => other === name)), ...narrower]);

	return ['pmukit', verb, ...inputs.map(quoted), ...wordsOf([...about.options, ...all])].join(' ');
}

/**
 * `remark` says how the command's table differs, if it does.
 * @type {(text: string, remark?: string) => HTMLElement}
 */
export function commandLine(text, remark) {
	// A line must not break after an option's dashes.
	const code = h('code', {},
		text.split(/(--[a-z-]+)/).map((part, i) => i % 2 ? h('span', {}, part) : part));
	const button = h('button', { 'aria-label': 'Copy the command', click: () => {
		getSelection()?.selectAllChildren(code);
		navigator.clipboard?.writeText(text).then(() => {
			button.textContent = 'Copied';
		}, () => {
			button.textContent = 'Selected';
		});
	} }, 'Copy');

	return h('div', { class: 'command' }, code, remark && h('span', { class: 'note' }, remark),
		button);
}

/**
 * For a report that depends on the size of a cache line.
 * @type {Option[]}
 */
export const lineSize = about.line_size === 64 ? [] : [['line-size', String(about.line_size)]];

/** @type {(options: Option[], remark?: string) => HTMLElement} */
export const reportLine = (options, remark) => commandLine(commandFor('report', options), remark);
