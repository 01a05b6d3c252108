import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default defineConfig(
  { ignores: ['out', 'eslint.config.mjs'] },
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // VS Code's interface takes any object of the right shape where it names a class.
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      'no-restricted-properties': [
        'error',
        ...markup.map((property) => ({ property, message: "A program's text must stay text." })),
      ],
    },
  },
);
