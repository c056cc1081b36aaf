"use strict";
// Texts and labels reach the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const spelt = (label) => [label].flat().join(", ") || "[] (no tag)";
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

// It has no message for the page's notice: the fault is shown beside the token's field.
class TokenError extends Error {}

function showTokenFault(message) {
  byId("token").ariaInvalid = message !== "";
  byId("token").parentElement.querySelector(".bad")?.remove();
  if (message) byId("token").after(Object.assign(element("strong", "bad", message), { role: "alert" }));
}

async function call(path, body, signal) {
  const token = byId("token").value.trim();
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token.replace(/[^!-~]/g, " ")}`;
  const sent = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, { ...sent, headers, signal }).catch(() => {
    throw new Error(signal?.aborted ? "The service does not answer." : "The service cannot be reached.");
  });
  showTokenFault(response.status === 401 && token ? "That is not the token." : "");
  if (response.status === 401) {
    byId("locked").hidden = false;
    throw new TokenError();
  }
  const answer = await response.json().catch(() => {
    throw new Error(`The service cannot be reached (HTTP status ${response.status}).`);
  });
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}
