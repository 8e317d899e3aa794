"use strict";
// What all pages share. Data only ever becomes text nodes, never markup.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

/** An element from "tag.class", its attributes (or listeners, as `onclick`) and its children. */
function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "line", "circle", "text", "image", "rect"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const spaced = (name) => name.replaceAll("_", " ");
const number = (value) => value.toLocaleString("en");

/** A page keeps its state after the # of its address, so that Back and a reload work. */
const address = {
  read: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  write(state, { replace = false } = {}) {
    const stated = Object.entries(state).filter(([, value]) => value != null);
    const hash = `#${new URLSearchParams(stated)}`;
    if (hash === (location.hash || "#")) return;
    try {
      history[replace ? "replaceState" : "pushState"](null, "", hash);
    } catch {
      // A notebook's frame has no address of its own.
    }
  },
};

/** Show `items` a page at a time, and hide the button once all are shown. */
function paged(items, size, button, append) {
  let shown = 0;
  button.onclick = () => {
    append(items.slice(shown, (shown += size)));
    button.hidden = shown >= items.length;
  };
  button.onclick();
}
