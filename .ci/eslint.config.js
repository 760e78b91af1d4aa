const { configs } = require("@eslint/js");
const globals = require("globals");

const PAGE = "harness/src/report/page/*.js";

module.exports = [
  configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }] } },
  { ignores: [PAGE], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  {
    // The page joins these into one script, so they share names, which the type check follows.
    files: [PAGE],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property =>
        ({ property, message: "A game's text must stay text." }))],
    },
  },
];
