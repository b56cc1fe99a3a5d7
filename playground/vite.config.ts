import { defineConfig } from "vite";

export default defineConfig({
  // The site works from any folder of a host.
  base: "./",
  // z3 needs shared memory, which a browser gives only to a page with these headers.
  preview: {
    headers: { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" },
  },
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 2000 },
});
