// Draws the flame graph from the data that flamegraph.c writes, and makes it interactive.
// Names reach the page only as textContent.
"use strict";

const SVG = "http://www.w3.org/2000/svg", HTML = "http://www.w3.org/1999/xhtml";
const page = document.documentElement, byId = id => document.getElementById(id);
const canvas = byId("frames"), header = byId("header");
const ROW = +canvas.dataset.row, TOP = canvas.y.baseVal.value;
// In pixels: what is narrower is not drawn, is drawn only as a part of a path, has no label.
const SLIVER_MIN = 0.4, BOX_MIN = 5, LABEL_MIN = 32, PADDING = 5;
const NONE = -1;

function add(parent, space, tag, attributes, text) {
  const element = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text) element.textContent = text;
  return element;
}

const fieldsOf = id => byId(id).textContent.split("\n").slice(0, -1).map(line => line.split("\t"));
const names = fieldsOf("names").map(([label, module, kind, color, short]) =>
  ({label, module, kind, color, short: short || label}));

// The call tree, as arrays by node. A node's descendants follow it, up to its `end`.
function readTree() {
  const stacks = [...document.querySelectorAll(".stacks")].flatMap(e => JSON.parse(e.textContent));
  const size = stacks.reduce((sum, stack) => sum + stack.length - 2 + !stack[1], 0);
  const tree = {size, roots: [], value: new Float64Array(size), self: new Float64Array(size)};
  for (const field of ["name", "parent", "end"]) tree[field] = new Int32Array(size);
  const measures = fieldsOf("measures"), open = [];
  let count = 0;
  const enter = name => {
    tree.name[count] = name;
    tree.parent[count] = open.length ? open[open.length - 1] : NONE;
    open.push(count++);
  };
  for (const stack of stacks) {
    open.length = stack[1];
    if (!open.length) {
      const [label, unit] = measures[tree.roots.length];
      tree.roots.push(count);
      enter(names.push({label, short: label, unit}) - 1);
    }
    for (let i = 2; i < stack.length; i++) enter(stack[i]);
    tree.self[open[open.length - 1]] += stack[0];
  }
  for (let node = size - 1; node >= 0; node--) {
    const parent = tree.parent[node];
    tree.value[node] += tree.self[node];
    tree.end[node] ||= node + 1;
    if (parent === NONE) continue;
    tree.value[parent] += tree.value[node];
    tree.end[parent] ||= tree.end[node];
  }
  return tree;
}

const tree = readTree();
const nameOf = node => names[tree.name[node]];
const rootOf = node => tree.roots.findLast(root => root <= node);
const percent = (part, whole) => (100 * part / whole).toFixed(2) + "%";

let zoomed = NONE, selected = NONE;
let matches = null; // by name, while there is a search
let rows = [];      // what is on show: {node, x, width, depth}, from left to right

const bar = add(header, SVG, "foreignObject", {width: "100%", height: TOP});
const controls = add(bar, HTML, "div", {id: "controls"});
const resetButton = add(controls, HTML, "button", {id: "reset"}, "Reset zoom");
const searchBox = add(controls, HTML, "input", {
  id: "search", placeholder: "Search: text or /regex/", "aria-label": "Search", spellcheck: false});
const matchedLine = add(bar, HTML, "div", {id: "matched", role: "status"});
add(bar, HTML, "div", {id: "hint"}, "click or Enter zooms · arrows move · / searches · Esc resets");
const overlay = add(page, SVG, "foreignObject", {id: "overlay", width: "100%", height: "100%"});
const tooltip = add(overlay, HTML, "div", {id: "tooltip", role: "status", hidden: ""});
const outline = add(canvas, SVG, "rect", {id: "outline", rx: 3, height: ROW - 1});

// Layout

function place(top, left, width, topDepth) {
  const scale = width / tree.value[top], pending = [{node: top, x: left, width, depth: topDepth}];
  for (const box of pending) {
    (rows[box.depth] ??= []).push(box);
    let x = box.x;
    for (let node = box.node + 1; node < tree.end[box.node]; node = tree.end[node]) {
      const width = tree.value[node] * scale;
      if (width >= SLIVER_MIN) pending.push({node, x, width, depth: box.depth + 1});
      x += width;
    }
  }
}

function layOut() {
  const width = canvas.width.baseVal.value, share = width / tree.roots.length, callers = [];
  rows = [];
  if (zoomed === NONE) return tree.roots.forEach((root, i) => place(root, i * share, share, 0));
  for (let node = tree.parent[zoomed]; node !== NONE; node = tree.parent[node]) callers.push(node);
  rows = callers.reverse().map((node, depth) => [{node, x: 0, width, depth, isAbove: true}]);
  place(zoomed, 0, width, rows.length);
}

// Drawing

const ruler = document.createElementNS(HTML, "canvas").getContext("2d");
ruler.font = "12px " + getComputedStyle(page).fontFamily;

function shorten(text, room) {
  const width = ruler.measureText(text).width;
  if (width <= room) return text;
  const letters = [...text].slice(0, Math.ceil(text.length * room / width) + 1);
  while (letters.length && ruler.measureText(letters.join("") + "…").width > room) letters.pop();
  return letters.length ? letters.join("") + "…" : "";
}

function drawBox(parent, {node, x, width, depth, isAbove}) {
  const name = nameOf(node), y = depth * ROW;
  const classes = [isAbove && "above", matches?.[tree.name[node]] && "match"].filter(Boolean);
  const group = add(parent, SVG, "g", {class: classes.join(" ")});
  const paint = name.color ? {fill: name.color} : {class: "root"};
  add(group, SVG, "rect", {x, y, width, height: ROW, rx: 3, ...paint});
  if (width >= LABEL_MIN)
    add(group, SVG, "text", {x: x + PADDING, y: y + 13.5}, shorten(name.short, width - PADDING - 2));
}

function draw() {
  const widthBefore = canvas.width.baseVal.value;
  layOut();
  page.setAttribute("height", Math.max(TOP + (rows.length + 1) * ROW, innerHeight));
  page.getBoundingClientRect(); // A scroll bar may come or go, and that makes no resize event.
  if (canvas.width.baseVal.value !== widthBefore) layOut();
  const drawing = document.createDocumentFragment(), slivers = new Map();
  for (const box of rows.flat()) {
    if (box.width >= BOX_MIN) {
      drawBox(drawing, box);
      continue;
    }
    const color = matches?.[tree.name[box.node]] ? "" : nameOf(box.node).color;
    const width = (box.width * 0.85).toFixed(2);
    slivers.set(color, (slivers.get(color) ?? "") +
      `M${box.x.toFixed(2)} ${box.depth * ROW + 0.5}h${width}v${ROW - 1}h-${width}z`);
  }
  for (const [fill, d] of slivers) add(drawing, SVG, "path", fill ? {d, fill} : {d, class: "match"});
  canvas.replaceChildren(drawing, outline);
  canvas.classList.toggle("searching", !!matches);
  resetButton.disabled = zoomed === NONE;
  showMatchedShare();
  select(null);
}

// Tooltip

function describe(node) {
  const name = nameOf(node), root = rootOf(node), {unit, label} = nameOf(root);
  const amount = value => `${value.toLocaleString("en-US")}${unit && " " + unit}, ` +
    `${percent(value, tree.value[root])} of ${label}`;
  return [[name.kind, name.module].filter(Boolean).join(" · "), "total: " + amount(tree.value[node]),
    "self: " + amount(tree.self[node])].filter(Boolean).join("\n");
}

// The tooltip goes by the pointer, or else by the box.
function select(box, pointerX) {
  selected = box ? box.node : NONE;
  tooltip.hidden = !box;
  page.style.cursor = box ? "pointer" : "";
  outline.setAttribute("width", box ? box.width : 0);
  if (!box) return;
  outline.setAttribute("x", box.x);
  outline.setAttribute("y", box.depth * ROW + 0.5);
  tooltip.replaceChildren();
  add(tooltip, HTML, "b", {}, nameOf(box.node).label);
  tooltip.append(describe(box.node));
  const x = (pointerX ?? canvas.x.baseVal.value + box.x) + 12, y = TOP + box.depth * ROW;
  const {offsetWidth, offsetHeight} = tooltip, below = y + ROW + 8;
  const bottom = Math.min(scrollY + innerHeight, page.height.baseVal.value);
  tooltip.style.left = Math.max(0, Math.min(x, page.clientWidth - offsetWidth - 8)) + "px";
  tooltip.style.top = (below + offsetHeight > bottom ? y - offsetHeight - 8 : below) + "px";
}

// Search

function testFor(query) {
  const pattern = /^\/(.+)\/$/.exec(query), lower = query.toLowerCase();
  if (!pattern) return text => text.toLowerCase().includes(lower);
  try {
    const expression = new RegExp(pattern[1]);
    return text => expression.test(text);
  } catch {
    return null;
  }
}

function search() {
  const query = searchBox.value, test = query && testFor(query);
  const textOf = ({label, module}) => query.includes("`") ? module + "`" + label : label;
  matches = test ? names.map(name => !!name.kind && test(textOf(name))) : null;
  draw();
}

// A stack counts once, however many of its frames match.
function matchedShare(top) {
  let sum = 0;
  for (let node = top; node < tree.end[top];) {
    const isMatch = matches[tree.name[node]];
    if (isMatch) sum += tree.value[node];
    node = isMatch ? tree.end[node] : node + 1;
  }
  return percent(sum, tree.value[top]);
}

function showMatchedShare() {
  if (!matches) {
    matchedLine.textContent = searchBox.value && "Not a regular expression";
    return;
  }
  const shares = tree.roots.map(root => `${matchedShare(root)} of ${nameOf(root).label}`);
  if (zoomed !== NONE && !tree.roots.includes(zoomed))
    shares.push(`${matchedShare(zoomed)} of this zoom`);
  matchedLine.textContent = "Matched " + shares.join(", ");
}

// Pointer and keyboard

const boxOf = node => rows.flat().find(box => box.node === node);

function boxAt(event) {
  const x = event.pageX - canvas.x.baseVal.value;
  if (event.clientY < TOP) return null;
  return rows[Math.floor((event.pageY - TOP) / ROW)]?.find(b => x >= b.x && x < b.x + b.width);
}

function reveal(box) {
  const y = box.depth * ROW;
  scrollTo(0, Math.min(y, Math.max(scrollY, TOP + y + 2 * ROW - innerHeight)));
}

function zoom(node) {
  zoomed = tree.roots.length === 1 && node === tree.roots[0] ? NONE : node;
  draw();
  reveal(node === NONE ? rows[0][0] : boxOf(node));
}

function widestCallee({node, depth}) {
  const callees = (rows[depth + 1] ?? []).filter(box => tree.parent[box.node] === node);
  return callees.reduce((best, box) => box.width > best.width ? box : best, callees[0]);
}

const beside = (box, step) => rows[box.depth][rows[box.depth].indexOf(box) + step];

function zoomAndFind(node) {
  zoom(node);
  return boxOf(node);
}

// Each takes the selected box, and returns the next.
const keys = {
  ArrowUp: box => boxOf(tree.parent[box.node]),
  ArrowDown: widestCallee,
  ArrowLeft: box => beside(box, -1),
  ArrowRight: box => beside(box, 1),
  Enter: box => zoomAndFind(box.node),
  Backspace: () => zoomAndFind(zoomed === NONE ? NONE : tree.parent[zoomed]),
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    if (!searchBox.value) return zoom(NONE);
    searchBox.value = "";
    searchBox.blur();
    search();
  } else if (event.target === searchBox) {
    if (event.key === "Enter") searchBox.blur();
  } else if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  } else if (keys[event.key] && event.target !== resetButton) {
    event.preventDefault();
    const next = keys[event.key](boxOf(selected) ?? boxOf(zoomed) ?? rows[0][0]);
    if (!next) return;
    reveal(next);
    select(next);
  }
}

addEventListener("keydown", onKey);
addEventListener("resize", draw);
addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
page.addEventListener("mousemove", event => select(boxAt(event), event.pageX));
page.addEventListener("mouseleave", () => select(null));
page.addEventListener("click", event => {
  const box = header.contains(event.target) ? null : boxAt(event);
  if (box) zoom(box.node);
});
resetButton.addEventListener("click", () => {
  resetButton.blur();
  zoom(NONE);
});
searchBox.addEventListener("input", search);
draw();
