package main

// This file implements weft's plugin protocol: JSON-RPC 2.0 on stdin and stdout, one message per line.
// Each call runs on its own goroutine. Printed output goes to the log in /plugins.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

const protocolVersion, codeServerError, codeMethodNotFound = 1, -32000, -32601

// contributionKinds maps a method to the kind of contribution that its handler provides.
var contributionKinds = map[string]string{
	"command/run": "command", "tool/call": "tool", "screen/open": "screen", "tools/list": "tool_source",
	"hook/decide": "hook", "context/contribute": "context", "provider/stream": "provider", "auth/login": "auth",
	"compactor/compact": "compactor", "adapter/render": "adapter", "service/call": "service",
}

type (
	// JSON is a decoded JSON object.
	JSON = map[string]any
	// A Handler returns the result of one call.
	Handler func(call *Call) (any, error)
	// A Screen gets one event at a time, and returns a scene.
	Screen func(event JSON) (JSON, error)
)

// An Error is a failure that weft reports, or that you return. The hint says what to do next.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    struct {
		Code string `json:"code,omitempty"`
		Hint string `json:"hint,omitempty"`
	} `json:"data"`
}

func (e *Error) Error() string { return e.Message }

// A Call is one request from weft, with methods that access its session.
type Call struct {
	// Context is canceled when weft cancels the call or the screen closes.
	Context context.Context `json:"-"`
	Params  json.RawMessage `json:"-"` // the complete, undecoded parameters
	Number  int64           `json:"call"`

	Name, Key, Session, Args string
	Input                    json.RawMessage
	Event                    JSON

	plugin *Plugin
	cancel context.CancelFunc
	screen Screen
}

// Host calls any of weft's methods, on behalf of this call and its session. Result may be nil.
func (c *Call) Host(method string, params JSON, result any) error {
	merged := JSON{"session": c.Session, "call": c.Number}
	maps.Copy(merged, params)
	id, responses := c.plugin.lastID.Add(1), make(chan message, 1)
	c.plugin.responses.Store(id, responses)
	defer c.plugin.responses.Delete(id)
	if err := c.plugin.sendMessage(JSON{"id": id, "method": method, "params": merged}); err != nil {
		return err
	}
	switch response := <-responses; {
	case response.Error != nil:
		return response.Error
	case result != nil:
		return json.Unmarshal(response.Result, result)
	}
	return nil
}

// Panel shows a view beside the transcript. Nil removes it.
func (c *Call) Panel(key string, view JSON) error {
	return c.Host("session/extend", JSON{"key": key, "view": view}, nil)
}

// Save stores a value with the session.
func (c *Call) Save(key string, value any) error {
	return c.Host("session/save", JSON{"key": key, "version": 1, "data": value}, nil)
}

// Load decodes the value saved under key into target. If there is none, target is unchanged.
func (c *Call) Load(key string, target any) error {
	return c.Host("session/load", JSON{"key": key}, &struct{ Data any }{target})
}

type message struct {
	ID             *int64
	Method         string
	Params, Result json.RawMessage
	Error          *Error
}

// A Plugin is the plugin's side of the connection.
type Plugin struct {
	Hello json.RawMessage // the initialize parameters: "workspace" and "settings"

	output                    *os.File
	handlers                  map[[2]string]Handler
	provides                  []string
	lastID                    atomic.Int64
	responses, calls, screens sync.Map
}

// NewPlugin redirects os.Stdout to stderr, so that printed output cannot corrupt the protocol stream.
func NewPlugin() *Plugin {
	p := &Plugin{output: os.Stdout, handlers: map[[2]string]Handler{}}
	os.Stdout = os.Stderr
	p.On("initialize", "", func(c *Call) (any, error) {
		p.Hello = c.Params
		return JSON{"protocol": protocolVersion, "provides": p.provides}, nil
	})
	p.On("screen/event", "", func(c *Call) (any, error) {
		if opened, ok := p.screens.Load(c.Number); ok {
			return opened.(*Call).screen(c.Event)
		}
		return nil, errors.New("the screen is not open")
	})
	return p
}

// On serves a method for one contribution, or with the name "" for all.
func (p *Plugin) On(method, name string, handler Handler) {
	p.handlers[[2]string{method, name}] = handler
	if kind, ok := contributionKinds[method]; ok && name != "" {
		p.provides = append(p.provides, kind+":"+name)
	}
}

// Command serves a slash command.
func (p *Plugin) Command(name string, handler Handler) { p.On("command/run", name, handler) }

// Tool serves a tool.
func (p *Plugin) Tool(name string, handler Handler) { p.On("tool/call", name, handler) }

// Screen serves a screen.
func (p *Plugin) Screen(id string, open func(call *Call) (Screen, error)) {
	p.On("screen/open", id, func(c *Call) (_ any, err error) {
		if c.screen, err = open(c); err == nil {
			p.screens.Store(c.Number, c)
		}
		return nil, err
	})
}

// Run serves weft until it closes the input.
func (p *Plugin) Run() {
	eventsDone := make(chan struct{}) // closed once the last event has been handled
	close(eventsDone)
	for input := json.NewDecoder(os.Stdin); ; {
		var m message
		if input.Decode(&m) != nil {
			break
		}
		if m.Method == "event" {
			eventsDone = p.handleEvent(p.newCall(m), eventsDone)
		} else {
			p.handleMessage(m)
		}
	}
	select {
	case <-eventsDone:
	case <-time.After(300 * time.Millisecond):
	}
}

// handleEvent dispatches call after previousDone is closed, which keeps events in order.
func (p *Plugin) handleEvent(call *Call, previousDone chan struct{}) chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		<-previousDone
		if _, err := p.dispatchCall("event", call); err != nil {
			log.Print(err)
		}
	}()
	return done
}

func (p *Plugin) newCall(m message) *Call {
	call := &Call{plugin: p, Params: m.Params}
	call.Context, call.cancel = context.WithCancel(context.Background())
	_ = json.Unmarshal(m.Params, call) // Fields that fail to decode remain available in Params.
	return call
}

func (p *Plugin) handleMessage(m message) {
	cancel := func(call any, found bool) {
		if found {
			call.(*Call).cancel()
		}
	}
	switch {
	case m.Method == "$/cancel":
		var params struct{ ID int64 }
		_ = json.Unmarshal(m.Params, &params) // no call has the id 0
		cancel(p.calls.Load(params.ID))
	case m.Method == "screen/close":
		cancel(p.screens.LoadAndDelete(p.newCall(m).Number))
	case m.ID == nil:
	case m.Method != "":
		call := p.newCall(m)
		p.calls.Store(*m.ID, call)
		go p.handleRequest(*m.ID, m.Method, call)
	default:
		if responses, ok := p.responses.Load(*m.ID); ok {
			responses.(chan message) <- m
		}
	}
}

func (p *Plugin) handleRequest(id int64, method string, call *Call) {
	defer p.calls.Delete(id)
	result, err := p.dispatchCall(method, call)
	if err == nil {
		err = p.sendMessage(JSON{"id": id, "result": result})
	}
	if err != nil {
		failure := &Error{Code: codeServerError}
		errors.As(err, &failure)
		_ = p.sendMessage(JSON{"id": id, "error": Error{failure.Code, err.Error(), failure.Data}}) // This fails only after weft has disconnected.
	}
}

func (p *Plugin) dispatchCall(method string, call *Call) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			debug.PrintStack()
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	name := cmp.Or(call.Name, call.Key)
	for _, name := range []string{name, ""} {
		if handler, ok := p.handlers[[2]string{method, name}]; ok {
			return handler(call)
		}
	}
	return nil, &Error{Code: codeMethodNotFound, Message: fmt.Sprintf("the plugin does not serve %s %s", method, name)}
}

// sendMessage needs no lock, because os.File serializes writes.
func (p *Plugin) sendMessage(message JSON) error {
	message["jsonrpc"] = "2.0"
	return json.NewEncoder(p.output).Encode(message)
}
