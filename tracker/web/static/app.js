// Conveniences only: every page works without them.
"use strict";

const PAUSE_MS = 150;

/** Calls `load` after a pause in the calls, and gives up an answer that a later call has outdated. */
function latestOnly(load, pause = PAUSE_MS) {
  let timer, controller;
  return () => {
    clearTimeout(timer);
    controller?.abort();
    controller = new AbortController();
    timer = setTimeout(() => load(controller.signal).catch(() => {}), pause);
  };
}

/** Offers the site's pages for the line that is being typed. */
function findPagesIn(input) {
  const list = Object.assign(document.createElement("ul"), { id: `${input.id}-found`, className: "found" });
  list.role = "listbox";
  list.hidden = true;
  input.after(list);
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  let chosen = -1;

  function line() {
    const start = input.value.slice(0, input.selectionStart).lastIndexOf("\n") + 1;
    const end = `${input.value}\n`.indexOf("\n", start);
    return { start, end, text: input.value.slice(start, end).trim() };
  }

  function show(pages) {
    list.replaceChildren(
      ...pages.map((page, place) =>
        Object.assign(document.createElement("li"), { id: `${list.id}-${place}`, role: "option", textContent: page }),
      ),
    );
    list.style.top = `${input.offsetTop + input.offsetHeight + 4}px`;
    list.hidden = !pages.length;
    choose(-1);
  }

  function choose(place) {
    chosen = place;
    [...list.children].forEach((item, each) => (item.ariaSelected = each === place));
    list.children[place]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function take(item) {
    const { start, end } = line();
    input.setRangeText(item.textContent, start, end, "end");
    input.dispatchEvent(new Event("change", { bubbles: true }));
    show([]);
  }

  const find = latestOnly(async (signal) => {
    const { text } = line();
    const answer = text && (await fetch(`${input.dataset.pages}?${new URLSearchParams({ like: text })}`, { signal }));
    const pages = answer?.ok ? await answer.json() : [];
    show(document.activeElement === input ? pages.filter((page) => page !== text || pages.length > 1) : []);
  });

  input.addEventListener("input", () => (choose(-1), find()));
  input.addEventListener("blur", () => show([]));
  input.addEventListener("keydown", (event) => {
    const count = list.children.length;
    if (!count) return;
    if (event.key === "ArrowDown") choose((chosen + 1) % count);
    else if (event.key === "ArrowUp") choose((Math.max(chosen, 0) + count - 1) % count);
    else if (event.key === "Enter" && chosen >= 0) take(list.children[chosen]);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault(); // The field keeps the focus.
    if (event.target.matches("li")) take(event.target);
  });
}

/** Keeps what the check says level with the form. */
function checkWhileTyping(panel) {
  const form = panel.closest("form");
  const check = latestOnly(async (signal) => {
    panel.ariaBusy = "true";
    const body = new URLSearchParams(new FormData(form));
    const answer = await fetch(panel.dataset.check, { method: "POST", body, signal });
    if (!answer.redirected && [200, 422].includes(answer.status)) panel.innerHTML = await answer.text();
    panel.ariaBusy = null;
  });
  form.addEventListener("change", (event) => panel.contains(event.target) || check());
}

/** Asks for a part of the page again until the server has it ready. */
function awaitPart(part) {
  setTimeout(async () => {
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    const fresh = page.getElementById(part.id);
    if (!fresh) return location.reload();
    part.replaceWith(fresh);
    if (fresh.hasAttribute("data-pending")) awaitPart(fresh);
  }, 1500);
}

document.querySelectorAll("[data-pages]").forEach(findPagesIn);
document.querySelectorAll("[data-check]").forEach(checkWhileTyping);
document.querySelectorAll("[data-pending]").forEach(awaitPart);
const place = document.querySelector(".side nav [aria-current]");
place?.parentElement.scrollTo(place.offsetLeft - 120, 0); // On a phone, the menu slides sideways.
document.addEventListener("submit", ({ target }) => target.method === "post" && (target.ariaBusy = "true"));
window.addEventListener("pageshow", () => [...document.forms].forEach((form) => (form.ariaBusy = null)));
