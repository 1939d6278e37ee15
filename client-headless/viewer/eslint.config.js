import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    files: ["page/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      // Names and chat come from strangers, and must stay text.
      "no-restricted-syntax": ["error", ...MARKUP.map((name) => `Identifier[name="${name}"]`)],
    },
  },
  { files: ["browser/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
