// @ts-check
// What the pages add to plain forms and links: local times, live questions and a few keys.

const csrf = document.body.dataset.csrf ?? "";

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
const all = (selector, within = document) => [.../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector))];

// Times

// The time left is by the gateway's clock, which this machine's may not match.
const clockOffset = Number(document.body.dataset.now) - Date.now();

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const timeForms = {
  date: { dateStyle: "medium", timeStyle: "short" },
  clock: { timeStyle: "medium" },
  minute: { timeStyle: "short" },
  hour: { weekday: "short", hour: "numeric" },
  day: { month: "short", day: "numeric" },
};
const formats = new Map(Object.entries(timeForms).map(([form, options]) => [form, new Intl.DateTimeFormat(undefined, options)]));
const relative = new Intl.RelativeTimeFormat("en");

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["day", 86400], ["hour", 3600], ["minute", 60]];

/** @param {number} seconds from now */
function distance(seconds) {
  const unit = units.find(([, size]) => Math.abs(seconds) >= size);
  if (unit) return relative.format(Math.round(seconds / unit[1]), unit[0]);
  return seconds > 2 ? "in under a minute" : "just now";
}

/** @param {number} seconds from now */
function countdown(seconds) {
  const left = Math.max(0, Math.round(seconds));
  return `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
}

function showTimes(selector = "time") {
  for (const tag of all(selector)) {
    const time = new Date(tag.getAttribute("datetime") ?? "");
    const seconds = (time.getTime() - Date.now() - clockOffset) / 1000;
    const form = tag.dataset.form ?? "";
    const text = formats.get(form)?.format(time) ?? (form === "left" ? countdown(seconds) : distance(seconds));
    if (tag.textContent !== text) tag.textContent = text;
    tag.title ||= formats.get("date")?.format(time) ?? "";
  }
}

// Messages

let toastTimer = 0;

/** @param {string} message */
function toast(message) {
  const [box] = all("#toast");
  box.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 2000 + 60 * message.length);
}

/** @param {Error} error */
const complain = (error) => toast(error.message);

// Requests

const headers = { "X-Requested-With": "fetch", "X-CSRF-Token": csrf };
const unreachable = "The gateway cannot be reached.";

/**
 * Gets a page, or posts a form. It fails with words for the reader.
 * @param {string} url
 * @param {URLSearchParams} [body]
 */
async function load(url, body) {
  const reply = await fetch(url, { method: body ? "POST" : "GET", headers, body, signal: AbortSignal.timeout(30000) }).catch(() => null);
  if (reply?.ok) return new DOMParser().parseFromString(await reply.text(), "text/html");
  throw new Error((await reply?.json().catch(() => null))?.error ?? unreachable);
}

/**
 * Gives the element with this id what it holds in a newer page.
 * @param {string} id
 * @param {Document} page
 */
function update(id, page) {
  document.getElementById(id)?.replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
  showTimes();
}

/**
 * Posts a form without leaving the page, so that loading it again repeats nothing.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const fields = /** @type {string[][]} */ ([...new FormData(form, button)]);
  const page = await load(form.action, new URLSearchParams(fields));
  if (form.dataset.updates) {
    update(form.dataset.updates, page);
    return all(`#${form.dataset.updates} [data-copy]`)[0]?.focus();
  }
  toast(form.dataset.done ?? "");
  for (const other of all("form", form.closest("article") ?? form)) /** @type {HTMLFormElement} */ (other).reset();
  return all("#watching").length ? refresh() : location.reload();
}

/**
 * Puts the next rows of a list in the place of the link to them.
 * @param {HTMLElement} link
 */
async function showMore(link) {
  const rows = all("#decisions > li", await load(link.getAttribute("href") ?? ""));
  const hadFocus = link === document.activeElement;
  link.closest("li")?.replaceWith(...rows);
  if (hadFocus) rows[0]?.querySelector("a")?.focus();
  showTimes();
  searchOn();
}

/**
 * Does one thing at a time for an element: a second click is not a second answer.
 * @param {HTMLElement} element
 * @param {() => Promise<void>} work
 */
function busyWith(element, work) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  work().catch(complain).finally(() => (element.ariaBusy = null));
}

// A search looks at a stretch of the records at a time, and goes on while its end is in sight.
const inSight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    inSight.unobserve(target);
    busyWith(/** @type {HTMLElement} */ (target), () => showMore(/** @type {HTMLElement} */ (target)));
  }
});
const searchOn = () => all("[data-more=unasked]").forEach((link) => inSight.observe(link));

// A page does not wait for figures that take long to count.
async function awaitFigures() {
  while (all("#counted[data-pending]").length) {
    const page = await load(location.href);
    all("#counted")[0].replaceWith(...all("#counted", page));
    showTimes();
  }
}

// Live questions

/** A click this soon after the questions have moved was meant for something else. */
const settleMillis = 600;
let movedAt = -Infinity;

/** @param {Element} item */
const hasTypedReason = (item) => all("input[name=reason]", item).some((input) => /** @type {HTMLInputElement} */ (input).value !== "");

/**
 * Brings a list up to date. An item that is still there is neither replaced nor
 * moved, so that its focus, selection and typed text stay.
 * @param {HTMLElement} list
 * @param {HTMLElement} fresh
 */
function reconcile(list, fresh) {
  const items = all(":scope > *", fresh);
  for (const old of all(":scope > *", list)) {
    const next = items.find((item) => item.id === old.id);
    if (next && next.dataset.state === old.dataset.state) {
      all("[data-live]", old)[0]?.replaceWith(all("[data-live]", next)[0]);
    } else if (old.contains(document.activeElement) && hasTypedReason(old)) {
      all("[data-live]", old)[0].textContent = "No longer open";
      for (const button of all("button", old)) button.setAttribute("disabled", "");
      old.addEventListener("focusout", () => refresh().catch(complain), { once: true });
    } else {
      // Focus goes to a question as a whole, where a repeated key answers nothing.
      if (old.contains(document.activeElement)) /** @type {HTMLElement?} */ (old.nextElementSibling)?.focus({ preventScroll: true });
      old.remove();
    }
  }
  /** @type {HTMLElement | null} */
  let previous = null;
  for (const item of items) {
    const kept = document.getElementById(item.id);
    if (!kept) previous ? previous.after(item) : list.prepend(item);
    previous = kept ?? item;
  }
}

const buttonPlaces = () => all("[data-list] button").map((button) => `${button.closest("[id]")?.id} ${button.getBoundingClientRect().top}`);

let refreshes = 0;

async function refresh() {
  const mine = ++refreshes;
  const page = await load(location.pathname);
  if (mine !== refreshes) return;
  const before = buttonPlaces();
  for (const list of all("[data-list]")) reconcile(list, page.getElementById(list.id) ?? list);
  showTimes();
  if (buttonPlaces().some((place) => !before.includes(place))) movedAt = performance.now();
  countInTitle();
}

const title = document.title;

function countInTitle() {
  const waiting = all(".held").length;
  document.title = waiting ? `(${waiting}) ${title}` : title;
}

/** @typedef {{state: "on" | "away" | "signed-out", version: string}} News */

let shownVersion = "";

/** @param {News} news */
function hear({ state, version }) {
  const [sign] = all("#watching");
  const text = { on: "Watching", away: "Reconnecting…", "signed-out": "Signed out: load the page again" }[state];
  sign.dataset.state = state;
  if (sign.textContent !== text) sign.textContent = text;
  if (state === "on" && version !== shownVersion) {
    shownVersion = version;
    refresh().catch(() => (shownVersion = ""));
  }
}

/**
 * Each request counts as watching for a few seconds. The next follows it with no
 * timer, because browsers slow the timers of a tab in the background.
 * @param {(news: News) => void} tell
 */
async function watch(tell) {
  for (let version = ""; ; ) {
    try {
      const reply = await fetch("/console/watch", {
        method: "POST",
        headers: { ...headers, "Content-Type": "application/json" },
        body: JSON.stringify({ version }),
        signal: AbortSignal.timeout(15000),
      });
      if (reply.status === 401 || reply.status === 403) return tell({ state: "signed-out", version });
      if (!reply.ok) throw new Error(reply.statusText);
      ({ version } = await reply.json());
      tell({ state: "on", version });
    } catch {
      tell({ state: "away", version: (version = "") });
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

// A browser has six connections to a host, so one tab watches for all of them.
function watchInOneTab() {
  if (!navigator.locks) return watch(hear);
  const name = `watch ${csrf}`;
  const tabs = new BroadcastChannel(name);
  tabs.onmessage = (message) => hear(message.data);
  return navigator.locks.request(name, () =>
    watch((news) => {
      tabs.postMessage(news);
      hear(news);
    }),
  );
}

// Events

document.addEventListener(
  "click",
  (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const button = target.closest("button");
    const more = /** @type {HTMLElement?} */ (target.closest("[data-more]"));
    if (more) {
      event.preventDefault();
      busyWith(more, () => showMore(more));
    } else if (button?.closest("[data-list]") && event.detail > 0 && performance.now() - movedAt < settleMillis) {
      event.preventDefault();
      event.stopPropagation();
      toast("The questions moved just then. Look again, and click.");
    } else if (button?.dataset.copy) {
      const [source] = all(`#${button.dataset.copy}`);
      getSelection()?.selectAllChildren(source);
      navigator.clipboard?.writeText(source.textContent ?? "").then(() => toast("Copied."), complain);
    }
  },
  true,
);

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    event.preventDefault();
  } else if (form.dataset.done || form.dataset.updates) {
    event.preventDefault();
    busyWith(form.closest("article") ?? form, () => send(form, event.submitter));
  }
});

// A keyboard changes a menu at each arrow key, so only a pointer's choice applies at once.
let usesPointer = false;
document.addEventListener("pointerdown", () => (usesPointer = true));
document.addEventListener("change", (event) => {
  const menu = /** @type {HTMLSelectElement} */ (event.target);
  if (usesPointer && menu.matches("[data-instant] :is(select, [type=checkbox])")) menu.form?.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  usesPointer = false;
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
  if (event.key === "/") {
    all("input[type=search], input[name=command]")[0]?.focus();
    event.preventDefault();
  } else if (event.key === "j" || event.key === "k") {
    const stops = all("[data-list] > article, .row-link");
    const here = stops.findIndex((stop) => stop.contains(target));
    stops[Math.max(0, here + (event.key === "j" ? 1 : -1))]?.focus();
  }
});

showTimes();
searchOn();
awaitFigures().catch(complain);
// On a phone the sections scroll sideways.
all(".top [aria-current]").forEach((here) => here.parentElement?.scrollTo(here.offsetLeft - innerWidth / 2, 0));
setInterval(() => showTimes("time[data-form=left]"), 500);
setInterval(showTimes, 20000);
if (all("#watching").length) {
  countInTitle();
  watchInOneTab();
}
