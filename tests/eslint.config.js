// `npm run lint` starts in the repository's root, so that this covers the widget's loader and the preview too.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["**/target/", "**/dist/", "**/output/"]),
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.browser, parserOptions: { tsconfigRootDir: import.meta.dirname } },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: { eqeqeq: "error" },
  },
  { files: ["packaging/**"], languageOptions: { globals: globals.node } },
);
