// SPDX-License-Identifier: MIT
// "make lint" runs this from the top of the checkout, with the packages in $NODE_PATH.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
	js.configs.recommended,
	{
		rules: {
			'eqeqeq': 'error',
			'max-len': ['error', { code: 108, tabWidth: 2 }],
			'no-eval': 'error',
			'no-implied-eval': 'error',
			'no-shadow': 'error',
			'no-var': 'error',
			'prefer-const': 'error',
			'quotes': ['error', 'single'],
			'semi': 'error',
			// Names from a recording must stay text.
			'no-restricted-properties': ['error',
				...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({ property }))],
		},
	},
	{ files: ['user/**/*.js'], languageOptions: { globals: globals.browser } },
	{ files: ['**/*.{cjs,mjs}'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
