// SPDX-License-Identifier: MIT
// The cache lines that threads fight over, and who touches each. With no selection the figures are
// those of the report. Under one they come from the subsample.
import { lineSize, reportLine } from './command.js';
import { about, dimension, fixed } from './data.js';
import { subjectHeading } from './details.js';
import { heading, note } from './dom.js';
import { grouped, unit } from './format.js';
import { COMMAND_HAS_ALL, fixedListing, groupListing, leftOut, upTo } from './listing.js';
import { FIGURES } from './metrics.js';
import { query, sumOf } from './query.js';
import { parameter, selection, within } from './state.js';
import { drawTable } from './table.js';

/** @import { Child } from './dom.js' */

const LINE_COLUMNS = ['cacheline', 'physical_line', 'verdict', 'line_object'];
const VERDICTS = 'In false sharing the threads use different offsets: move those apart. In true ' +
	'sharing they use the same: share less.';
const WHOLE_PAGE = 'Which lines are shared, and how, was judged without the selection.';

/** @returns {Child[]} */
export function sharingView() {
	const lines = dimension('shared_line'), report = fixed.get('sharing');
	const listing = selection().length ?
		groupListing(query(['shared_line'], selection()), [LINE_COLUMNS], FIGURES.sharing) :
		{ ...fixedListing(lines, upTo(lines.rows), [...LINE_COLUMNS, 'count']), order: 'count' };

	if (report && !lines.rows)
		listing.whyEmpty = report.whyEmpty;
	listing.notes?.push(...about.sharing_note ? [about.sharing_note] : report ? leftOut(report) : [],
		...selection().length ? [WHOLE_PAGE] : []);
	return [heading('Shared cache lines', note(VERDICTS)),
		drawTable('main', listing, reportLine([['by', 'cacheline'], ...lineSize]))];
}

/** @returns {Child[]} */
export function cacheLineView() {
	const lines = dimension('shared_line'), report = fixed.get('sharing');
	const cacheline = parameter('cacheline'), first = parameter('row');
	const [line] = lines.find(first === null ? { cacheline } : { first_row: first });

	if (line === undefined || !report)
		return [subjectHeading('sharing', 'Shared cache lines', `Cache line ${cacheline}`),
			note('This line is not among those in the page. The command looks at all.'),
			reportLine([['by', 'cacheline'], ...lineSize])];
	const title = `Cache line ${lines.cell('cacheline', line) ?? lines.cell('physical_line', line)}`;
	const [start, end] = ['first_row', 'end_row'].map(name => lines.values(name)[line]);
	const names = [...report.columns.keys()];
	const listing = selection().length ? groupListing(
		query(['offset', 'thread', 'instruction'], within({ first_row: String(start) })),
		[['offset'], ['tid', 'comm'], ['symbol', 'symbol_offset', 'file', 'line']], FIGURES.sharing) :
		fixedListing(report, upTo(end - start).map(row => start + row),
			names.slice(names.indexOf('offset')));
	const missing = lines.values('count')[line] -
		sumOf(report.values('count').subarray(start, end));

	if (!selection().length)
		listing.notes = missing ? ['The page leaves out the lesser rows of this line, with ' +
			`${grouped(missing)} ${unit}. ${COMMAND_HAS_ALL}`] : [];

	return [
		subjectHeading('sharing', 'Shared cache lines', title, note(lines.cell('verdict', line))),
		drawTable('main', listing, reportLine([['by', 'cacheline'], ...lineSize], 'has every line\'s rows')),
	];
}
