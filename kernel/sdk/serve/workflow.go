package serve

import (
	"context"
	"encoding/json"
	"errors"

	"weft/kernel/sdk"
	"weft/kernel/sdk/jsonrpc"
	"weft/kernel/sdk/protocol"
)

func (s *server) serveWorkflows(mux jsonrpc.Mux) {
	registerHandler(mux, protocol.BlockRun, func(in protocol.BlockParams) (sdk.WorkflowBlock, error) {
		return findByName(s.WorkflowBlocks, in.Name, func(b sdk.WorkflowBlock) string { return b.Spec.ID })
	}, func(ctx context.Context, b sdk.WorkflowBlock, in protocol.BlockParams) (json.RawMessage, error) {
		return b.Run(ctx, sdk.StepCall{
			Title: in.Title, Input: in.Input, Session: s.newSession(in.Session),
			Source: in.Source, Generation: in.Generation,
			Begin:   func() error { return errors.New("StepCall.Begin is not available to process plugins") },
			AddCost: func(float64) error { return errors.New("StepCall.AddCost is not available to process plugins") },
			CallTool: func(ctx context.Context, name string, input json.RawMessage) (sdk.ToolResult, error) {
				return protocol.BlockTool.Call(ctx, s.conn, protocol.BlockToolParams{
					CallParams: newCallParams(in.Ref), Tool: name, Input: input,
				})
			},
			Progress: func(summary, session string) {
				protocol.BlockProgress.Notify(s.conn, protocol.BlockProgressParams{
					CallParams: newCallParams(in.Ref), Summary: summary, Session: session,
				})
			},
		})
	})
}

func (s *server) serveImporters(mux jsonrpc.Mux) {
	findImporter := func(in protocol.Ref) (sdk.Importer, error) {
		return findByName(s.Importers, in.Name, func(i sdk.Importer) string { return i.ID })
	}
	registerHandler(mux, protocol.ImporterList, findImporter,
		func(ctx context.Context, i sdk.Importer, _ protocol.Ref) ([]sdk.ExternalSession, error) {
			return i.List(ctx)
		})
	registerHandler(mux, protocol.ImporterRead,
		func(in protocol.ImportParams) (sdk.Importer, error) { return findImporter(in.Ref) },
		func(ctx context.Context, i sdk.Importer, in protocol.ImportParams) (sdk.Conversation, error) {
			return i.Read(ctx, in.Key)
		})
}
