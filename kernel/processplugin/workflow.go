package processplugin

import (
	"cmp"
	"context"
	"encoding/json"

	"weft/kernel/sdk"
	"weft/kernel/sdk/protocol"
)

func (p *Plugin) adaptBlock(declared protocol.Block) sdk.WorkflowBlock {
	return sdk.WorkflowBlock{Spec: declared.WorkflowBlockSpec,
		Run: func(ctx context.Context, c sdk.StepCall) (json.RawMessage, error) {
			ref, done := registerCall(p, declared.ID, c.Session, c)
			defer done()
			return callMethod(ctx, p, protocol.BlockRun,
				protocol.BlockParams{Ref: ref, Title: c.Title, Input: c.Input, Source: c.Source, Generation: c.Generation})
		}}
}

func (p *Plugin) adaptImporter(declared protocol.Importer) sdk.Importer {
	return sdk.Importer{
		ID: declared.ID, Title: cmp.Or(declared.Title, declared.ID),
		List: func(ctx context.Context) ([]sdk.ExternalSession, error) {
			return callMethod(ctx, p, protocol.ImporterList, protocol.Ref{Name: declared.ID})
		},
		Read: func(ctx context.Context, key string) (sdk.Conversation, error) {
			return callMethod(ctx, p, protocol.ImporterRead,
				protocol.ImportParams{Name: declared.ID, Key: key})
		},
	}
}
