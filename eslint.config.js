import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['dist', 'target', 'test-results']},
  js.configs.recommended,
  {rules: {'eqeqeq': 'error', 'no-var': 'error', 'prefer-const': 'error'}},
  {files: ['src/loader/**'], languageOptions: {globals: globals.browser}},
  {files: ['src/command/**'], languageOptions: {globals: globals.nodeBuiltin}},
  // Tests run in Node, and send some of their functions to the page.
  {files: ['*.js', '.ci/**', 'tests/**', 'assets/recipes/**'], languageOptions: {globals: {...globals.node, ...globals.browser}}},
];
