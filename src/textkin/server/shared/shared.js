"use strict";
// Texts and labels reach the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const spelt = (label) => [label].flat().join(", ");
const signed = (weight) => (weight > 0 ? "+" : "−") + Math.abs(weight).toFixed(2);
const percent = (share) => (share > 0.999 && share < 1 ? ">99.9%" : `${+(share * 100).toFixed(1)}%`);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}
