import js from "@eslint/js";
import globals from "globals";

export default [
  // The classic scripts are joined into one as a page is built, so they cannot be checked alone.
  { ignores: ["**/.venv/", "src/spanwise/display/pages/web/*.js"] },
  js.configs.recommended,
  // The type checker knows the globals of the source.
  { files: ["src/**"], rules: { "no-undef": "off" } },
  { files: ["tests/**", "benchmarks/**"], languageOptions: { globals: globals.node } },
];
