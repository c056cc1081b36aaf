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

function notify(message) {
  byId("notice").textContent = message ?? "";
  byId("notice").hidden = !message;
}

async function call(path, body) {
  const token = byId("token").value.trim();
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token.replace(/[^!-~]/g, " ")}`;
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.status === 401) {
    byId("locked").hidden = false;
    throw new Error(token ? "That is not the token." : "");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}
