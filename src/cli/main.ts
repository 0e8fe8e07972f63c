import { report } from "./exit.ts";
import { run } from "./program.ts";

// The reader has seen enough, as `head` does.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exit(error.code === "EPIPE" ? 0 : report(error, false));
});

await run(process.argv.slice(2));
