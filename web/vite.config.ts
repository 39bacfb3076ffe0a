import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

const schema = readFileSync(new URL("../docs/wire.schema.json", import.meta.url));

/** The host sends these as they are, so that it compresses nothing itself. */
const compressed: Plugin = {
  name: "compressed",
  writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((it) => /\.(js|css)$/.test(it))) {
      const file = readFileSync(`${dir}/${name}`);
      writeFileSync(`${dir}/${name}.gzip`, gzipSync(file, { level: 9 }));
      // Only the first load is worth a third copy in the binary.
      if (name.includes("/index-")) writeFileSync(`${dir}/${name}.br`, brotliCompressSync(file));
    }
  },
};

/** Every browser reads WOFF2, and the other formats of the maths fonts would add a megabyte to the binary. */
const onlyWoff2: Plugin = {
  name: "only-woff2",
  enforce: "pre",
  transform: (css, id) =>
    id.endsWith("katex.min.css") ? css.replace(/,url\([^)]*\.(woff|ttf)\) format\([^)]*\)/g, "") : null,
};

export default defineConfig({
  plugins: [react(), onlyWoff2, compressed],
  define: { SCHEMA_HASH: JSON.stringify(createHash("sha256").update(schema).digest("hex")) },
  // The content security policy allows no font from a data: address.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 800 },
});
