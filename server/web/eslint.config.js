import typescript from 'typescript-eslint';

const MARKUP = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'bindPopup', 'setContent'];

export default typescript.config(...typescript.configs.strict, ...typescript.configs.stylistic, {
  rules: {
    eqeqeq: ['error', 'always', { null: 'ignore' }],
    'max-len': ['error', { code: 100, ignoreRegExpLiterals: true }],
    'no-restricted-properties': [
      'error',
      ...MARKUP.map((property) => ({ property, message: 'Text stays text: build nodes with h().' })),
    ],
  },
});
