// SPDX-License-Identifier: GPL-2.0
// Reads what a page shows, and compares it with the output of the command that the page gives.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

/** Columns that name a row. */
const KEYS = ['symbol', 'dso', 'function', 'file', 'line', 'address', 'symbol_offset', 'pid', 'tid',
	'comm', 'cpu', 'op', 'source', 'object', 'type', 'member', 'cacheline', 'offset'];

const shell = command => execFileSync('bash', ['-c', command],
	{ encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'pipe'] });

export const rowsOf = command => JSON.parse(shell(`${command} --format json`)).rows;

export const numberIn = text => Number(text.match(/-?[\d,.]+/)[0].replaceAll(',', ''));

/** The table within `selector`: each row's text and tips by column, and the command under it. */
export const readTable = (page, selector = 'main') => page.locator(selector).evaluate(root => {
	const names = [...root.querySelectorAll('th')].map(cell => cell.dataset.name);
	const rows = [...root.querySelectorAll('tbody tr')].filter(row => row.cells.length === names.length);
	const by = get => rows.map(row => Object.fromEntries(names.map((name, i) => [name, get(row.cells[i])])));

	return {
		rows: by(cell => cell.textContent), tips: by(cell => cell.title),
		command: root.querySelector('.command code').textContent,
		caveat: root.querySelector('.caveat')?.textContent ?? '',
	};
});

export const column = async (page, name, selector) =>
	(await readTable(page, selector)).rows.map(row => row[name]);

/**
 * Every figure that is not marked must equal the command's. Of those that are marked and state an
 * error, nine in ten must lie within it, and all within three times as much.
 * Gives how many figures of each kind were compared.
 */
export async function compareWithCommand(page, selector, renamed = {}) {
	const { rows, tips, command } = await readTable(page, selector);
	const expected = rowsOf(command), tally = { exact: 0, estimated: 0, outside: 0 };
	const keys = KEYS.filter(name => name in rows[0] && name in expected[0]);
	const keyOf = row => keys.map(name => String(row[name] ?? '').replace(/^(\[unknown\]|\?|-)$/, ''))
		.join('|');
	const byKey = new Map(expected.map(row => [keyOf(row), row]));

	rows.forEach((row, i) => {
		const truth = byKey.get(keyOf(row));

		assert(truth, `${command} has no row ${keyOf(row)}`);
		for (const [name, text] of Object.entries(row)) {
			const value = truth[renamed[name] ?? name], error = tips[i][name].match(/±.*/);
			const what = `${name} of ${keyOf(row)} is ${text}, and ${value} in ${command}`;

			if (keys.includes(name) || typeof value !== 'number' || !text && !value)
				continue;
			if (text && !text.startsWith('≈')) {
				assert.equal(numberIn(text), value, what);
				tally.exact++;
			} else if (error) {
				assert(Math.abs(numberIn(text) - value) <= 3 * numberIn(error[0]), `${what} (${error})`);
				tally.outside += Math.abs(numberIn(text) - value) > numberIn(error[0]);
				tally.estimated++;
			} else {
				assert(text || row.count?.startsWith('≈') || /^(median|p99)/.test(name), what);
			}
		}
	});
	assert(tally.exact + tally.estimated > 0, `nothing was compared with ${command}`);
	assert(tally.outside <= Math.max(tally.estimated / 10, 1), `${command}: ${JSON.stringify(tally)}`);
	return { ...tally, rows: rows.length, allRows: expected.length };
}
