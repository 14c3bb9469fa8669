// Memories in and out of the browser: upload, drop, download and embedding.

import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { element } from "./panel.js";

const INVITATION = "Drop a .vov file here, or upload one.";
const MOST_EMBEDDED = 4 * 2 ** 20; // bytes; a workflow is copied into every image that it saves

export class Loader {
  constructor(node) {
    this.node = node;
    [this.file, this.embedded] = node.widgets;
    this.file.value ??= "";
    this.file.callback = () => this.choose(this.file.value);
    button(node, "Upload .vov", () => this.pick());
    this.toggle = button(node, "Embed in workflow", () =>
      this.embedded.value ? this.choose(this.file.value) : this.embed(),
    );
    const configured = node.onConfigure;
    node.onConfigure = (...args) => {
      configured?.apply(node, args);
      this.describe();
    };
  }

  pick() {
    const input = element("input", { type: "file", accept: ".vov" });
    input.onchange = () => reporting(this.node, () => this.upload(input.files[0]));
    input.click();
  }

  async upload(file) {
    const body = new FormData();
    body.append("image", file);
    const response = await checked(api.fetchApi("/upload/image", { method: "POST", body }));
    await this.choose((await response.json()).name);
  }

  /** A new choice drops the embedded copy, which would otherwise be used in its place. */
  async choose(name) {
    if (!this.file.options.values.includes(name)) this.file.options.values.push(name);
    this.file.value = name;
    await this.keep("");
  }

  async embed() {
    const [, path, type = "input"] = this.file.value?.match(/^(.+?)(?: \[(\w+)\])?$/) ?? [];
    if (!path) throw new Error("choose a file first");
    const folders = path.split("/");
    const place = { filename: folders.pop(), subfolder: folders.join("/"), type };
    const blob = await (await checked(api.fetchApi(viewRoute(place)))).blob();
    if (blob.size > MOST_EMBEDDED) throw new Error("only a file of up to 4 MB can be embedded");
    const bytes = new Uint8Array(await blob.arrayBuffer());
    await this.keep(btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
  }

  async keep(embedded) {
    this.embedded.value = embedded;
    app.extensionManager.workflow.activeWorkflow?.changeTracker.checkState();
    await this.describe();
  }

  async describe() {
    const form = { file: this.file.value ?? "", embedded: this.embedded.value ?? "" };
    this.toggle.label = form.embedded ? "Embedded: click to remove" : "Embed in workflow";
    if (!form.file && !form.embedded) return this.node.vovPanel.show(INVITATION);
    const asked = (this.asked = api.fetchApi("/vov/describe", {
      method: "POST",
      body: new URLSearchParams(form),
    }));
    const { text, error } = await (await asked).json();
    if (asked === this.asked) this.node.vovPanel.show(text ?? error, { error: !text });
  }
}

export function addSaverButtons(node) {
  const saved = () => {
    const file = app.nodeOutputs[node.id]?.files?.[0] ?? node.vovOutput?.files?.[0];
    if (!file) throw new Error("run the workflow first");
    return file;
  };
  button(node, "Download .vov", () => {
    element("a", { href: api.apiURL(viewRoute(saved())), download: saved().filename }).click();
  });
  button(node, "Embed as Load Memory", async () => {
    const { subfolder, filename } = saved();
    const loader = addLoader([node.pos[0], node.pos[1] + node.size[1] + 50]);
    const path = [...subfolder.split(/[\\/]/).filter(Boolean), filename].join("/");
    await loader.choose(`${path} [output]`);
    await loader.embed();
  });
}

/** Runs before the frontend's own handler, which would look for a workflow in the file. */
export function takeDrop(event) {
  const files = [...(event.dataTransfer?.files ?? [])].filter((file) => /\.vov$/i.test(file.name));
  if (!files.length) return;
  event.preventDefault();
  app.canvas.adjustMouseEvent(event);
  const { canvasX: x, canvasY: y } = event;
  const under = app.canvas.graph.getNodeOnPos(x, y)?.vovLoader;
  files.forEach((file, index) => {
    const loader = (!index && under) || addLoader([x + 320 * index, y]);
    reporting(loader.node, () => loader.upload(file));
  });
}

function addLoader(position) {
  const node = LiteGraph.createNode("VOVLoadMemory");
  node.pos = position;
  app.canvas.graph.add(node);
  return node.vovLoader;
}

function button(node, label, action) {
  const click = () => reporting(node, action);
  const widget = node.addWidget("button", label, null, click, { serialize: false });
  widget.serialize = false;
  return widget;
}

async function reporting(node, action) {
  try {
    await action();
  } catch (error) {
    node.vovPanel.show(error.message, { error: true });
  }
}

async function checked(request) {
  const response = await request;
  if (!response.ok) throw new Error(`the server said ${response.status} ${response.statusText}`);
  return response;
}

const viewRoute = (place) => `/view?${new URLSearchParams(place)}`;
