// Requests to the station, and the session and login that they need.

import { toast } from "./dom.js";

export const STALE_S = 3;
const RETRY_MS = 500;
const COMMAND_TIMEOUT_MS = 60000;

const login = document.getElementById("login");
let csrf;

export class Refusal extends Error {}

export const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

export async function request(path, body) {
  const response = await fetch(path, {
    cache: "no-store",
    signal: AbortSignal.timeout(body ? COMMAND_TIMEOUT_MS : STALE_S * 1000),
    ...(body && {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRF-Token": csrf },
      body: JSON.stringify(body),
    }),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

/** Also renews the CSRF token, which a restart changes. */
async function isLoginNeeded() {
  const session = await request("/api/session");
  csrf = session.csrf;
  return session.login_needed;
}

/** Shows the login form while it is needed, and only while the station answers. */
export async function openSession() {
  try {
    while (await isLoginNeeded()) {
      login.hidden = false;
      await pause();
    }
  } finally {
    login.hidden = true;
  }
}

login.addEventListener("submit", async ({ target: form }) => {
  const password = form.querySelector("input").value;
  form.reset();
  try {
    if (await isLoginNeeded()) await request("/api/login", { password });
  } catch (error) {
    toast(error instanceof Refusal ? error.message : "The station did not answer.", true);
  }
});
