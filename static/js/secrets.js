/** Shows the link or token that a form with `data-secret` was given. The server keeps only its hash, so this is the one time. */
import { byId } from "./dom.js";

const [box, field, copy] = ["secret", "secret-text", "secret-copy"].map(byId);

document.addEventListener("earmark:sent", ({ target: form, detail: answer }) => {
  // After any other change it may have been revoked.
  box.hidden = !form.dataset.secret;
  if (box.hidden) return;
  byId("secret-about").textContent = form.dataset.secret;
  field.value = answer.link ?? answer.token;
  copy.textContent = "Copy";
  field.focus();
  field.select();
});

copy.addEventListener("click", async () => {
  field.select();
  // A site served over plain HTTP has no `navigator.clipboard`.
  const isCopied = await (navigator.clipboard?.writeText(field.value).then(() => true, () => false) ?? document.execCommand("copy"));
  copy.textContent = isCopied ? "✓ Copied" : "Press Ctrl-C";
});
