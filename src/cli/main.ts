import { report } from "./exit.ts";
import { run } from "./program.ts";

// A reader such as `head` closes the pipe once it has seen enough, which is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exit(error.code === "EPIPE" ? 0 : report(error, false));
});

await run(process.argv.slice(2));
