// A chart with a caption, whose values are read out under it by pointing or by touch.

const COLOURS = { planted: "#1a1a1a", found: "#e69f00", chosen: "#00a651", accent: "#0072b2", faint: "#c4c7cc" };
const MOST_TICKS = 24;
const QUICK_TICKS = { ticklabeloverflow: "allow" }; // Otherwise Plotly measures every label, which is slow.
const tip = document.body.appendChild(element("div", { id: "tip", hidden: true }));
addEventListener("scroll", () => (tip.hidden = true));

const resizer = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.clientWidth && target.data && Math.abs(target._fullLayout.width - target.clientWidth) > 1) Plotly.Plots.resize(target);
  }
});

/** Make a chart, which is saved as `name`. `draw` takes `describe` and `choose`, which are both given Plotly's point. */
function makeChart(name) {
  const [plot, caption] = [element("div", { className: "chart" }), element("figcaption")];
  const readout = element("p", { className: "readout", ariaLive: "polite" });
  const overlay = makeOverlay(plot, name);
  let handlers = null;

  function read({ points, event }) {
    tip.textContent = readout.textContent = handlers.describe(points[0]);
    tip.hidden = !event?.clientX || matchMedia("(hover: none)").matches;
    tip.style.left = `${Math.min(event?.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event?.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  }

  function draw(traces, layout, given) {
    // On a touch screen, a drag must scroll the page until the reader picks a tool.
    const dragmode = plot.layout?.dragmode ?? (matchMedia("(pointer: coarse)").matches ? false : "zoom");
    const quiet = traces.map((trace) => ({ hoverinfo: "none", ...trace }));
    // Plotly would keep the last width, though a chart widens when its neighbour is hidden.
    drawChart(plot, quiet, { width: plot.clientWidth, hovermode: "closest", dragmode, ...layout }, name, { responsive: false, modeBarButtons: [[overlay.saveButton, ...ZOOM_BUTTONS]] });
    caption.textContent = plot.ariaLabel = given.caption;
    if (!handlers) {
      plot.on("plotly_hover", read);
      plot.on("plotly_unhover", () => (tip.hidden = true));
      plot.on("plotly_click", (click) => {
        read(click);
        handlers.choose?.(click.points[0]);
      });
      plot.on("plotly_relayout", (changes) => Object.keys(changes).some((key) => key.includes("range")) && handlers.zoomed?.());
      plot.on("plotly_afterplot", overlay.place);
      resizer.observe(plot);
    }
    handlers = given;
  }

  return { node: element("figure", { className: name }, plot, overlay.node, readout, caption), plot, draw, mark: overlay.mark };
}

/** Empty an element, and free its charts. */
function clear(node) {
  for (const plot of node.querySelectorAll(".chart")) {
    resizer.unobserve(plot);
    Plotly.purge(plot);
  }
  node.replaceChildren();
  tip.hidden = true;
}

/** An axis with a label at each of these places, or at every few where they would touch. */
function namedAxis(places, labelOf, most = MOST_TICKS, letters = 14) {
  const kept = range(0, places.length).filter((at) => at % Math.max(1, Math.ceil(places.length / most)) === 0);
  const ticktext = kept.map((at) => tickText(labelOf(at), letters));
  return { tickmode: "array", tickvals: kept.map((at) => places[at]), ticktext, ...QUICK_TICKS, showgrid: false, zeroline: false };
}

/** The margin that an axis's labels need. Plotly could find it too, but only by drawing the chart twice. */
const roomFor = (axis) => 14 + 7.5 * Math.max(3, ...(axis.ticktext ?? ["00,000"]).map((text) => text.replace(/&\w+;/g, "&").length));

/** Join lines, each a list of [x, y], into one trace. Thousands of them are drawn quickly that way. */
function linesTrace(lines, style) {
  const points = lines.flatMap((line) => [...line, [null, null]]);
  return { mode: "lines", x: points.map(([x]) => x), y: points.map(([, y]) => y), hoverinfo: "skip", ...style };
}

/** Join lines into one of Plotly's shapes. */
function linesShape(lines, style) {
  const path = lines.map((line) => `M${line.join("L")}`).join("");
  return { type: "path", path, visible: path !== "", line: { color: COLOURS.chosen, width: 2 }, ...style };
}

const rectangle = ([left, right], [top, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
