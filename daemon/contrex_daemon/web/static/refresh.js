// Swaps in the newest page each minute, keeping the reader's place, and says so when it cannot.
const EVERY_MS = 60_000;
const FOCUSABLE = "a, summary";

async function refresh() {
  const main = document.querySelector("main");
  const unreachable = document.getElementById("unreachable");
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(EVERY_MS / 2) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.getElementById("main");
    const focused = [...main.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
    for (const open of main.querySelectorAll("details[open]")) {
      page.getElementById(open.id)?.setAttribute("open", "");
    }
    // A proxy's error page has no such element, and ends in the catch below.
    if (!fresh.isEqualNode(main)) {
      main.className = fresh.className;
      main.replaceChildren(...fresh.childNodes);
      main.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
    }
    document.title = page.title;
    unreachable.hidden = true;
  } catch {
    unreachable.hidden = false;
  }
}

setInterval(refresh, EVERY_MS);
// Browsers slow the timers of hidden tabs, and stop them while the machine sleeps.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
