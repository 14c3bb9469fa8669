// The part of a node that shows its time left, its plot and its report.

const SVG = "http://www.w3.org/2000/svg";
const LINE = 14; // pixels
const PLOT = 84;
const MOST_LINES = 12;

export class Panel {
  constructor(node) {
    this.node = node;
    this.points = [];
    this.text = element("div", { className: "vov-text" });
    this.plot = element("div", { className: "vov-plot", hidden: true });
    const root = element("div", { className: "vov-panel" }, this.plot, this.text);
    const height = () => this.height;
    const options = { serialize: false, getMinHeight: height, getMaxHeight: height };
    this.widget = node.addDOMWidget("vov_panel", "vov_panel", root, options);
    this.widget.serialize = false;
    this.widget.hidden = true;
  }

  get height() {
    const columns = Math.floor((this.node.size[0] - 30) / 6.7);
    const rows = (line) => Math.ceil(line.length / columns) || 1;
    const lines = this.text.textContent.split("\n").reduce((sum, line) => sum + rows(line), 0);
    return 24 + LINE * Math.min(lines, MOST_LINES) + (this.plot.hidden ? 0 : PLOT);
  }

  /** `text` may come from a stranger's file, so it is only ever set as text. */
  show(text, { error = false } = {}) {
    this.text.textContent = text;
    this.text.classList.toggle("vov-error", error);
    this.widget.hidden = !text && this.plot.hidden;
    const [width, height] = this.node.size;
    this.node.setSize([width, Math.max(height, this.node.computeSize()[1])]);
    this.node.setDirtyCanvas(true, true);
  }

  progress({ done, total, status, points }) {
    this.points = done ? this.points.concat(points) : [];
    this.plot.hidden = this.points.length < 2;
    if (!this.plot.hidden) this.draw(total);
    this.show(status);
  }

  draw(total) {
    const values = this.points.map(([, value]) => value);
    const low = values.reduce((a, b) => Math.min(a, b));
    const high = values.reduce((a, b) => Math.max(a, b), low + 1);
    const place = ([step, value]) => `${step / total},${(high - value) / (high - low)}`;
    const chart = document.createElementNS(SVG, "svg");
    chart.setAttribute("viewBox", "0 -0.05 1 1.1");
    chart.setAttribute("preserveAspectRatio", "none");
    const line = chart.appendChild(document.createElementNS(SVG, "polyline"));
    line.setAttribute("points", this.points.map(place).join(" "));
    const label = `latent SNR by step: ${values.at(-1).toFixed(1)} dB`;
    this.plot.replaceChildren(chart, element("span", { textContent: label }));
  }
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
