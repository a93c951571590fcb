// A weft plugin. Each command, tool and screen here is also named in weft-plugin.toml.
package main

import (
	"encoding/json"
	"fmt"
)

func main() {
	plugin := NewPlugin()
	plugin.Command("myplugin", sayHello)
	plugin.Tool("myplugin_count", addToCount)
	plugin.Screen("myplugin.counter", openCounter)
	plugin.Run()
}

// The user runs this command as /myplugin.
func sayHello(call *Call) (any, error) {
	if call.Args == "screen" {
		return JSON{"effects": []JSON{{"open_screen": JSON{"id": "myplugin.counter"}}}}, nil
	}
	var count int
	if err := call.Load("count", &count); err != nil {
		return nil, err
	}
	return JSON{"message": "Hello from myplugin"}, setCount(call, count)
}

// The model calls this. Its input matches the schema in the manifest.
func addToCount(call *Call) (any, error) {
	var input struct{ By int }
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return nil, err
	}
	var count int
	if err := call.Load("count", &count); err != nil {
		return nil, err
	}
	count += input.By
	return JSON{"text": fmt.Sprintf("The count is %d.", count)}, setCount(call, count)
}

// setCount saves count in the session and shows it in a panel.
func setCount(call *Call, count int) error {
	if err := call.Save("count", count); err != nil {
		return err
	}
	body := JSON{"text": JSON{"text": "/myplugin screen changes it", "role": "muted"}}
	return call.Panel("count", JSON{"panel": JSON{"title": "Count", "note": fmt.Sprint(count), "body": body}})
}

// openCounter runs when the screen opens. The returned function receives each event and returns the
// scene to show.
func openCounter(call *Call) (Screen, error) {
	var count int
	if err := call.Load("count", &count); err != nil {
		return nil, err
	}
	return func(event JSON) (JSON, error) {
		switch event["action"] {
		case "more":
			count++
		case "less":
			count--
		case "keep":
			return JSON{"effects": []JSON{{"close": true}}}, setCount(call, count)
		}
		return JSON{
			"title": "Counter",
			"view":  JSON{"text": JSON{"text": fmt.Sprintf("The count is %d.", count), "role": "accent"}},
			"hints": []JSON{
				{"key": "+", "label": "more", "id": "more"},
				{"key": "-", "label": "less", "id": "less"},
				{"key": "enter", "label": "keep", "id": "keep"},
			},
		}, nil
	}, nil
}
