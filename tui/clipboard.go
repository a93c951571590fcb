package tui

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"weft/adapters/markdown"
	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
	"weft/tui/completion"
	"weft/tui/inputqueue"
	"weft/tui/internal/task"
	"weft/tui/internal/widget"
)

// A clipboard copies text, and converts pasted text and images to actions.
type clipboard struct {
	ctx    context.Context
	client sdk.Client
	term   terminalDevice
	inputs *inputqueue.Queue // blocked while the clipboard is read
}

// copyText copies text to the clipboard. The status is "copied" only if a clipboard program confirms it.
func (c *clipboard) copyText(text string) action {
	if text == "" {
		return action{statusMsg{"nothing to copy"}}
	}
	runClipboardProgram := c.term.WriteClipboard(text)
	return action{task.Run(func() tea.Msg {
		if runClipboardProgram(c.ctx) {
			return statusMsg{"copied"}
		}
		return statusMsg{"sent to the terminal's clipboard"}
	})}
}

// listAnswers returns the text of up to limit non-blank replies, newest first.
func listAnswers(state *sdk.State, limit int) (texts []string) {
	for _, item := range slices.Backward(state.Items) {
		if len(texts) == limit {
			break
		}
		if item.Reply != nil && strings.TrimSpace(item.Reply.Text()) != "" {
			texts = append(texts, item.Reply.Text())
		}
	}
	return texts
}

func findLastAnswer(state *sdk.State) string {
	if answer := state.FinalReplyText(); strings.TrimSpace(answer) != "" {
		return answer
	}
	return strings.Join(listAnswers(state, 1), "")
}

// copyCodeBlock opens a picker, unless the newest answer that contains code has exactly one block.
func (c *clipboard) copyCodeBlock(state *sdk.State) action {
	const maxAnswers = 50
	var blocks []view.Code
	for _, answer := range listAnswers(state, maxAnswers) {
		answerBlocks := markdown.ExtractCodeBlocks(answer)
		if len(answerBlocks) == 1 && blocks == nil {
			return c.copyText(strings.TrimSuffix(answerBlocks[0].Source, "\n"))
		}
		blocks = append(blocks, answerBlocks...)
	}
	if blocks == nil {
		return action{statusMsg{"no code to copy"}}
	}
	options := make([]view.Option, len(blocks))
	for i, code := range blocks {
		options[i] = view.Option{Text: widget.FirstLine(code.Source), Note: code.Language, Preview: view.View{Code: &blocks[i]}}
	}
	onSubmit := func(i int) tea.Msg { return copyTextMsg{strings.TrimSuffix(blocks[i].Source, "\n")} }
	return action{newIndexPicker("Copy a code block", "copy", options, onSubmit)}
}

func (c *clipboard) pasteText(text, mentionPrefix string) action {
	if text == "" { // some terminals send an empty paste for an image
		return c.readClipboard()
	}
	if path := parseDroppedPath(text); mentionPrefix != "" && isImageFile(path) {
		return action{insertImageMsg{completion.FormatMention(mentionPrefix, path)}}
	}
	return action{insertPasteMsg{text}}
}

// parseDroppedPath removes the quoting that terminals add to the path of a dropped file.
func parseDroppedPath(text string) string {
	const maxPathBytes = 4096
	text = strings.TrimSpace(text)
	if len(text) > maxPathBytes {
		return ""
	}
	if parsed, err := url.Parse(text); err == nil && parsed.Scheme == "file" {
		return parsed.Path
	}
	return strings.ReplaceAll(strings.Trim(text, `'"`), `\ `, " ")
}

// isImageFile reports whether path is absolute, and names a regular file with an image extension.
func isImageFile(path string) bool {
	extensions := []string{".png", ".jpg", ".jpeg", ".gif", ".webp"}
	if !filepath.IsAbs(path) || !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readClipboard pastes the clipboard's content, and blocks input meanwhile. An image is
// stored on the host and pasted as a mention, so that a draft is always text.
func (c *clipboard) readClipboard() action {
	blockID := c.inputs.Block()
	return action{task.Run(func() tea.Msg {
		png, text := c.term.ReadClipboard(c.ctx)
		if png == nil {
			return clipboardReadMsg{text: text, blockID: blockID}
		}
		mention, err := storeImage(c.ctx, c.client, png)
		return clipboardReadMsg{imageMention: mention, blockID: blockID, err: err}
	})}
}

// storeImage sends png to the host, which may be on another machine, and returns the mention of the stored file.
func storeImage(ctx context.Context, client sdk.Client, png []byte) (mention string, err error) {
	input, err := json.Marshal(png)
	if err != nil {
		return "", err
	}
	output, err := client.Call(ctx, string(sdk.PastesService), sdk.StorePasteOperation, input)
	if err != nil {
		return "", err
	}
	err = json.Unmarshal(output, &mention)
	return mention, err
}

func (c *clipboard) handleClipboardRead(msg clipboardReadMsg) action {
	c.inputs.Unblock(msg.blockID)
	switch {
	case msg.err != nil:
		return action{task.ToMessage(fmt.Errorf("store the pasted image: %w", msg.err))}
	case msg.imageMention != "":
		return action{pasteImageMsg{msg.imageMention}}
	case msg.text == "":
		return action{statusMsg{"the clipboard is empty or inaccessible; paste an image's path instead"}}
	}
	return action{pasteTextMsg{msg.text}}
}
