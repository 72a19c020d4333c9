// SPDX-License-Identifier: MIT
// Numbers, times and names, as people read them.
import { about } from './data.js';

const grouping = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
/** @type {[number, string][]} */
const TIME_UNITS = [[9, 's'], [6, 'ms'], [3, 'us'], [0, 'ns']];

/** What a count is of, within a sentence. */
export const unit = about.unit.toLowerCase();

/**
 * Controls and direction overrides are shown as codes, so that a name cannot pose as another.
 * @type {(text: string) => string}
 */
export const visible = text => text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
	c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** @type {(text: string) => string[]} */
export const linesOf = text => text.split('\n').filter(Boolean);

/** @type {(number: number) => string} */
export const grouped = number => grouping.format(number);

/**
 * With two decimals. A half goes up, as it does in a terminal.
 * @type {(number: number) => string}
 */
export const decimal = number => (Math.round(number * 100 + 1e-7) / 100).toFixed(2);

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${decimal(whole ? 100 * part / whole : 0)}%`;

/** @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) =>
	`${grouped(count)} ${count === 1 ? one : many}`;

/** @type {(time: number) => string} */
export function duration(time) {
	if (about.axis?.in_ticks)
		return `${grouped(time)} ticks`;
	const [digits, name] = TIME_UNITS.find(([power]) => time >= 10 ** power) ?? [0, 's'];
	const fraction = String(time % 10 ** digits).padStart(digits, '0').replace(/0+$/, '');

	return `${Math.floor(time / 10 ** digits)}${fraction && '.'}${fraction}${name}`;
}

/**
 * Exact, and as --time takes it.
 * @type {(time: number) => string}
 */
export const offset = time => `+${about.axis?.in_ticks ? time : duration(time)}`;
