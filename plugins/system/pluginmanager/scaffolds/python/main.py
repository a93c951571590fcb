"""A weft plugin. Each command, tool and screen here is also named in weft-plugin.toml."""

from weft import Call, Json, Plugin, Screen

plugin = Plugin()


@plugin.command("myplugin")
def say_hello(call: Call) -> Json:
    """The user runs this command as /myplugin."""
    if call.args == "screen":
        return {"effects": [{"open_screen": {"id": "myplugin.counter"}}]}
    set_count(call, call.load("count", 0))
    return {"message": "Hello from myplugin"}


@plugin.tool("myplugin_count")
def add_to_count(call: Call) -> Json:
    """The model calls this. Its input matches the schema in the manifest."""
    count = call.load("count", 0) + call.input["by"]
    set_count(call, count)
    return {"text": f"The count is {count}."}


def set_count(call: Call, count: int) -> None:
    """Saves count in the session and shows it in a panel."""
    call.save("count", count)
    body = {"text": {"text": "/myplugin screen changes it", "role": "muted"}}
    call.panel("count", {"panel": {"title": "Count", "note": str(count), "body": body}})


@plugin.screen("myplugin.counter")
def open_counter(call: Call) -> Screen:
    """Runs when the screen opens. The returned function receives each event and returns the scene to show."""
    count = call.load("count", 0)

    def handle_event(event: Json) -> Json:
        nonlocal count
        action = event.get("action")
        if action == "more":
            count += 1
        elif action == "less":
            count -= 1
        elif action == "keep":
            set_count(call, count)
            return {"effects": [{"close": True}]}
        return {
            "title": "Counter",
            "view": {"text": {"text": f"The count is {count}.", "role": "accent"}},
            "hints": [
                {"key": "+", "label": "more", "id": "more"},
                {"key": "-", "label": "less", "id": "less"},
                {"key": "enter", "label": "keep", "id": "keep"},
            ],
        }

    return handle_event


plugin.run()
