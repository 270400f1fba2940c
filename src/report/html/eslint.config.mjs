// The files are joined into one script, so they share a scope. tsc finds undefined names.
const plain = [
  "array-callback-return",
  "eqeqeq",
  "no-constant-binary-expression",
  "no-dupe-else-if",
  "no-eval",
  "no-implied-eval",
  "no-new-func",
  "no-self-compare",
  "no-unreachable",
  "no-useless-assignment",
  "no-var",
  "prefer-const",
  "prefer-template",
];
const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write", "setHTMLUnsafe"];

export default [
  {
    files: ["page/*.js"],
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      ...Object.fromEntries(plain.map((rule) => [rule, "error"])),
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        ...parsesMarkup.map((property) => ({ property, message: "Show text as text." })),
      ],
    },
  },
];
