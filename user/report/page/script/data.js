// SPDX-License-Identifier: MIT
// Reads the tables that pack.c put in the page. docs/page.md describes their format.

/**
 * @typedef {object} About What is not a table.
 * @property {string[]} inputs
 * @property {[string, string | null][]} options Those of the input. No name has dashes.
 * @property {[string, string][]} filters
 * @property {string} source Such as "SPE trace".
 * @property {string} unit What a count is of, such as "Records".
 * @property {number} bytes
 * @property {number} line_size Of a cache line.
 * @property {string | null} simulated What a simulated recording can be trusted for.
 * @property {string} loss A line for each cause.
 * @property {string} notes Likewise.
 * @property {string} code_notes Likewise, for what the annotated code lacks.
 * @property {string} [sharing_note] If shared cache lines were looked for in only a part.
 * @property {boolean} with_source
 * @property {string | null} no_stacks Why there are none.
 * @property {string | null} stacks_in Another event of the recording that has them.
 * @property {string | null} no_times Why there are none.
 * @property {Axis | null} axis
 * @property {[string, string | null][]} asked The options of the table that was asked for.
 * @property {string} [method] Only in a comparison: how it tells change from noise.
 *
 * @typedef {object} Axis Times count from the start of the recording.
 * @property {number} origin Where the first interval starts.
 * @property {number} step
 * @property {number} steps
 * @property {number} first The span that the page's own filter lets through.
 * @property {number} last
 * @property {boolean} in_ticks
 *
 * @typedef {object} ColumnHeader
 * @property {string} name
 * @property {string} title
 * @property {string} type
 * @property {string} absent
 * @property {boolean} delta
 * @property {number[]} bytes Of the low halves and, if there are any, the high halves.
 *
 * @typedef {object} TableHeader
 * @property {string} name
 * @property {string} role
 * @property {string} title
 * @property {string} why_empty
 * @property {number} rows
 * @property {number} hidden Rows that were left out.
 * @property {string} left_out What those are; in a cube, what each has.
 * @property {number} weight What each count stands for: above 1 in a subsample.
 * @property {ColumnHeader[]} columns
 */

const HALF = 2 ** 32;

/**
 * A function that calls `make` only once.
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
export function once(make) {
	/** @type {T[]} */
	const made = [];

	return () => {
		if (!made.length)
			made.push(make());
		return made[0];
	};
}

/** @type {(bytes: Uint8Array, rows: number, delta: boolean) => Float64Array} */
function readNumbers(bytes, rows, delta) {
	const values = new Float64Array(rows);

	for (let row = 0, at = 0, last = 0; row < rows; row++) {
		let value = bytes[at] & 127;

		for (let scale = 128; bytes[at++] & 128; scale *= 128)
			value += (bytes[at] & 127) * scale;
		if (delta)
			last += value % 2 ? -(value + 1) / 2 : value / 2;
		else
			last = value;
		values[row] = last ? last - 1 : NaN;
	}
	return values;
}

/** It is decoded at its first use. */
export class Column {
	/** @param {ColumnHeader} header @param {Uint8Array} bytes @param {number} rows */
	constructor(header, bytes, rows) {
		const [split, wide] = header.bytes;

		this.name = header.name;
		this.title = header.title;
		this.type = header.type;
		this.absent = header.absent;
		this.isText = ['text', 'path', 'function'].includes(header.type);
		this.low = once(() => readNumbers(bytes, rows, header.delta));
		this.high = once(() => wide ? readNumbers(bytes.subarray(split), rows, true) : null);
		this.hasCells = once(() => this.low().some(low => low >= 0));
		/** NaN is an empty cell, and text is an index into `strings`. Large values are rounded. */
		this.values = once(() => {
			const high = this.high();

			if (!high)
				return this.low();
			// A change has its sign in its high half.
			if (header.type === 'change')
				return this.low().map((low, row) => high[row] ? -low : low);
			return this.low().map((low, row) => low + HALF * high[row]);
		});
	}

	/**
	 * The cell as programs get it: addresses in hex, and no separators. Null if it is empty.
	 * @param {number} row
	 */
	cell(row) {
		const low = this.low()[row], high = this.high();

		if (Number.isNaN(low))
			return null;
		if (this.isText)
			return strings[low];
		const value = high ? BigInt(high[row]) << 32n | BigInt(low) : low;

		return this.type === 'hex' ? `0x${value.toString(16)}` : String(value);
	}
}

export class Table {
	/** @param {TableHeader} header @param {Uint8Array} bytes */
	constructor(header, bytes) {
		let at = 0;

		this.name = header.name;
		this.role = header.role;
		this.title = header.title;
		this.whyEmpty = header.why_empty;
		this.rows = header.rows;
		this.hidden = header.hidden;
		this.leftOut = header.left_out;
		this.weight = header.weight;
		this.bytes = bytes;
		this.columns = new Map(header.columns.map(column => {
			const start = at;

			at += column.bytes[0] + (column.bytes[1] ?? 0);
			return [column.name, new Column(column, bytes.subarray(start, at), header.rows)];
		}));
	}

	/** @param {string} name */
	values(name) {
		return this.columns.get(name)?.values() ?? new Float64Array(this.rows).fill(NaN);
	}

	/** @param {string} name @param {number} row */
	cell(name, row) {
		return this.columns.get(name)?.cell(row) ?? null;
	}

	/**
	 * Marks the rows whose cell in the column `name` is one of `cells`.
	 * @param {string} name
	 * @param {(string | null)[]} cells
	 */
	match(name, cells) {
		const column = this.columns.get(name), values = this.values(name);
		const wanted = new Set(cells.map(cell => {
			if (cell === null)
				return NaN;
			return column?.isText ? strings.indexOf(cell) : Number(cell);
		}));
		const marks = new Uint8Array(this.rows);

		for (let row = 0; row < this.rows; row++) {
			// Neighbouring kernel addresses round to the same number.
			if (values[row] === values[row - 1] && values[row] < Number.MAX_SAFE_INTEGER)
				marks[row] = marks[row - 1];
			else if (wanted.has(values[row]))
				marks[row] = +(!column?.high() || cells.includes(column.cell(row)));
		}
		return marks;
	}

	/**
	 * The rows that have all these cells.
	 * @param {Record<string, string | null>} cells
	 */
	find(cells) {
		const tests = Object.entries(cells).map(([name, cell]) => this.match(name, [cell]));
		const rows = [];

		for (let row = 0; row < this.rows; row++) {
			if (tests.every(marks => marks[row]))
				rows.push(row);
		}
		return rows;
	}
}

/** @type {(element: Element) => Promise<Table>} */
async function readTable(element) {
	/** @type {TableHeader} */
	const header = JSON.parse(element.textContent);
	const text = atob(element.nextElementSibling?.textContent ?? ''), packed = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++)
		packed[i] = text.charCodeAt(i);
	const inflater = new DecompressionStream('deflate'), writer = inflater.writable.getWriter();
	const [buffer] = await Promise.all([
		new Response(inflater.readable).arrayBuffer(), writer.write(packed), writer.close(),
	]);

	return new Table(header, new Uint8Array(buffer));
}

/** @type {About} */
export const about = JSON.parse(document.getElementById('about')?.textContent ?? '');

const allTables = await Promise.all([...document.querySelectorAll('script.table')].map(readTable));

/** @type {(role: string) => Map<string, Table>} */
const withRole = role =>
	new Map(allTables.filter(table => table.role === role).map(table => [table.name, table]));

/** All the page's text, sorted, so that the order of indexes is the order of texts. */
export const strings = new TextDecoder('utf-8', { ignoreBOM: true })
	.decode(withRole('strings').get('strings')?.bytes).split('\0');
/** The distinct values of each key: functions, threads and so on. */
export const dimensions = withRole('dimension');
/** Figures, with a column that gives a row of each of one or more dimensions. */
export const cubes = withRole('cube');
/** Tables that no selection changes. */
export const fixed = withRole('fixed');

/** @type {(name: string) => Table} */
export function dimension(name) {
	const table = dimensions.get(name);

	if (!table)
		throw new Error(`the page has no dimension ${name}`);
	return table;
}
