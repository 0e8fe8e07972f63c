import { build } from "esbuild";
import { expect, test } from "vitest";

/** The model code and the SDK's files that a Worker with this import would load. */
async function modelFiles(entry) {
  const { metafile } = await build({
    stdin: { contents: `export * from "${entry}";`, resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
    metafile: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  });
  return Object.keys(metafile.inputs).filter((file) =>
    /node_modules\/(ai|@ai-sdk)\/|src\/models\//.test(file),
  );
}

test('only "edgeweave/models" brings the AI SDK into a Worker', async () => {
  expect(await modelFiles("edgeweave")).toEqual([]);
  expect(await modelFiles("edgeweave/models")).toContainEqual(
    expect.stringContaining("node_modules/ai/"),
  );
});
