import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", ".typing/", "build/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  {
    files: ["server/web/**", "tanksim/bots/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      // Names come from other players, and must only ever be text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  { files: ["tests/**", "examples/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
