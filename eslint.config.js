import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["server/viewer/**", "examples/support/page/**"], languageOptions: { globals: globals.browser } },
  { files: ["examples/stream-client/**"], languageOptions: { globals: globals.node } },
];
