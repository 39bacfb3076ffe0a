import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const schema = readFileSync(new URL("../docs/wire.schema.json", import.meta.url));

export default defineConfig({
  plugins: [react()],
  define: { SCHEMA_HASH: JSON.stringify(createHash("sha256").update(schema).digest("hex")) },
  // The content security policy allows no font from a data: address.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 800 },
});
