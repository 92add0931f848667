import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['dist', 'target', 'test-results']},
  js.configs.recommended,
  {rules: {'eqeqeq': 'error', 'no-var': 'error', 'prefer-const': 'error'}},
  {files: ['src/**'], languageOptions: {globals: globals.browser}},
  // Tests run in Node, and send some of their functions to the page.
  {files: ['*.js', 'tests/**'], languageOptions: {globals: {...globals.node, ...globals.browser}}},
];
