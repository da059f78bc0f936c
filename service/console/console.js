// Signs in, follows the stream, and reconnects.

import { drawFloor, drawPeople } from "./map.js";

const RETRY_MS = 1000;
const STALE_MS = 3000; // a running service sends a message at least every second
const form = document.getElementById("sign-in");

function show(text, isLive = false) {
  const state = document.getElementById("state");
  state.textContent = text;
  state.classList.toggle("live", isLive);
  if (!isLive) drawPeople([], 0);
}

async function loadSite() {
  const reply = await fetch("v1/site", { headers: { Authorization: `Bearer ${sessionStorage.token}` } });
  form.hidden = reply.status !== 401;
  if (!form.hidden) return false;
  const site = await reply.json();
  document.getElementById("site").textContent = site.name;
  drawFloor(site);
  return true;
}

function showMessage({ tracks, cameras, time, events }) {
  if (events.some((event) => event.type === "camera_changed")) loadSite();
  if (!cameras.length) return show("No camera is streaming");
  const people = tracks.length === 1 ? "1 person" : `${tracks.length} people`;
  show(`Live: ${people}, ${cameras.length} camera${cameras.length === 1 ? "" : "s"}`, true);
  drawPeople(tracks, time);
}

function retry() {
  show("Reconnecting");
  setTimeout(connect, RETRY_MS);
}

async function connect() {
  try {
    if (!(await loadSite())) return show(sessionStorage.token ? "That token was refused" : "Signed out");
    const address = new URL("v1/tracks/stream", location).href.replace(/^http/, "ws");
    const socket = new WebSocket(address, ["bearer", sessionStorage.token]);
    let watchdog;
    socket.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => show("The service has gone quiet"), STALE_MS);
      showMessage(JSON.parse(data));
    };
    socket.onclose = () => {
      clearTimeout(watchdog);
      retry();
    };
  } catch {
    retry();
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = form.token.value.trim();
  connect();
};

// A fragment never reaches a server or its log.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) {
  sessionStorage.token = linked;
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());
connect();
