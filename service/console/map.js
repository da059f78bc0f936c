// Draws the floor and its people. Units are metres; SVG's y runs down, so y is negated.

const TRAIL_SECONDS = 3;
const trails = new Map();
let unit = 0.2; // a marker's radius, which grows with the floor

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const line = (points) => points.map(([x, y], index) => `${index ? "L" : "M"}${x} ${-y}`).join("");
const label = (text, x, y, size) => shape("text", { x, y: -y, "font-size": size }, text);

function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

function metreLines([left, bottom, right, top]) {
  let path = "";
  for (let x = Math.ceil(left); x < right; x++) path += line([[x, bottom], [x, top]]);
  for (let y = Math.ceil(bottom); y < top; y++) path += line([[left, y], [right, y]]);
  return shape("path", { class: "metres", d: path });
}

function zone({ id, polygon }) {
  const [left, , right, top] = bounds(polygon);
  const outline = shape("path", { class: "zone", d: line(polygon) });
  return shape("g", {}, outline, label(id, (left + right) / 2, top - unit, 0.8 * unit));
}

function camera({ id, position: [x, y], heading }) {
  const transform = `translate(${x} ${-y}) rotate(${(-heading * 180) / Math.PI}) scale(${unit})`;
  const cone = shape("path", { class: "camera", d: "M0 0L1.4 -0.6V0.6Z", transform });
  return shape("g", {}, cone, label(id, x, y - Math.sign(Math.sin(heading) || 1) * unit, 0.8 * unit));
}

export function drawFloor(site) {
  const floor = document.getElementById("floor");
  if (!site.area.length) return floor.replaceChildren();
  const points = [...site.area.flat(), ...site.cameras.map((one) => one.position)];
  const [left, bottom, right, top] = bounds(points);
  unit = Math.max(0.2, (right - left) / 70, (top - bottom) / 50);
  const box = [left - 4 * unit, -top - 3 * unit, right - left + 8 * unit, top - bottom + 6 * unit];
  document.getElementById("map").setAttribute("viewBox", box.join(" "));
  floor.replaceChildren(
    shape("path", { class: "area", d: site.area.map(line).join("") }),
    metreLines(bounds(site.area.flat())),
    ...site.zones.map(zone),
    ...site.walls.map((wall) => shape("path", { class: "wall", d: line(wall) })),
    ...site.cameras.map(camera),
  );
}

function person({ id, x, y, state }, time) {
  const trail = [...(trails.get(id) ?? []).filter((step) => step[2] > time - TRAIL_SECONDS), [x, y, time]];
  trails.set(id, trail);
  return shape(
    "g",
    { class: `person ${state}`, color: `hsl(${(id * 137.5) % 360} 75% 68%)` },
    shape("path", { d: line(trail) }),
    shape("circle", { cx: x, cy: -y, r: unit }),
    label(id, x, y, unit * Math.min(1.1, 2.6 / String(id).length)),
  );
}

export function drawPeople(tracks, time) {
  const present = new Set(tracks.map((track) => track.id));
  for (const id of trails.keys()) if (!present.has(id)) trails.delete(id);
  document.getElementById("people").replaceChildren(...tracks.map((track) => person(track, time)));
}
