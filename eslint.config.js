import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["server/viewer/**"], languageOptions: { globals: globals.browser } },
  { files: ["examples/**"], languageOptions: { globals: globals.node } },
];
