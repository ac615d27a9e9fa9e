// Furby: heatmaps joined by bands. Axis 0 means rows, whose bands leave sideways, and axis 1 means columns.
"use strict";

const UNIT = 120; // Pixels between neighbouring boxes.
const NOUNS = ["row", "column"];
const { boxes } = DATA;
const shown = { bands: [true, true], bars: false, chosen: null };

/** Choose a box's members along an axis: the places of those above a threshold or, without one, those it came with. */
function setThreshold(box, axis, threshold) {
  const isMember = (at) => (threshold === null ? box.found[axis][at] : Math.abs(box.weights[axis][at]) > threshold);
  box.thresholds[axis] = threshold;
  box.places[axis] = [...box.lines[axis].keys()].filter(isMember);
  box.members[axis] = new Set(box.places[axis].map((at) => box.lines[axis][at]));
  box.picture = null;
}

const isEmpty = (box) => box.places.some((places) => !places.length);
const colourAt = (box, row, column) => [...box.colours.subarray(3 * (row * box.lines[1].length + column)).subarray(0, 3)];
const namesOf = (box, axis) => [...box.members[axis]].map((line) => DATA.labels[axis][line]);

/** A box's heatmap, or the bars of its rows' absolute weights, as the address of an image. */
function picture(box) {
  const [rows, columns] = box.places;
  const canvas = element("canvas", { width: shown.bars ? 100 : columns.length, height: rows.length });
  const pen = canvas.getContext("2d");
  if (shown.bars) {
    const weights = rows.map((row) => Math.abs(box.weights[0][row])).sort((one, two) => two - one);
    pen.fillStyle = "#5f6368";
    weights.forEach((weight, y) => pen.fillRect(0, y, (100 * weight) / weights[0], 1));
  } else {
    const bytes = rows.flatMap((row) => columns.flatMap((column) => [...colourAt(box, row, column), 255]));
    pen.putImageData(new ImageData(Uint8ClampedArray.from(bytes), columns.length), 0, 0);
  }
  return canvas.toDataURL();
}

/** The pairs of boxes that share something along an axis, and how much. */
function overlaps(axis) {
  const pairs = boxes.flatMap((one, n) => boxes.slice(n + 1).map((two) => [one, two])).filter((pair) => !pair.some(isEmpty));
  return pairs.map((pair) => ({ pair, count: pair[0].members[axis].intersection(pair[1].members[axis]).size })).filter(({ count }) => count);
}

/** The chosen box's links or else, as in `strongest_links`, all links if they are few and each box's widest if not. */
function drawnLinks(links) {
  const of = (box) => links.filter(({ pair }) => pair.includes(box));
  if (shown.chosen) return of(shown.chosen);
  if (links.length <= DATA.bands.perBox * boxes.length) return links;
  return [...new Set(boxes.flatMap((box) => of(box).sort((one, two) => two.count - one.count).slice(0, DATA.bands.perBox)))];
}

/** A band with its fans, as `bands` in layouts/furby.py lays it. */
function band(axis, { pair, count }, widest) {
  const point = (out, along) => (axis ? [along, out] : [out, along]).map((part) => part * UNIT);
  const distance = pair[1].centre[axis] - pair[0].centre[axis];
  const level = Math.abs(distance) < (pair[0].size[axis] + pair[1].size[axis]) / 2;
  let fans = "";
  const [start, end] = pair.map((box, n) => {
    const sign = level ? 1 : Math.sign(distance) * (n ? -1 : 1);
    const isShared = [...box.members[axis]].map((line) => pair[1 - n].members[axis].has(line));
    const along = (place) => box.centre[1 - axis] + box.size[1 - axis] * (place / isShared.length - 0.5);
    const middle = along(isShared.reduce((sum, inside, place) => sum + inside * place, 0) / count + 0.5);
    const edge = box.centre[axis] + (sign * box.size[axis]) / 2;
    const port = edge + sign * DATA.bands.fan;
    isShared.forEach((inside, place) => {
      if (inside && !isShared[place - 1]) fans += `M${point(port, middle)} L${point(edge, along(place))} `;
      if (inside && !isShared[place + 1]) fans += `L${point(edge, along(place + 1))} Z `;
    });
    return [point(port, middle), point(port + sign * Math.max(Math.abs(distance) / 4, DATA.bands.bend), middle)];
  });
  const stroke = { fill: "none", stroke: DATA.colours[axis], "stroke-width": (UNIT * DATA.bands.width * count) / widest };
  return shape("g", { class: `band ${NOUNS[axis]}`, opacity: DATA.opacity },
    tooltip(`${pair[0].name} and ${pair[1].name} share ${counted(count, NOUNS[axis])}`),
    shape("path", { d: `M${start[0]} C${start[1]} ${end[1]} ${end[0]}`, ...stroke }),
    shape("path", { d: fans, fill: DATA.colours[axis] }));
}

function drawBands() {
  const said = [];
  bandLayer.replaceChildren(...[0, 1].filter((axis) => shown.bands[axis]).flatMap((axis) => {
    const [links, drawn] = [allLinks[axis], drawnLinks(allLinks[axis])];
    const widest = links.reduce((most, { count }) => Math.max(most, count), 0);
    said.push(`Drawn: ${drawn.length} of ${counted(links.length, `${NOUNS[axis]} band`)}.${widest ? ` The widest of all holds ${counted(widest, NOUNS[axis])}.` : ""}`);
    return drawn.map((link) => band(axis, link, widest));
  }));
  bandCount.textContent = said.join(" ");
}

function drawBox(box) {
  const [width, height] = box.size.map((side) => side * UNIT);
  const frame = { x: -width / 2, y: -height / 2, width, height };
  const stranger = shown.chosen && box !== shown.chosen && !allLinks.flat().some(({ pair }) => pair.includes(box) && pair.includes(shown.chosen));
  const halo = { stroke: "white", "stroke-width": 3, "paint-order": "stroke" };
  box.shape.classList.toggle("faded", Boolean(stranger));
  box.shape.setAttribute("transform", `translate(${box.centre.map((part) => part * UNIT)})`);
  box.shape.replaceChildren(
    shape("rect", { ...frame, fill: "white", stroke: "#1a1a1a", "stroke-width": box === shown.chosen ? 7 : 2 }),
    isEmpty(box) ? "" : shape("image", { ...frame, href: (box.picture ??= picture(box)), preserveAspectRatio: "none", style: "image-rendering: pixelated" }),
    shape("text", { x: frame.x, y: frame.y - 6, ...halo }, `${box.name} ${box.places[0].length}×${box.places[1].length}`));
}

/** Draw the chosen box beside the chart, with its names and values. */
function enlarge(box) {
  const [rows, columns] = box.places;
  const grid = (field) => rows.map((row, y) => columns.map((column, x) => field(row, column, y, x)));
  const names = [0, 1].map((axis) => namesOf(box, axis).map(plain));
  const weight = (axis, at) => (box.weights[axis] ? `, weight ${rounded(box.weights[axis][at])}` : "");
  const value = (cell, column) => (isNaN(cell) ? "missing" : DATA.symbolic[box.lines[1][column]] ? plain(DATA.alphabet[cell]) : rounded(cell));
  const text = grid((row, column, y, x) => `${names[0][y]}${weight(0, row)}<br>${names[1][x]}${weight(1, column)}<br>${value(box.values[row][column], column)}`);
  const height = Math.min(150 + 12 * rows.length, 1400);
  const ticks = (list, room) => {
    const tickvals = [...list.keys()].filter((at) => at % Math.ceil(list.length / room) === 0);
    return { tickvals, ticktext: tickvals.map((at) => list[at]), tickfont: { size: 10 }, automargin: true, scaleanchor: false };
  };
  enlarged.style.height = `${height}px`;
  drawChart(enlarged, [{ type: "image", z: grid((row, column) => colourAt(box, row, column)), text, hoverinfo: "text" }],
    { height, xaxis: ticks(names[1], 20), yaxis: ticks(names[0], 105) }, "bicluster");
}

/** A slider over a histogram of absolute weights. It sets the threshold of the chosen box, or else of all. */
function thresholdControl(axis) {
  const [affected, low] = [shown.chosen ? [shown.chosen] : boxes, DATA.floors[axis]];
  const weights = affected.flatMap((box) => [...box.weights[axis]].map(Math.abs).filter((weight) => weight > low));
  const high = weights.reduce((most, weight) => Math.max(most, weight), low);
  const [said, histogram] = [element("output"), element("div", { style: "height: 60px" })];
  const say = () => {
    const [first, ...others] = new Set(affected.map((box) => box.thresholds[axis]));
    said.textContent = others.length ? "varies" : first === null ? "as found" : rounded(first);
  };
  const oninput = ({ target }) => {
    for (const box of affected) setThreshold(box, axis, Number(target.value));
    say();
    draw();
  };
  const value = affected[0].thresholds[axis] ?? low;
  const slider = element("input", { id: `${NOUNS[axis]}-threshold`, type: "range", step: "any", min: low, max: high, value, oninput });
  say();
  sliders.append(element("label", {}, `Threshold of ${NOUNS[axis]}s: `, said, histogram, slider));
  const layout = { height: 60, margin: { l: 8, r: 8, t: 0, b: 16 }, xaxis: { range: [low, high] }, yaxis: { visible: false, type: "log" } };
  drawChart(histogram, [{ type: "histogram", x: weights, nbinsx: 40, marker: { color: DATA.colours[axis] } }], layout, "", { staticPlot: true, displayModeBar: false });
}

function draw() {
  allLinks = [overlaps(0), overlaps(1)];
  drawBands();
  boxes.forEach(drawBox);
  enlarged.hidden = !shown.chosen || isEmpty(shown.chosen);
  if (!enlarged.hidden) enlarge(shown.chosen);
}

function choose(box) {
  shown.chosen = box;
  heading.textContent = box ? `Bicluster ${box.name}` : "All biclusters";
  sliders.querySelectorAll(".js-plotly-plot").forEach((each) => Plotly.purge(each));
  sliders.replaceChildren();
  for (const axis of [0, 1]) if (DATA.floors[axis] !== null) thresholdControl(axis);
  draw();
}

function reset() {
  for (const box of boxes) {
    Object.assign(box, { places: [], members: [], thresholds: [] });
    for (const axis of [0, 1]) setThreshold(box, axis, null);
    box.thresholds = [...DATA.thresholds];
  }
  choose(null);
}

/** The shape of a box, which a click chooses and a drag moves. */
function movable(box) {
  let dragged = 0;
  const pointerdown = (event) => ((dragged = 0), event.preventDefault(), box.shape.setPointerCapture(event.pointerId));
  const pointermove = (event) => {
    if (!box.shape.hasPointerCapture(event.pointerId) || (dragged += Math.hypot(event.movementX, event.movementY)) < 5) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.firstChild.getScreenCTM().inverse());
    box.centre = [x / UNIT, y / UNIT];
    drawBands();
    box.shape.setAttribute("transform", `translate(${x},${y})`);
  };
  const press = () => (dragged < 5 ? choose(shown.chosen === box ? null : box) : (dragged = 0));
  return (box.shape = shape("g", { class: "box", ...pressable(press), pointerdown, pointermove }));
}

function saveMembers() {
  const biclusters = boxes.map((box) => ({ name: box.name, rows: [...box.members[0]], columns: [...box.members[1]] }));
  saveText("biclusters.json", JSON.stringify({ biclusters }));
}

function checkbox(id, checked, change, ...label) {
  const onchange = ({ target }) => (change(target.checked), draw());
  return element("label", {}, element("input", { id, type: "checkbox", checked, onchange }), ...label);
}

let allLinks;
const [heading, bandCount, sliders, enlarged, bandLayer] = [element("h2"), element("p"), element("div"), element("div"), shape("g")];
controls.append(
  ...NOUNS.map((noun, axis) => checkbox(`${noun}-bands`, true, (on) => (shown.bands[axis] = on), swatch(DATA.colours[axis]), `Shared ${noun}s`)),
  colourBar(),
  ...DATA.alphabet.map((symbol, n) => element("span", {}, swatch(`rgb(${DATA.symbolColours[n].map((part) => 255 * part)})`), symbol)),
  saveButton("furby"),
);
if (DATA.floors.some((floor) => floor !== null)) controls.append(button("Reset thresholds", reset), button("Save biclusters", saveMembers));
if (DATA.floors[0] !== null) {
  controls.append(checkbox("bars", false, (on) => ((shown.bars = on), boxes.forEach((box) => (box.picture = null))), " Rows' weights as bars"));
}
detail.append(heading, bandCount, sliders, enlarged);
const [lows, highs] = [Math.min, Math.max].map((end) => [0, 1].map((axis) => end(...boxes.map((box) => box.centre[axis]))));
const [width, height] = [0, 1].map((axis) => highs[axis] - lows[axis] + 1.2);
const frame = [lows[0] - 0.6, lows[1] - 0.6, Math.max(width, 4), height].map((part) => part * UNIT);
drawShapes(frame, frame[2] / 80, bandLayer, boxes.map(movable));
reset();
