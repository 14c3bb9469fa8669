"""ComfyUI's real frontend in Chromium, on one of the tests' own servers."""

import shutil
from contextlib import contextmanager

import pytest
from comfy_server import PATIENCE
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NODES = "(type) => app.rootGraph.nodes.filter((node) => node.type == type)"


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-quic"])


class Frontend:
    def __init__(self, browser, server):
        server.request("/settings", {"Comfy.TutorialCompleted": True})
        self.server, self.errors = server, []
        self.page = page = browser.new_page(viewport={"width": 1800, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE / 5)
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(server.url)
        page.wait_for_function("window.app?.extensionManager?.workflow.activeWorkflow")
        page.wait_for_function("!app.extensionManager.spinner")

    def load(self, workflow):
        self.page.evaluate("(workflow) => app.loadGraphData(workflow)", workflow)
        self.page.keyboard.press("Escape")

    def clear(self):
        self.load({"nodes": [], "links": [], "last_node_id": 0, "last_link_id": 0, "version": 0.4})

    def saved(self):
        return self.page.evaluate("JSON.parse(JSON.stringify(app.rootGraph.serialize()))")

    def on(self, kind, script, *args, index=0):
        """Runs `script`, a function of a node and `args`, on a node of this kind."""
        call = f"([type, i, args]) => ({script})(({NODES})(type)[i], ...args)"
        return self.page.evaluate(call, [kind, index, args])

    def set(self, kind, index=0, **values):
        script = "(node, name, value) => { node.widgets.find((w) => w.name == name).value = value }"
        for name, value in values.items():
            self.on(kind, script, name, value, index=index)

    def click(self, kind, button):
        """With the mouse, on a button that the canvas draws."""
        self.on(kind, "(node) => { app.canvas.centerOnNode(node); app.canvas.draw(true, true) }")
        place = """(node, name) => app.canvasPosToClientPos([
            node.pos[0] + node.size[0] / 2,
            node.pos[1] + node.widgets.find((w) => w.name == name).last_y + 10])"""
        self.page.mouse.click(*self.on(kind, place, button))

    def drop(self, name, data, x=700, y=500):
        script = """([name, bytes, clientX, clientY]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            const options = { dataTransfer, clientX, clientY, bubbles: true, cancelable: true };
            app.canvas.canvas.dispatchEvent(new DragEvent("drop", options));
        }"""
        self.page.evaluate(script, [name, list(data), x, y])

    def panel(self, kind, showing):
        """The text of a node's panel, once it holds `showing`."""
        text = f"([type, part]) => ({NODES})(type).map((node) => node.vovPanel.text.textContent)"
        found = self.page.wait_for_function(
            f"{text}.find((t) => t.includes(part))", arg=[kind, showing]
        )
        return found.json_value()

    def queue(self):
        with self.page.expect_response("**/api/prompt") as answer:
            self.page.get_by_test_id("queue-button").click()
        assert answer.value.ok, answer.value.text()
        return answer.value.json()["prompt_id"]

    def run(self):
        """The outputs of the workflow, by the kind of node."""
        outputs = self.server.wait(self.queue())
        kinds = {str(node["id"]): node["type"] for node in self.saved()["nodes"]}
        return {kinds[key]: output for key, output in outputs.items()}
