// Command schemagen writes the JSON Schema of the plugin protocol from its Go types.
package main

//go:generate go run .

import (
	"encoding/json"
	"log"
	"os"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

// These paths start at this directory.
const (
	moduleDir  = "../../../.."
	schemaFile = moduleDir + "/docs/protocol.schema.json"
)

type method interface{ Signature() jsonrpc.Signature }

// The methods of each direction. A test compares them with those that are declared.
var (
	toPlugin = []method{
		protocol.Initialize, protocol.Ping, protocol.Event, protocol.ToolsList,
		protocol.ToolInspect, protocol.ToolPreview, protocol.ToolCall,
		protocol.CommandRun, protocol.CommandComplete, protocol.HookDecide, protocol.ContextContribute, protocol.Compact,
		protocol.ProviderStream, protocol.ProviderList, protocol.ProviderCount,
		protocol.AuthLogin, protocol.AuthRefresh, protocol.AuthVerify, protocol.AuthRevoke,
		protocol.AdapterRender, protocol.ScreenOpen, protocol.ScreenEvent, protocol.ScreenClose,
		protocol.BlockRun, protocol.ImporterList, protocol.ImporterRead, protocol.ServiceCall, jsonrpc.Cancel,
	}
	toWeft = []method{
		protocol.Notify, protocol.SessionState, protocol.SessionAsk, protocol.SessionSetPanel,
		protocol.SessionSetLiveView, protocol.SessionSetStatus,
		protocol.SessionUpdateInvocation, protocol.SessionAttachedClients,
		protocol.SessionSave, protocol.SessionLoad, protocol.SessionRename,
		protocol.SessionRewind, protocol.SessionCompact, protocol.SessionArtifacts, protocol.SessionRecordArtifact,
		protocol.CredentialsHas, protocol.CredentialsGet, protocol.CredentialsRequire,
		protocol.ToolProgress, protocol.ToolMayRead, protocol.CommandProgress,
		protocol.ProviderDelta, protocol.ProviderRetry,
		protocol.CompactorAsk, protocol.AuthShow, protocol.AuthAsk, protocol.ScreenRefresh,
		protocol.BlockTool, protocol.BlockProgress, protocol.ServiceCall, jsonrpc.Cancel,
	}
	fromClient = []method{
		protocol.ClientConnect, protocol.ClientAttach, protocol.ClientNext,
		protocol.ClientDetach, protocol.ClientWatch, protocol.ClientSubmit,
		protocol.ClientWithdraw, protocol.ClientInterrupt, protocol.ClientAnswer,
		protocol.ClientMenu, protocol.ClientRun, protocol.ClientComplete,
		protocol.ClientRender, protocol.ClientOpenScreen, protocol.ClientSendEvent,
		protocol.ClientCloseScreen, protocol.ClientPropose,
		protocol.ClientSendInput, protocol.ServiceCall, jsonrpc.Cancel,
	}
)

func main() {
	text, err := generateSchema()
	if err == nil {
		err = os.WriteFile(schemaFile, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generateSchema() ([]byte, error) {
	src, err := readSource()
	if err != nil {
		return nil, err
	}
	b := builder{source: src, defs: map[string]*jsonschema.Schema{}}
	root := &jsonschema.Schema{
		Schema: "https://json-schema.org/draft/2020-12/schema",
		Title:  "weft's plugin protocol", Type: "object", Defs: b.defs,
		Description: "Generated from the Go types, whose comments name each field as Go does. See protocol.md.",
	}
	addProperty(root, "manifest", b.getSchema(reflect.TypeFor[protocol.Manifest]()))
	addProperty(root, "to_plugin", b.describeMethods(toPlugin))
	addProperty(root, "to_weft", b.describeMethods(toWeft))
	addProperty(root, "from_client", b.describeMethods(fromClient))
	b.defs["protocol.Manifest"].Required = []string{"id", "sdk", "protocol", "command"}
	text, err := json.MarshalIndent(root, "", " ")
	return append(text, '\n'), err
}
