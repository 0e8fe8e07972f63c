import { html } from "hono/html";
import { hidden } from "../../channels/link/markup.ts";
import { sheet } from "../parts/blocks.ts";
import type { Screen } from "../visitor.ts";

export const signInScreen = (base: string, next: string, refused = false): Screen => ({
  title: "Sign in",
  body: sheet(
    "Sign in",
    html`${refused && html`<p class="problem" role="alert">That token was refused. It may have expired, or be for another Worker.</p>`}
<form method="post" action="${base}/sign-in">${hidden({ next })}
<div class="field"><label for="token">Token</label>
<input id="token" name="token" type="password" autocomplete="current-password" aria-describedby="token.hint" required autofocus>
<p id="token.hint" class="hint">The Worker's <code>EDGEWEAVE_TOKEN</code>, or a token made with it. <code>npm start</code> prints the local one.</p></div>
<div class="buttons"><button class="main">Sign in</button></div>
</form>`,
    "alone",
  ),
});
