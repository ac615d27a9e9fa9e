// The mountain view: a terrain, and the measures of the peak whose name was clicked.
"use strict";

function showPeak(number) {
  const { name, rows, columns, measures } = DATA.peaks[number];
  const known = Object.entries(measures).filter(([, value]) => value !== null);
  menu.value = number;
  detail.replaceChildren(
    element("h2", {}, `Bicluster ${name}`),
    element("table", {}, known.map(([title, value]) => element("tr", {}, element("td", {}, title), element("td", {}, rounded(value))))),
    listed("Rows", rows),
    listed("Columns", columns),
  );
}

/** The ground as two triangles for each square of its grid, since only a mesh can have any colour at each point. */
function ground() {
  const { xs, ys, heights, colours, rise } = DATA;
  const mesh = { type: "mesh3d", x: [], y: [], z: [], i: [], j: [], k: [], hoverinfo: "skip" };
  ys.forEach((y, row) => xs.forEach((x, column) => {
    const at = mesh.x.push(x) - 1;
    mesh.y.push(y);
    mesh.z.push(heights[row][column] * rise);
    if (!row || !column) return;
    mesh.i.push(at, at);
    mesh.j.push(at - xs.length, at - xs.length - 1);
    mesh.k.push(at - xs.length - 1, at - 1);
  }));
  return { ...mesh, vertexcolor: colours.map((colour) => `rgb(${colour})`), lighting: { ambient: 0.6, diffuse: 0.55, specular: 0 } };
}

const menu = element("select", { onchange: () => showPeak(menu.value) }, DATA.peaks.map(({ name }, value) => element("option", { value }, name)));
controls.append(element("label", {}, "Bicluster ", menu), colourBar());
showPeak(0);

const annotations = DATA.summits.map(([x, y, height], number) => ({
  x, y, z: height * DATA.rise, text: plain(DATA.peaks[number].name), captureevents: true,
  showarrow: false, yanchor: "bottom", bgcolor: "#ffffffcc", borderpad: 0, font: { size: DATA.peaks.length > 20 ? 10 : 13 },
}));
const ticks = [0, 0.5, 1].map((tick) => [String(tick), tick * DATA.rise]);
drawSolid([ground()], { name: "mountains", top: 1.05 * DATA.rise, ticks, title: DATA.heightTitle, annotations });
chart.on("plotly_clickannotation", ({ index }) => showPeak(index));
