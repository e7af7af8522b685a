import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/', 'build-*/', 'var/'] },
  js.configs.recommended,
  {
    // What Node 18, the version in Debian 12, can parse.
    languageOptions: { ecmaVersion: 2022, globals: globals.nodeBuiltin },
    rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' },
  },
  { files: ['src/**/*.js'], languageOptions: { globals: globals.browser } },
];
