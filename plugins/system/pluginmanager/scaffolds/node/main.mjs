// A weft plugin. Each command, tool and screen here is also named in weft-plugin.toml.

import * as plugin from "./weft.mjs";

// The user runs this command as /myplugin.
plugin.command("myplugin", async (call) => {
  if (call.args === "screen") {
    return { effects: [{ open_screen: { id: "myplugin.counter" } }] };
  }
  await setCount(call, await call.load("count", 0));
  return { message: "Hello from myplugin" };
});

// The model calls this. Its input matches the schema in the manifest.
plugin.tool("myplugin_count", async (call) => {
  const count = (await call.load("count", 0)) + call.input.by;
  await setCount(call, count);
  return { text: `The count is ${count}.` };
});

// Saves count in the session and shows it in a panel.
async function setCount(call, count) {
  await call.save("count", count);
  const body = { text: { text: "/myplugin screen changes it", role: "muted" } };
  await call.panel("count", { panel: { title: "Count", note: String(count), body } });
}

// Runs when the screen opens. The returned function receives each event and returns the scene to show.
plugin.screen("myplugin.counter", async (call) => {
  let count = await call.load("count", 0);
  return async (event) => {
    if (event.action === "more") count++;
    if (event.action === "less") count--;
    if (event.action === "keep") {
      await setCount(call, count);
      return { effects: [{ close: true }] };
    }
    return {
      title: "Counter",
      view: { text: { text: `The count is ${count}.`, role: "accent" } },
      hints: [
        { key: "+", label: "more", id: "more" },
        { key: "-", label: "less", id: "less" },
        { key: "enter", label: "keep", id: "keep" },
      ],
    };
  };
});

plugin.run();
